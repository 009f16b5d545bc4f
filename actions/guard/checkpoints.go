package guard

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"

	"reins/actions"
	"reins/actions/checkpoint"
	"reins/actions/observe"
	"reins/internal/event"
)

// TakesCheckpoints reports whether this process is to take checkpoints of a session.
func (s *Service) TakesCheckpoints(ctx context.Context, key event.SessionKey) bool {
	_, g, err := s.load(ctx, key, nil)
	return err == nil && g.Rules.Checkpoints && !s.actions.ReadOnly()
}

// checkpointed returns a session with its directory, which one without a log lacks, and whether it is in a turn.
func checkpointed(f family, snapshot *observe.Snapshot) (_ event.Session, busy bool) {
	session, seen := f.session(), snapshot.Sighting(f.key)
	session.Cwd = cmp.Or(session.Cwd, seen.Cwd)
	state := snapshot.Status(session).State
	return session, seen.Busy() || state == event.StateUnknown && session.Turn.Unfinished()
}

// firstCheckpoint does not leave it to an enforcer, since there may be none before the next turn.
func (s *Service) firstCheckpoint(ctx context.Context, f family) error {
	snapshot, err := s.actions.Observe(ctx)
	if err != nil {
		return err
	}
	session, busy := checkpointed(f, snapshot)
	if err := s.checkpoints.Update(ctx, session, busy); err != nil {
		return &actions.Impossible{Why: "no checkpoint can be taken: " + err.Error()}
	}
	return nil
}

// checkpointing is how far the enforcer has come with a session's checkpoints.
type checkpointing struct {
	edge    checkpoint.Edge
	running atomic.Bool
	// failure is the last one that was told.
	failure string
}

// keepCheckpoints takes one that is due, beside the look, since git may be slow and budgets must not wait.
func (e *enforcer) keepCheckpoints(ctx context.Context, w *watch, snapshot *observe.Snapshot) {
	session, busy := checkpointed(w.family, snapshot)
	c := &w.checkpointing
	edge, err := e.checkpoints.EdgeOf(ctx, session.Key, busy)
	if err != nil || edge == c.edge || !c.running.CompareAndSwap(false, true) {
		return // the next look tries again
	}
	c.edge = edge
	e.taking.Go(func() {
		defer c.running.Store(false)
		err := e.checkpoints.Update(ctx, session, busy)
		if err != nil && ctx.Err() == nil && err.Error() != c.failure {
			c.failure = err.Error()
			_, err = e.actions.Notice(ctx, session.Key, event.OriginGuard, "no checkpoint: "+c.failure, "")
			slog.Debug("a checkpoint failed", "session", session.Key.ID, "told", err == nil)
		}
	})
}
