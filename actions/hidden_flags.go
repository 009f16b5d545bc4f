package actions

import (
	"context"
	"slices"
	"time"

	"reins/actions/spawn"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

// noteFlags keeps the flags of a process that is about to be launched, if it is going to hide them.
// Flags that hold a secret are not kept, and so stay unknown.
func (j *job) noteFlags(next spawn.Agent) {
	control := j.Agent(j.entry.Session.Agent).Controller
	if !control.Inheritance.HidesFlags {
		return
	}
	launched := control.Launcher.Replayable(next.Args)
	if slices.Equal(spawn.MaskFlags(launched.Flags), launched.Flags) {
		j.LaunchedAs = &launched
	}
}

// launchedAs returns how reins launched a session's last process, for an agent that hides its flags. Otherwise it is nil.
func (s *Service) launchedAs(ctx context.Context, v *view) (*agent.Invocation, error) {
	process, started := v.record.Process, v.record.StartedAt
	if v.seen.Running() {
		process, started = v.seen.Process, v.seen.Process.StartedAt()
	}
	if !v.agent.Controller.Inheritance.HidesFlags || process.IsZero() {
		return nil, nil
	}
	// The launch may be journalled under another session: a predecessor, or the one that the process had before /new.
	entries, err := s.store.Journal.List(ctx, store.EntryFilter{ChangedSince: started.Add(-time.Minute)})
	for _, entry := range entries {
		if entry.Host != "" || entry.Verb != event.VerbStart && !s.verbNamed(entry.Verb).ReplacesProcess {
			continue
		}
		if p := progressOf(entry); p.Launched == process || p.Worker == process {
			return p.LaunchedAs, nil
		}
	}
	return nil, err
}

// lostFlags says what a successor would lose of flags that reins never saw, or returns "".
func (s *Service) lostFlags(ctx context.Context, v *view) (string, error) {
	if !v.agent.Controller.Inheritance.HidesFlags || len(v.record.Invocation.Flags) > 0 {
		return "", nil
	}
	if launched, err := s.launchedAs(ctx, v); launched != nil || err != nil {
		return "", err
	}
	return v.agent.Title + " hides its flags, so the new process gets the tools and the model that the log shows, " +
		"and no other flag, not even one that limited it", nil
}

// refuseLostFlags returns an error if a successor would lose flags, and nobody has agreed to that.
func refuseLostFlags(plan Plan, request Request) error {
	if plan.LostFlags == "" || request.DropFlags {
		return nil
	}
	remedy := "agree to that with `reins " + string(request.Verb) + " --yes`"
	if request.Origin == event.OriginGuard {
		remedy = "allow that with the guard's --drop-hidden-flags"
	}
	return &Impossible{plan.LostFlags, remedy + ", or start agents with `reins start`, which keeps their flags"}
}
