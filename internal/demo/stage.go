package demo

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
)

// channel is how actions reach the actors.
const channel event.Channel = "demo"

// stage runs the actors, and is their agent.Finder and agent.Router.
type stage struct {
	home string

	mu     sync.Mutex
	logs   []*log
	actors []*actor
	// err is the first failure to write a log.
	err error
}

func (s *stage) play(ctx context.Context) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			s.mu.Lock()
			for _, a := range s.actors {
				a.advance(now)
			}
			s.err = cmp.Or(s.err, s.flush())
			s.mu.Unlock()
		}
	}
}

func (s *stage) flush() (err error) {
	for _, l := range s.logs {
		err = errors.Join(err, l.flush())
	}
	return err
}

// Find implements agent.Finder.
func (s *stage) Find(context.Context, agent.Logs) ([]agent.Instance, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	instances := make([]agent.Instance, len(s.actors))
	for i, a := range s.actors {
		instances[i] = agent.Instance{Session: a.log.id, Cwd: a.log.cwd, State: a.state, Since: a.since, Why: "the demo's script says so"}
		if a.state == event.StateBlocked {
			instances[i].Ask = a.ask()
		}
	}
	return instances, nil
}

// Routes implements agent.Router. It gives no receipts: as with a real agent, the log is the proof.
func (s *stage) Routes(_ context.Context, target agent.Target) []agent.Route {
	id := target.Instance.Session
	if id == "" {
		return nil
	}
	route := agent.Route{Channel: channel, AsUser: true, Resets: true, Restart: func(_ context.Context, prompt string) error {
		return s.with(id, func(a *actor, now time.Time) error { s.renew(a, prompt, now); return nil })
	}}
	if !target.Instance.State.Live() {
		return []agent.Route{route}
	}
	route.Steer = func(_ context.Context, text, _ string) error {
		return s.with(id, func(a *actor, now time.Time) error { a.hear(text, now); return nil })
	}
	route.Interrupt = func(context.Context) error {
		return s.with(id, func(a *actor, now time.Time) error { a.interrupt(now); return nil })
	}
	route.Carries = agent.AnswerParts{Always: true, Choices: true}
	route.Answer = func(_ context.Context, answer agent.Answer) error {
		return s.with(id, func(a *actor, now time.Time) error { return a.answer(target.Instance.Ask.ID, answer, now) })
	}
	return []agent.Route{route}
}

// with acts on the actor that has a session, and writes what it logged.
func (s *stage) with(session string, act func(*actor, time.Time) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.actors {
		if a.log.id == session {
			return errors.Join(act(a, time.Now()), s.flush())
		}
	}
	return errors.New("the agent has gone on to another session")
}

// renew moves an actor to a new session, where it goes on with its plan.
func (s *stage) renew(a *actor, prompt string, now time.Time) {
	a.inbox = nil
	if a.state == event.StateWorking || a.state == event.StateBlocked {
		a.interrupt(now)
	}
	if a.state != event.StateCrashed {
		a.log.exit()
	}
	a.log, a.state, a.call = s.newLog(filepath.Base(a.log.cwd), now), event.StateIdle, ""
	a.log.title(a.title)
	a.hear(prompt, now)
}
