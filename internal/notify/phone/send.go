package phone

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/notify/ntfy"
	"reins/internal/poll"
	"reins/store"
)

const (
	senderRole = "phone-send"
	// patience is how long an action may take before the phone is told that it still waits.
	patience = 20 * time.Second
	// lookAgain is for a message that is held back, since a state can change while the archive does not.
	lookAgain = 5 * time.Second
)

// Flush sends what is queued, for a reins that is about to exit. It leaves that to another that is sending.
func (p *Phone) Flush(ctx context.Context) error {
	if !p.server.On() {
		return nil
	}
	return p.store.Lease(senderRole).DoIfFree(ctx, func(ctx context.Context) error {
		_, err := p.sendAll(ctx)
		return err
	})
}

// sendAsQueued goes on until a message cannot be sent.
func (p *Phone) sendAsQueued(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	loop := poll.Loop{Changes: p.store.Changes(ctx), Gap: 100 * time.Millisecond, Clock: p.store.Clock()}
	return loop.Run(ctx, func(time.Duration) (time.Duration, error) { return p.sendAll(ctx) })
}

func (p *Phone) sendAll(ctx context.Context) (wait time.Duration, _ error) {
	queue, err := p.messages.Unsent(ctx)
	if err != nil {
		return 0, err
	}
	wait = poll.Never
	for _, kept := range queue {
		held, err := p.send(ctx, kept)
		if held {
			wait = lookAgain
		}
		// What the server will never take must not hold up the rest.
		if !held && err == nil || ntfy.Refused(err, http.StatusBadRequest) || ntfy.Refused(err, http.StatusRequestEntityTooLarge) {
			err = errors.Join(err, p.messages.MarkSent(context.WithoutCancel(ctx), kept.ID))
		}
		if err != nil {
			return 0, err
		}
	}
	return wait, nil
}

// send publishes a message, drops one that no longer matters, or holds one back for now.
func (p *Phone) send(ctx context.Context, kept store.PhoneMessage) (held bool, _ error) {
	message, unreadable := contentOf(kept)
	age := p.store.Clock().Since(kept.Time)
	if unreadable != nil || age > lifetime {
		slog.Debug("phone message dropped", "id", kept.ID, "age", age)
		return false, nil
	}
	if message.Action != 0 {
		entry, err := p.store.Journal.Get(ctx, message.Action)
		if err != nil {
			return false, err
		}
		if entry.Status.Open() && (message.Final || age < patience) {
			return true, nil
		}
		if err := p.addOutcome(ctx, entry, &message); err != nil {
			return false, err
		}
	}
	if message.Request != nil {
		switch state, err := p.look(ctx, kept.Session, message.Request); {
		case state == cannotTell && message.Outcome == "":
			return true, err
		case state == closed && message.Outcome == "":
			slog.Debug("phone message dropped, since its request has closed", "id", kept.ID)
			return false, nil
		case state == closed:
			message.Request = nil
		}
	}
	var err error
	message.RefusedBy, err = p.refusingHost(ctx, kept.Session)
	if err != nil {
		return false, err
	}
	return false, p.publish(ctx, kept.ID, message)
}

// refusingHost returns a session's machine if that is known to take no actions from others, or else "".
func (p *Phone) refusingHost(ctx context.Context, key event.SessionKey) (event.Host, error) {
	host, err := p.actions.HostOf(ctx, key)
	if err != nil || host == "" {
		return "", err
	}
	now, err := p.actions.Recent(ctx)
	if err != nil {
		return "", err
	}
	if machine := now.Machine(host); machine.AcceptsActions || machine.HeardAt.IsZero() {
		return "", nil
	}
	return host, nil
}

// addOutcome says how the action went. Only after a failure is its request put again.
func (p *Phone) addOutcome(ctx context.Context, entry event.Entry, message *Message) error {
	message.Outcome = strings.TrimSuffix(fmt.Sprintf("Your %s is %s: %s", nounFor(entry.Verb), entry.Status, entry.Reason), ": ")
	if entry.Status.Open() {
		later := Message{Name: message.Name, Request: message.Request, Action: entry.ID, Final: true}
		if err := p.Tell(ctx, entry.Session, fmt.Sprint("end of action ", entry.ID), later); err != nil {
			return err
		}
	}
	if entry.Status != event.StatusFailed {
		message.Request = nil
	}
	message.Quiet = entry.Status == event.StatusDelivered
	return nil
}

func nounFor(verb event.Verb) string {
	switch verb {
	case event.VerbApprove:
		return "approval"
	case event.VerbDeny:
		return "denial"
	}
	return string(verb)
}

func (p *Phone) publish(ctx context.Context, id int64, message Message) error {
	code := ""
	if p.server.ReplyTopic != "" {
		code = newCode()
	}
	parts, takesReply := compose(message, code, p.server)
	if takesReply {
		// A used code means that an earlier attempt did reach the phone.
		if added, err := p.messages.AddCode(ctx, id, digestOf(code)); !added {
			return err
		}
	}
	// A server that limits its rate would otherwise get the first parts again and again, and never the last.
	begun := p.begun.Swap(nil)
	for i, part := range parts {
		if begun != nil && begun.id == id && i < len(begun.parts) && begun.parts[i].Text == part.Text {
			continue
		}
		if err := p.server.Publish(ctx, part); err != nil {
			p.begun.Store(&partlySent{id, parts[:i]})
			return fmt.Errorf("a notification was not sent: %w", err)
		}
	}
	return nil
}
