package app

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/event"
)

func (a *App) catchUp(ctx context.Context) error {
	_, err := a.Tailer.Poll(ctx)
	return err
}

// ResolveLive returns the one session that a name means for an action: top-level ones first, and of
// those, running ones, which need have no log yet. With none running here, "." is the newest.
func (a *App) ResolveLive(ctx context.Context, name string) (event.Session, error) {
	now, err := a.Actions.Observe(ctx)
	if err != nil {
		return event.Session{}, err
	}
	sessions, err := a.Candidates(ctx, name)
	if err != nil {
		return event.Session{}, err
	}
	for _, s := range now.Unlogged() {
		if a.names(name, s) && !slices.ContainsFunc(sessions, func(known event.Session) bool { return known.Key == s.Key }) {
			sessions = append(sessions, s)
		}
	}
	running := now.Running()
	isRunning := func(s event.Session) bool { return slices.Contains(running, s.Key) }
	sessions = preferring(sessions, func(s event.Session) bool { return s.Key.ID == name })
	sessions = preferring(preferring(sessions, event.Session.TopLevel), isRunning)
	if name == "." && !slices.ContainsFunc(sessions, isRunning) {
		// A run's session has no process while the run is paused, and no directory if its agent is a command.
		if run, err := a.Runs.In(ctx, a.Cwd); err == nil && !run.State.Ended() && !run.Session().IsZero() {
			return event.Session{Key: run.Session(), Facts: event.Facts{Title: run.Spec.Task}}, nil
		}
	}
	switch {
	case len(sessions) == 0:
		return event.Session{}, a.NoSession(name)
	case len(sessions) > 1 && (name != "." || isRunning(sessions[0])):
		return event.Session{}, &Ambiguous{Name: name, Candidates: sessions}
	}
	return sessions[0], nil
}

func (a *App) names(name string, s event.Session) bool {
	if name == "." {
		resolved, err := filepath.EvalSymlinks(a.Cwd)
		return s.Cwd == a.Cwd || err == nil && s.Cwd == resolved
	}
	name = strings.TrimPrefix(name, string(s.Key.Agent)+":")
	return name != "" && strings.HasPrefix(s.Key.ID, name)
}
