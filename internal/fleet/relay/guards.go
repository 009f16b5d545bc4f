package relay

import (
	"context"
	"errors"
	"fmt"

	"reins/actions"
	"reins/actions/guard"
	"reins/internal/event"
)

// Guards reads and sets a session's guard on the machine that has the session, which alone enforces it.
type Guards struct{ relay *Relay }

// AllGuards returns the guards of every machine's sessions.
func (r *Relay) AllGuards() Guards { return Guards{r} }

// guardTask is what is done with a question's changes.
type guardTask string

const (
	guardGet    guardTask = "get"
	guardCheck  guardTask = "check"
	guardSet    guardTask = "set"
	guardReplay guardTask = "replay"
)

type guardQuestion struct {
	Task    guardTask        `json:"task"`
	Session event.SessionKey `json:"session"`
	Changes guard.Settings   `json:"changes,omitempty"`
}

type guardAnswer struct {
	Guard    guard.Guard    `json:"guard"`
	Enforced bool           `json:"enforced"`
	Firings  []guard.Firing `json:"firings,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
}

// Get is guard.Service.Get.
func (g Guards) Get(ctx context.Context, key event.SessionKey) (guard.Guard, error) {
	current, _, err := g.Standing(ctx, key)
	return current, err
}

// Standing is Get, and also says whether a reins enforces the guard.
func (g Guards) Standing(ctx context.Context, key event.SessionKey) (_ guard.Guard, enforced bool, _ error) {
	answer, err := g.do(ctx, guardQuestion{guardGet, key, nil})
	return answer.Guard, answer.Enforced, err
}

// Check is guard.Service.Check.
func (g Guards) Check(ctx context.Context, key event.SessionKey, changes guard.Settings) (warnings []string, _ error) {
	answer, err := g.do(ctx, guardQuestion{guardCheck, key, changes})
	return answer.Warnings, err
}

// Set is guard.Service.Set. It does not wait for a machine that is away, since the operator would believe the agent guarded.
func (g Guards) Set(ctx context.Context, key event.SessionKey, changes guard.Settings) (warnings []string, _ error) {
	if g.relay.Actions.ReadOnly() {
		return nil, actions.ErrReadOnly
	}
	answer, err := g.do(ctx, guardQuestion{guardSet, key, changes})
	if errors.Is(err, actions.ErrUnreachable) {
		err = fmt.Errorf("the guard is not known to be set, because %w; try again later", err)
	}
	return answer.Warnings, err
}

// Replay is guard.Service.Replay.
func (g Guards) Replay(ctx context.Context, key event.SessionKey, changes guard.Settings) (_ []guard.Firing, warnings []string, _ error) {
	answer, err := g.do(ctx, guardQuestion{guardReplay, key, changes})
	return answer.Firings, answer.Warnings, err
}

func (g Guards) do(ctx context.Context, q guardQuestion) (guardAnswer, error) {
	host, err := g.relay.Actions.HostOf(ctx, q.Session)
	if err != nil {
		return guardAnswer{}, err
	}
	if host == "" {
		return g.relay.guardHere(ctx, q)
	}
	return guardCall.ask(ctx, g.relay, host, q)
}

// answerGuard is for one session. The rules of all are set on each machine itself.
func (r *Relay) answerGuard(ctx context.Context, q guardQuestion) (guardAnswer, error) {
	if _, err := r.acceptor().Own(ctx, q.Session); err != nil {
		return guardAnswer{}, err
	}
	return r.guardHere(ctx, q)
}

func (r *Relay) guardHere(ctx context.Context, q guardQuestion) (a guardAnswer, err error) {
	switch q.Task {
	case guardGet:
		a.Guard, err = r.Guards.Get(ctx, q.Session)
		a.Enforced = r.Guards.Enforced()
	case guardCheck:
		a.Warnings, err = r.Guards.Check(ctx, q.Session, q.Changes)
	case guardSet:
		a.Warnings, err = r.Guards.Set(ctx, q.Session, q.Changes)
	case guardReplay:
		a.Firings, a.Warnings, err = r.Guards.Replay(ctx, q.Session, q.Changes)
	default:
		err = fmt.Errorf("%w: that machine's reins cannot %q a guard", actions.ErrInvalid, q.Task)
	}
	return a, err
}
