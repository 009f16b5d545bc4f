package actions

import (
	"context"
	"time"
)

const (
	observeEvery = 500 * time.Millisecond
	// Nearly every change of state comes with a line in the log, so looks are rarer once all is calm.
	calmAfter = 10 * time.Second
	calmEvery = 3 * time.Second
	// rereadEvery is how late a poll sees a commit that was not announced.
	rereadEvery = 30 * time.Second
)

// Watch sends a snapshot at once, and another whenever a state changes, until ctx ends. A slow
// reader gets only the latest. What depends on the log, such as a limit, shows in Snapshot.Status
// as soon as it is given the newer session.
func (s *Service) Watch(ctx context.Context) <-chan *Snapshot {
	snapshots := make(chan *Snapshot, 1)
	go func() {
		defer close(snapshots)
		var last *Snapshot
		changes := s.store.Changes(ctx)
		for {
			// An archive that fails here fails for the caller's own reads too, which report it.
			if now, err := s.observer.observe(ctx, observeEvery/2); err == nil && (last == nil || !now.equal(last)) {
				select {
				case <-snapshots:
				default:
				}
				snapshots <- now
				last = now
			}
			if s.observer.rest(ctx, changes) != nil {
				return
			}
		}
	}()
	return snapshots
}

// rest waits until the next look is due. All who rest wake at the same instant, and share one look.
func (o *observer) rest(ctx context.Context, changes <-chan struct{}) error {
	untilNext := func(period time.Duration) time.Duration { return period - time.Duration(time.Now().UnixNano())%period }
	if !o.calm() {
		return pause(ctx, untilNext(observeEvery))
	}
	select {
	case <-changes:
	case <-time.After(untilNext(calmEvery)):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (o *observer) calm() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return time.Since(o.stirredAt) > calmAfter
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
