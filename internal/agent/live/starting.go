package live

import (
	"cmp"
	"context"
	"slices"
	"time"

	"reins/internal/agent"
)

// waiting returns the process as one that waits in a dialog before it has any session, if it does.
func (s *suspect) waiting() (agent.Instance, bool) {
	state, kind, why := s.screenState()
	process := cmp.Or(s.Relauncher, s.ID)
	instance := agent.Instance{Session: agent.ProcessSession(process.PID), Process: process, Cwd: s.Dir, Screen: s.screen,
		State: state, Since: s.Started, Why: why, Ask: agent.Ask{Kind: kind}}
	return instance, kind == agent.AskTrust || kind == agent.AskDialog && len(s.likely) == 0
}

// Starting adds, to the finder of an agent that registers its own sessions, the processes that wait in a
// dialog before they register.
func (p Program) Starting(registry agent.Finder, env agent.Env, table *Table) agent.Finder {
	return &starting{finder{program: p, folder: p.Folder(env), table: table}, registry}
}

type starting struct {
	finder
	registry agent.Finder
}

func (f *starting) Find(ctx context.Context, logs agent.Logs) ([]agent.Instance, error) {
	registered, err := f.registry.Find(ctx, logs)
	if err != nil {
		return nil, err
	}
	isRegistered := func(pid int) bool {
		return slices.ContainsFunc(registered, func(i agent.Instance) bool { return i.Process.PID == pid })
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if since := time.Since(f.lookedAt); logs.Urgent() || since > listEvery || len(f.found) > 0 && since > whileBlocked {
		processes, err := f.list(logs.Urgent())
		if err != nil {
			return nil, err
		}
		f.found, f.lookedAt = nil, time.Now()
		for _, process := range processes {
			if isRegistered(process.PID) {
				continue
			}
			one := &suspect{Process: process}
			one.readScreen(ctx, f.program.Terminal)
			if instance, waits := one.waiting(); waits {
				f.found = append(f.found, instance)
			}
		}
	}
	f.found = slices.DeleteFunc(f.found, func(i agent.Instance) bool { return isRegistered(i.Process.PID) })
	return append(registered, f.found...), nil
}
