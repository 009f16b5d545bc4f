package app

import (
	"context"

	"reins/internal/event"
	"reins/internal/session"
)

func (a *App) newResolver() session.Resolver {
	return session.NewResolver(a.Cwd, session.Sources{List: a.Store.Sessions.List, Running: a.runningSessions, OfRun: a.sessionOfRun,
		Forgotten: a.WasForgotten, Excludes: a.Store.Privacy.Excludes})
}

func (a *App) runningSessions(ctx context.Context) (running []event.SessionKey, unlogged []event.Session, _ error) {
	now, err := a.Actions.Observe(ctx)
	if err != nil {
		return nil, nil, err
	}
	running, unlogged = now.RunningAnywhere(), now.Unlogged()
	for _, key := range running {
		s, err := a.Store.Sessions.GetOrBlank(ctx, key)
		if err != nil {
			return nil, nil, err
		}
		if s.LastSeq > 0 && s.Cwd == "" { // a log's first records may not name its directory
			unlogged = append(unlogged, now.Complete(s))
		}
	}
	return running, unlogged, nil
}

func (a *App) sessionOfRun(ctx context.Context, dir string) (_ event.Session, found bool) {
	run, err := a.Runs.In(ctx, dir)
	return event.Session{Key: run.Session(), Facts: event.Facts{Title: run.Spec.Task}}, err == nil && !run.State.Ended() && !run.Session().IsZero()
}
