// Package replica sends this machine's logs, journal and notes to the hub, and takes in those of the
// others. All its state is in the archive, and every step may be repeated, so any process or the hub
// may be killed at any moment.
package replica

import (
	"context"
	"errors"
	"reflect"
	"time"

	"reins/internal/fleet"
	"reins/internal/lease"
	"reins/internal/poll"
	"reins/store"
)

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 3 * time.Second
	// steadyAfter keeps a connection that fails at once, again and again, from counting as a recovery.
	steadyAfter = 2 * time.Second
)

// Service keeps one archive in step with its fleet.
type Service struct {
	Store *store.Store
	// Membership reads it as it is now.
	Membership func() (fleet.Membership, error)
	// Alongside, if set, runs while Run has a connection, and this machine's name is known to be its own.
	Alongside func(context.Context, fleet.Membership)
	// Recovered, if set, is called when Run has a steady connection again after it reported a problem.
	Recovered func()
}

// Role is held by the one process that syncs the archive.
func (s *Service) Role() lease.Lease { return s.Store.Lease("sync") }

// Run syncs until ctx ends, whenever the machine is in a fleet and no other process does. It reports each problem once.
func (s *Service) Run(ctx context.Context, report func(error)) {
	var last string
	once := func(err error) {
		if err != nil && err.Error() != last && ctx.Err() == nil {
			last = err.Error()
			report(err)
		}
	}
	steady := func() {
		if last != "" && s.Recovered != nil {
			s.Recovered()
		}
		last = ""
	}
	for ctx.Err() == nil {
		member, err := s.Membership()
		joined, stop := context.WithCancel(ctx)
		go func() {
			defer stop()
			s.awaitChange(joined, member)
		}()
		if member.Joined() && s.Store.Unwritable() == nil {
			err = s.Role().Serve(joined, func(ctx context.Context) { s.stayConnected(ctx, member, once, steady) })
		}
		once(err)
		<-joined.Done()
	}
}

// awaitChange relies on `reins join` and `reins leave` writing to the archive too.
func (s *Service) awaitChange(ctx context.Context, was fleet.Membership) {
	_ = poll.Loop{Changes: s.Store.Changes(ctx), Gap: time.Second / 2}.Run(ctx, func(time.Duration) (time.Duration, error) { // it ends only with ctx
		if now, _ := s.Membership(); !reflect.DeepEqual(now, was) {
			return 0, poll.ErrDone
		}
		return poll.Never, nil
	})
}

func (s *Service) stayConnected(ctx context.Context, member fleet.Membership, report func(error), steady func()) {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		began := time.Now()
		err := s.connect(ctx, member, func(c *connection) error {
			c.listGap, c.asks, c.alongside, c.steady = listEvery, true, s.Alongside, steady
			return c.run(ctx)
		})
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > time.Minute {
			wait = firstRetry
		}
		report(errors.Join(err, s.setProblem(ctx, err)))
		if poll.Sleep(ctx, jittered(wait)) != nil {
			return
		}
	}
}

func (s *Service) setProblem(ctx context.Context, problem error) error {
	if hub, err := s.Store.Fleet.Hub(ctx); err != nil || hub.Problem == problem.Error() {
		return err
	}
	return s.Store.Fleet.SetProblem(ctx, problem.Error())
}
