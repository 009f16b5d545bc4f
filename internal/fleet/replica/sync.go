package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"reins/internal/event"
	"reins/internal/lease"
	"reins/internal/poll"
	"reins/store"
)

const (
	checkEvery = 50 * time.Millisecond
	// stallLimit is how long Sync waits while nothing moves, and refillLimit how long for an owner that is there.
	stallLimit  = ackLimit + 10*time.Second
	refillLimit = 10 * time.Second
)

// Sync returns once the hub has all of this machine's bytes, and the archive all that the hub had at the start.
// If another process syncs the archive, it waits for that one.
func (s *Service) Sync(ctx context.Context) error { return s.sync(ctx, true) }

// Flush is Sync that does not wait for what other machines sent.
func (s *Service) Flush(ctx context.Context) error { return s.sync(ctx, false) }

func (s *Service) sync(ctx context.Context, receive bool) error {
	member, err := s.Membership()
	if err != nil {
		return err
	}
	return s.connect(ctx, member, func(c *connection) error {
		w := &waiter{connection: c, role: s.Role(), receive: receive && !member.SendOnly}
		ctx, stop := context.WithCancelCause(ctx)
		var serving sync.WaitGroup
		defer serving.Wait()
		defer stop(nil)
		serving.Go(func() {
			stop(s.Role().Serve(ctx, func(held context.Context) {
				w.worker.Store(&connection{})
				err := s.connect(held, member, func(c *connection) error {
					w.worker.Store(c)
					return c.run(held)
				})
				if held.Err() == nil {
					stop(err)
				}
			}))
		})
		if err := w.wait(ctx); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		return nil
	})
}

// waiter watches a sync from the archive and the hub, whichever process does the work.
type waiter struct {
	*connection
	receive bool
	role    lease.Lease
	// worker is set if this process does it, which then must not leave before its lists are sent.
	worker atomic.Pointer[connection]
}

// begun reports whether some process is at the work, so that the archive's positions can be trusted.
func (w *waiter) begun() bool {
	held := w.role.Held()
	if worker := w.worker.Load(); worker != nil {
		return worker.resumed.Load()
	}
	return held
}

func (w *waiter) wait(ctx context.Context) error {
	log, lists, err := w.ends(ctx)
	if err != nil {
		return err
	}
	err = w.until(ctx, func(hub store.Hub) (bool, error) {
		if w.receive && (hub.Log < log || hub.Lists < lists) {
			return false, nil
		}
		return w.allSent(ctx, hub)
	})
	if err != nil || !w.receive {
		return err
	}
	return w.refill(ctx)
}

// allSent looks in the order in which work moves, so that none slips between two looks.
func (w *waiter) allSent(ctx context.Context, hub store.Hub) (bool, error) {
	cards, err := w.cardsOnHub(ctx)
	if err != nil || cards == 0 || !w.inStep(hub, cards) {
		return false, err
	}
	if _, err := w.Lists.GetLastMsgForSubject(ctx, w.wantsOfThisMachine()); !errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, err
	}
	if sent, err := w.store.Fleet.AllSent(ctx); err != nil || !sent || w.worker.Load() == nil {
		return sent, err
	}
	lists, err := w.store.Fleet.UnsentLists(ctx, 1)
	return len(lists) == 0, err
}

// until waits for as long as the archive gets on.
func (w *waiter) until(ctx context.Context, done func(store.Hub) (bool, error)) error {
	var last store.Hub
	movedAt := time.Now()
	return poll.Loop{}.Run(ctx, func(time.Duration) (time.Duration, error) {
		begun, worker := w.begun(), w.worker.Load()
		hub, err := w.store.Fleet.Hub(ctx)
		if err != nil {
			return 0, err
		}
		if finished, err := done(hub); err != nil || finished && begun {
			return 0, cmp.Or(err, poll.ErrDone)
		}
		if worker != nil && worker.progress.Swap(0) > 0 || hub.Cards != last.Cards || hub.Log != last.Log || hub.Lists != last.Lists {
			last, movedAt = hub, time.Now()
		}
		stalled := time.Since(movedAt)
		switch {
		case hub.Problem != "" && worker == nil && stalled > refillLimit:
			return 0, fmt.Errorf("the reins that syncs this archive says: %s", hub.Problem)
		case stalled > stallLimit:
			return 0, fmt.Errorf("nothing moves between this machine and the hub at %s", w.member.Address)
		}
		return checkEvery, context.Cause(w.closed)
	})
}

// refill asks for what is missing, and waits for those owners that are there to send it.
func (w *waiter) refill(ctx context.Context) error {
	missing, err := w.missing(ctx)
	var awaited []event.Host
	for owner, gaps := range missing {
		err = cmp.Or(err, w.ask(ctx, owner, gaps))
		if w.answers(ctx, owner) {
			awaited = append(awaited, owner)
		}
	}
	if err != nil || len(awaited) == 0 {
		return err
	}
	changedAt := time.Now()
	return poll.Loop{}.Run(ctx, func(time.Duration) (time.Duration, error) {
		now, err := w.missing(ctx)
		left := 0
		for _, owner := range awaited {
			left += len(now[owner])
			if !sameGaps(now[owner], missing[owner]) {
				changedAt = time.Now()
			}
		}
		missing = now
		if err == nil && (left == 0 || time.Since(changedAt) > refillLimit) {
			err = poll.ErrDone
		}
		return 4 * checkEvery, err
	})
}
