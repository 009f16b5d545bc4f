package observe

import (
	"context"
	"time"

	"reins/internal/event"
)

// A crash and a chosen exit can leave the same log, so what was seen of the process decides.

// excused reports whether someone chose to end the session's last turn.
func (r Record) excused(session event.Session) bool {
	return r.Stopped || r.Left || r.RestedAt.After(session.UpdatedAt)
}

// noteRest journals that a turn which the log leaves open was over by then.
func (o *Observer) noteRest(ctx context.Context, key event.SessionKey, since time.Time, over func(event.Session) bool) error {
	session, err := o.store.Sessions.GetOrBlank(ctx, key)
	if err != nil || !session.Turn.Unfinished() || !since.After(session.UpdatedAt) {
		return err
	}
	r := o.records[key]
	if r.Process.IsZero() || r.excused(session) || !over(session) {
		return nil
	}
	return o.amend(ctx, key, func(r *Record) { r.RestedAt = since })
}

// noteBusy journals whether a turn is under way, which is all that tells an interrupt by the
// operator from one that a dying agent logs.
func (o *Observer) noteBusy(ctx context.Context, key event.SessionKey, seen Sighting) error {
	const dying = time.Second
	r := o.records[key]
	if r.Process.IsZero() || r.Process != seen.Process || r.Busy == seen.Busy() || seen.State == event.StateUnknown {
		return nil
	}
	session, err := o.store.Sessions.GetOrBlank(ctx, key)
	if err != nil || r.Busy && session.Turn == event.TurnAborted && time.Since(session.UpdatedAt) < dying {
		return err
	}
	return o.amend(ctx, key, func(r *Record) { r.Busy = seen.Busy() })
}

// Stopping journals that reins is about to end a session's process, so that it does not count as a crash.
func (o *Observer) Stopping(ctx context.Context, key event.SessionKey) error {
	if _, err := o.Observe(ctx); err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.amend(ctx, key, func(r *Record) { r.Stopped = true })
}
