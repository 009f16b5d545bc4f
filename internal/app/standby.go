package app

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/poll"
	"reins/store"
	"reins/tail"
)

const (
	standByEvery = 2 * time.Second
	// crashesFor outlasts the longest wait of a guard before it resumes a crashed agent.
	crashesFor = 5 * time.Minute
)

// StandBy is Run for as long as an agent that `reins start` began needs it: for its guard, its checkpoints
// and the proof of its start. It returns soon if another process stands by already.
func (a *App) StandBy(ctx context.Context) error {
	// The other may be about to leave, for not having seen the new agent yet.
	for range 3 {
		served := false
		err := a.Store.Lease("standby").DoIfFree(ctx, func(context.Context) error {
			served = true
			return a.runWhileNeeded(ctx)
		})
		if served || err != nil || poll.Sleep(ctx, standByEvery) != nil {
			return err
		}
	}
	return nil
}

func (a *App) runWhileNeeded(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	report := func(err error) { slog.Debug("standing by", "error", err) }
	go func() {
		defer stop()
		neededAt := time.Now()
		_ = poll.Loop{Clock: a.Store.Clock(), Report: report}.Run(ctx, func(time.Duration) (time.Duration, error) { // it ends only with ctx
			active, resumable, err := a.startedAgents(ctx)
			if active {
				neededAt = time.Now()
			}
			if rest := time.Since(neededAt); rest > crashesFor || rest > standByEvery && !resumable && err == nil {
				stop()
			}
			return standByEvery, err
		})
	}()
	a.Run(ctx, func(status tail.Status) {
		if errors.Is(status.Err, store.ErrDeleted) {
			stop()
		}
	}, report)
	return nil
}

// startedAgents reports whether any of them runs or has an open action, and whether a guard may yet resume any.
func (a *App) startedAgents(ctx context.Context) (active, resumable bool, err error) {
	wasStarted := func(key event.SessionKey) bool {
		started, unknown := a.Actions.WasStarted(ctx, key)
		err = errors.Join(err, unknown)
		return started
	}
	now, err := a.Actions.Recent(ctx)
	if err != nil {
		return false, false, err
	}
	keys := now.Running()
	open, err := a.Store.Journal.List(ctx, store.EntryFilter{Open: true})
	for _, entry := range open {
		keys = append(keys, entry.Session)
	}
	guarded, unread := a.Store.Guards.Resumable(ctx)
	active, resumable = slices.ContainsFunc(keys, wasStarted), slices.ContainsFunc(guarded, wasStarted)
	return active, resumable, errors.Join(err, unread)
}
