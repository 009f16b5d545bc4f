package observe

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"reins/internal/poll"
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
func (o *Observer) Watch(ctx context.Context) <-chan *Snapshot {
	snapshots := make(chan *Snapshot, 1)
	go func() {
		defer close(snapshots)
		o.watch(ctx, nil, func(now *Snapshot) {
			select {
			case <-snapshots:
			default:
			}
			snapshots <- now
		})
	}()
	return snapshots
}

// Look is a [poll.Look] that is given the latest snapshot.
type Look func(snapshot *Snapshot, quiet time.Duration) (wait time.Duration, err error)

// Follow looks whenever a state changes, and when the archive does but no sooner than gap after the
// last look, until ctx ends. Errors go to report, from any goroutine, and it carries on.
func (o *Observer) Follow(ctx context.Context, gap time.Duration, report func(error), look Look) {
	var watching sync.WaitGroup
	defer watching.Wait()
	var latest atomic.Pointer[Snapshot]
	changed := make(chan struct{}, 1)
	watching.Go(func() {
		o.watch(ctx, report, func(now *Snapshot) {
			latest.Store(now)
			poll.Signal(changed)
		})
	})
	loop := poll.Loop{Changes: o.store.Changes(ctx), Urgent: changed, Gap: gap, Clock: o.store.Clock(), Report: report}
	_ = loop.Run(ctx, func(quiet time.Duration) (time.Duration, error) { // it ends only with ctx
		if snapshot := latest.Load(); snapshot != nil {
			return look(snapshot, quiet)
		}
		return poll.Never, nil
	})
}

// watch polls the processes. All who do so wake at the same instant, and share one look.
func (o *Observer) watch(ctx context.Context, report func(error), onChange func(*Snapshot)) {
	untilNext := func(period time.Duration) time.Duration { return period - time.Duration(time.Now().UnixNano())%period }
	changes := o.store.Changes(ctx)
	for last := (*Snapshot)(nil); ctx.Err() == nil; {
		now, err := o.observe(ctx, observeEvery/2)
		if err == nil && (last == nil || !now.equal(last)) {
			onChange(now)
			last = now
		}
		if report != nil && o.failure.Swap(fmt.Sprint(err)) != fmt.Sprint(err) && err != nil && ctx.Err() == nil {
			report(err)
		}
		if o.calm() {
			poll.Loop{Changes: changes}.Wait(ctx, untilNext(calmEvery))
		} else {
			poll.Loop{}.Wait(ctx, untilNext(observeEvery))
		}
	}
}

func (o *Observer) calm() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return time.Since(o.stirredAt) > calmAfter
}
