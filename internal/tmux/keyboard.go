package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"reins/internal/lease"
	"reins/internal/poll"
	"reins/internal/proc"
	"reins/internal/safetext"
)

const (
	// keyGap keeps Escape and the key after it from being read as one sequence.
	keyGap = 150 * time.Millisecond
	// typingPause is how long a draft must stand unchanged before it is put aside.
	typingPause = time.Second
	// redrawTimeout is how long an agent on a busy machine may take to show a key's effect.
	redrawTimeout = 10 * time.Second
	redrawPoll    = 30 * time.Millisecond
)

// Keyboard types into one process, and looks before each key.
type Keyboard struct {
	Pane    Pane
	Process proc.ID
	Profile *Profile
	// Loading says that the process may still be loading a conversation. An input box that it shows
	// before that drops text, or sends it without the conversation.
	Loading bool
}

// Look reads the screen, and fails unless keys would reach the process.
func (k Keyboard) Look(ctx context.Context) (Screen, Rule, error) {
	screen, err := k.Pane.Read(ctx)
	if err != nil {
		return Screen{}, Rule{}, err
	}
	rule := k.Profile.Recognise(screen)
	slog.Debug("screen", "pane", k.Pane.ID, "rule", rule.Name, "shows", rule.View)
	return screen, rule, screen.Reaches(k.Process)
}

// CanType returns an error that says why text cannot be typed now, or nil.
func (k Keyboard) CanType(ctx context.Context) error {
	screen, rule, err := k.Look(ctx)
	if err != nil {
		return err
	}
	return k.canType(screen, rule)
}

func (k Keyboard) canType(screen Screen, rule Rule) error {
	if k.Loading && k.Profile.IsBlank(screen) {
		return errors.New("its screen does not show the conversation yet")
	}
	if rule.View == ViewReady || rule.View == ViewDraft && len(Applicable(k.Profile.Stash, screen)) > 0 {
		return nil
	}
	return shows(rule)
}

func shows(rule Rule) error {
	if rule.View == ViewUnknown {
		return errors.New("its screen is not one that reins recognises")
	}
	return fmt.Errorf("its screen shows %s (rule %q)", rule.View, rule.Name)
}

// Type submits text, whole and alone, as a prompt. A draft is put aside first. Enter is pressed only
// while the screen shows the text in the input box, because in a dialog Enter means yes.
func (k Keyboard) Type(ctx context.Context, text string) error {
	screen, rule, err := k.Look(ctx)
	if err != nil {
		return err
	}
	if err := k.canType(screen, rule); err != nil {
		return err
	}
	if rule.View == ViewDraft {
		screen, err = k.stash(ctx, draftOn(screen, rule))
		if err != nil {
			return err
		}
	}
	if err := k.Pane.press(ctx, Applicable(k.Profile.BeforeText, screen)...); err != nil {
		return err
	}
	// A control character could end the bracketed paste, and the rest would count as keys.
	if err := k.Pane.paste(ctx, safetext.Block(text)); err != nil {
		return err
	}
	if err := poll.Sleep(ctx, k.Profile.EnterDelay); err != nil {
		return err
	}
	return k.Submit(ctx)
}

// ErrTyping says that someone is typing in the input box, so that nothing was sent.
var ErrTyping = errors.New("someone is typing in its input box")

// stash puts a draft aside, unless it is still being written.
func (k Keyboard) stash(ctx context.Context, draft string) (Screen, error) {
	if err := poll.Sleep(ctx, typingPause); err != nil {
		return Screen{}, err
	}
	screen, rule, err := k.Look(ctx)
	if err != nil {
		return screen, err
	}
	if rule.View != ViewDraft || draftOn(screen, rule) != draft {
		return screen, ErrTyping
	}
	if err := k.Pane.press(ctx, Applicable(k.Profile.Stash, screen)...); err != nil {
		return screen, err
	}
	screen, err = k.Await(ctx, ViewReady)
	if err != nil {
		return screen, fmt.Errorf("its draft could not be put aside: %w", err)
	}
	return screen, nil
}

// Submit presses Enter on a text that was pasted.
func (k Keyboard) Submit(ctx context.Context) error {
	if _, err := k.Await(ctx, ViewDraft); err != nil {
		return fmt.Errorf("the text was pasted but not submitted: %w", err)
	}
	return k.Pane.send(ctx, attachedTicket(ctx).use(false, true), "send-keys", "Enter")
}

// Erase empties the input box.
func (k Keyboard) Erase(ctx context.Context) error {
	const mostLines = "60" // in one call, so that no part of the text can be left
	if err := k.Pane.send(ctx, nil, "send-keys", "-N", mostLines, k.Profile.Erase); err != nil {
		return err
	}
	_, err := k.Await(ctx, ViewReady, ViewWorking)
	return err
}

// Press presses the keys that apply, provided that the screen shows one of the views, if any are given.
func (k Keyboard) Press(ctx context.Context, keys []Key, views ...View) error {
	screen, err := k.Await(ctx, views...)
	if err != nil {
		return err
	}
	names := Applicable(keys, screen)
	if len(names) == 0 {
		return errors.New("no key is known to do that on the screen as it is now; use the agent's own terminal")
	}
	return k.Pane.pressWith(ctx, attachedTicket(ctx), names)
}

// Interrupt ends the turn, and leaves no copy of its prompt in the input box, where it would keep out every steer.
func (k Keyboard) Interrupt(ctx context.Context) error {
	before, _, err := k.Look(ctx)
	if err != nil {
		return err
	}
	clearing := k.Profile.ClearRestored
	if err := k.Press(ctx, k.Profile.Interrupt); err != nil || clearing.Name == "" || !clearing.applies(before) {
		return err
	}
	// The interrupt has arrived, whatever fails from here on.
	for deadline := time.Now().Add(redrawTimeout); time.Now().Before(deadline) && poll.Sleep(ctx, redrawPoll) == nil; {
		_, rule, err := k.Look(ctx)
		if err == nil && rule.View == ViewDraft {
			slog.Debug("cleared the restored prompt", "pane", k.Pane.ID, "error", k.Pane.press(ctx, clearing.Name))
		}
		if err != nil || rule.View != ViewWorking && rule.View != ViewUnknown {
			break
		}
	}
	return nil
}

// Await waits a moment for the screen to show one of the views. Another dialog ends the wait, and so
// does work that the agent has taken up.
func (k Keyboard) Await(ctx context.Context, views ...View) (Screen, error) {
	for deadline := time.Now().Add(redrawTimeout); ; {
		screen, rule, err := k.Look(ctx)
		switch {
		case err != nil || len(views) == 0 || slices.Contains(views, rule.View):
			return screen, err
		case rule.View == ViewPermission || rule.View == ViewDialog || rule.View == ViewWorking && !slices.Contains(views, ViewPermission) || time.Now().After(deadline):
			return screen, shows(rule)
		}
		if err := poll.Sleep(ctx, redrawPoll); err != nil {
			return screen, err
		}
	}
}

func (p Pane) press(ctx context.Context, keys ...string) error {
	return p.pressWith(ctx, Ticket{}, keys)
}

func (p Pane) pressWith(ctx context.Context, ticket Ticket, keys []string) error {
	for i, key := range keys {
		if i > 0 {
			if err := poll.Sleep(ctx, keyGap); err != nil {
				return err
			}
		}
		if err := p.send(ctx, ticket.use(i == 0, i == len(keys)-1), "send-keys", key); err != nil {
			return err
		}
	}
	return nil
}

// paste passes the text on stdin, so that it is on no command line and tmux parses none of it. It
// takes two calls, so that a sender that dies while it writes pastes nothing.
func (p Pane) paste(ctx context.Context, text string) error {
	ticket, buffer := attachedTicket(ctx), "reins-"+rand.Text()
	if ticket.Name != "" {
		buffer = ticket.text()
	}
	if _, err := p.Server.run(ctx, text, []string{"load-buffer", "-b", buffer, "-"}); err != nil {
		return err
	}
	return p.send(ctx, ticket.use(true, false), "paste-buffer", "-p", "-d", "-b", buffer)
}

// leaveModes ends copy mode, which would swallow keys and split a paste into separate prompts.
func (p Pane) leaveModes() []string { return []string{"copy-mode", "-q", "-t", p.ID} }

// send gives the pane input, provided that the commands that use a ticket succeed.
func (p Pane) send(ctx context.Context, ticket [][]string, command string, args ...string) error {
	if err := lease.Check(ctx); err != nil {
		return err
	}
	_, err := p.Server.run(ctx, "", append(ticket, p.leaveModes(), append([]string{command, "-t", p.ID}, args...))...)
	return err
}
