package demo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
)

// AgentCommand is the hidden command that a run starts as the demo's agent. It calls Work.
const AgentCommand = "__agent"

// Command implements agent.Launcher, for runs.
func (link) Command(launch agent.Launch) (agent.Command, error) {
	self, err := os.Executable()
	session := cmp.Or(launch.Resume, launch.NewID)
	return agent.Command{Args: []string{self, "demo", AgentCommand, session}, Stdin: launch.Prompt, Session: session}, err
}

// Replayable implements agent.Launcher.
func (link) Replayable([]string) agent.Invocation { return agent.Invocation{} }

// IsTool implements agent.Launcher.
func (link) IsTool(string, proc.Info) bool { return false }

// Work has the demo in a folder play one iteration of a run, which ends early if this process does.
func Work(ctx context.Context, home, session, dir, prompt string) error {
	return dial(home).send(ctx, request{Verb: verbWork, Session: session, Dir: dir, Text: prompt})
}

func (s *stage) work(ctx context.Context, r request) error {
	a := &actor{title: "menu-prices", plan: priceOneDrink(r.Dir)}
	err := s.enter(a, r.Dir, r.Text, func(now time.Time) *log {
		if at := slices.IndexFunc(s.logs, func(l *log) bool { return l.id == r.Session }); at >= 0 {
			return s.logs[at]
		}
		l := s.newLogIn(r.Dir, now)
		l.rename(r.Session)
		return l
	})
	if err != nil {
		return err
	}
	for ended := false; !ended; {
		time.Sleep(tick)
		s.mu.Lock()
		ended = a.state != event.StateWorking || ctx.Err() != nil
		if ended {
			s.remove(a, time.Now())
			err = errors.Join(ctx.Err(), s.flush())
		}
		s.mu.Unlock()
	}
	return err
}
