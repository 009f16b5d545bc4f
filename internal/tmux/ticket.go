package tmux

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
)

// Ticket lets one text or one series of keys through at most once, and tells any process how far it
// got. It is a pair of named buffers in the tmux server. One is deleted by the same call that sends
// the first input, and the other by the call that sends the last. tmux skips the rest of a call whose
// buffer is missing, so a sender that was suspended cannot repeat what another has done meanwhile.
type Ticket struct {
	Server Server `json:"server,omitempty"`
	Name   string `json:"name"`
}

// Stage is how much of a ticket's input was sent.
type Stage string

// The stages.
const (
	NotStarted Stage = "not started"
	Started    Stage = "started" // a text is pasted, or some of the keys are pressed
	Finished   Stage = "finished"
)

// NewTicket issues a ticket for the server's panes.
func (s Server) NewTicket(ctx context.Context) (Ticket, error) {
	t := Ticket{Server: s, Name: "reins-" + rand.Text()}
	_, err := s.run(ctx, "", []string{"set-buffer", "-b", t.first(), " "}, []string{"set-buffer", "-b", t.last(), " "})
	return t, err
}

func (t Ticket) first() string { return t.Name + "-first" }
func (t Ticket) last() string  { return t.Name + "-last" }
func (t Ticket) text() string  { return t.Name + "-text" }

type ticketKey struct{}

// Attach returns a context in which Keyboard.Type, Submit and Press use the ticket.
func (t Ticket) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, ticketKey{}, t)
}

func attachedTicket(ctx context.Context) Ticket {
	t, _ := ctx.Value(ticketKey{}).(Ticket)
	return t
}

// use returns the commands that must precede a piece of input, which is the first, the last, both or
// neither. Without a ticket there are none.
func (t Ticket) use(first, last bool) [][]string {
	if t.Name == "" {
		return nil
	}
	commands := [][]string{{"show-buffer", "-b", t.last()}}
	if first {
		commands = append(commands, []string{"delete-buffer", "-b", t.first()})
	}
	if last {
		commands = append(commands, []string{"delete-buffer", "-b", t.last()})
	}
	return commands
}

// Halt returns how far the input got. Input that has not started never will.
func (t Ticket) Halt(ctx context.Context) (Stage, error) {
	out, err := t.Server.Run(ctx, "list-buffers", "-F", "#{buffer_name}")
	switch buffers := strings.Fields(out); {
	case err != nil:
		return "", err
	case slices.Contains(buffers, t.first()):
		_, err := t.Server.Run(ctx, "delete-buffer", "-b", t.first())
		return NotStarted, err
	case slices.Contains(buffers, t.last()):
		return Started, nil
	}
	return Finished, nil
}

// Discard removes what is left of a ticket, which then reads as Finished.
func (t Ticket) Discard(ctx context.Context) {
	for _, buffer := range []string{t.last(), t.first(), t.text()} {
		_, _ = t.Server.Run(ctx, "delete-buffer", "-b", buffer) // it fails for one that was used
	}
}
