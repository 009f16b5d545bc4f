package demo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"reins/internal/event"
)

// tick is how often the stage looks for steps that are due.
const tick = 100 * time.Millisecond

// stage runs the actors.
type stage struct {
	home string
	// fast takes away the pauses of the agents that the operator starts.
	fast bool

	mu     sync.Mutex
	logs   []*log
	actors []*actor
	// err is the first failure to write a log.
	err error
}

func (s *stage) play(ctx context.Context) {
	ticker := time.NewTicker(tick)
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

// do carries out a request, from this process or from another. It ends early when ctx does.
func (s *stage) do(ctx context.Context, r request) ([]presence, error) {
	switch r.Verb {
	case verbList:
		return s.list(), nil
	case verbWork:
		return nil, s.work(ctx, r)
	case event.VerbStart:
		return nil, s.start(r.Dir, r.Text)
	}
	return nil, s.with(r.Session, func(a *actor, now time.Time) error {
		switch r.Verb {
		case event.VerbSteer:
			a.hear(r.Text, now)
		case event.VerbInterrupt:
			a.interrupt(now)
		case event.VerbRestart:
			s.renew(a, r.Text, now)
		case event.VerbStop:
			s.remove(a, now)
		default:
			return a.answer(r.Ask, r.Answer, now)
		}
		return nil
	})
}

func (s *stage) list() []presence {
	s.mu.Lock()
	defer s.mu.Unlock()
	present := make([]presence, len(s.actors))
	for i, a := range s.actors {
		present[i] = presence{Session: a.log.id, Cwd: a.log.cwd, State: a.state, Since: a.since}
		if a.state == event.StateBlocked {
			present[i].Ask = a.ask()
		}
	}
	return present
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
	a.leave(now)
	a.log, a.state, a.call = s.newLogIn(a.log.cwd, now), event.StateIdle, ""
	a.log.title(a.title)
	a.hear(prompt, now)
}

func (s *stage) remove(a *actor, now time.Time) {
	a.leave(now)
	s.actors = slices.DeleteFunc(s.actors, func(other *actor) bool { return other == a })
}
