// Package poll is the one way to look at something again and again: when it may have changed, and
// otherwise after a while. A signal carries nothing, so signals merge and none is lost.
package poll

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"reins/internal/clock"
)

// Never is the wait of a loop that only a signal wakes.
const Never = time.Duration(math.MaxInt64)

// ErrDone is what a look returns to end its loop.
var ErrDone = errors.New("the loop is done")

// Loop says when to look again. The zero value goes by the clock alone.
type Loop struct {
	// Changes brings the next look forward, but to no sooner than Gap after the last: a busy archive
	// changes all the time. Urgent brings it on at once.
	Changes, Urgent <-chan struct{}
	Gap             time.Duration
	// Clock, if set, replaces the real one, except for the Gap.
	Clock *clock.Clock
	// Report gets the errors of the looks, and the loop carries on. Without it, an error ends the loop.
	Report func(error)
}

// Look is given how long no signal has come, and returns how long the next look may wait for one.
type Look func(quiet time.Duration) (wait time.Duration, err error)

// Run looks at once, and then until ctx ends or the look returns ErrDone.
func (l Loop) Run(ctx context.Context, look Look) error {
	report := Quietly(ctx, l.Report)
	l.Clock = cmp.Or(l.Clock, &clock.Clock{})
	for signalled := l.Clock.Now(); ; {
		wait, err := look(l.Clock.Since(signalled))
		switch {
		case errors.Is(err, ErrDone):
			return nil
		case l.Report != nil:
			report(err)
		case err != nil:
			return err
		}
		if l.Wait(ctx, wait) {
			signalled = l.Clock.Now()
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// Wait returns when the next look is due or ctx has ended, and reports whether a signal came.
func (l Loop) Wait(ctx context.Context, longest time.Duration) (signalled bool) {
	if l.Gap > 0 && (Loop{Urgent: l.Urgent}).Wait(ctx, l.Gap) {
		return true
	}
	var due <-chan struct{}
	if longest < Never/2 { // a clock keeps each timer until it is due
		due = cmp.Or(l.Clock, &clock.Clock{}).After(longest - l.Gap)
	}
	select {
	case <-l.Changes:
		return true
	case <-l.Urgent:
		return true
	case <-due:
	case <-ctx.Done():
	}
	return false
}

// Sleep waits for so long, and returns an error if ctx has ended.
func Sleep(ctx context.Context, d time.Duration) error {
	Loop{}.Wait(ctx, d)
	return ctx.Err()
}

// Signal wakes the loop that has this channel, which must have room for one signal.
func Signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// Quietly wraps report so that it gets no nil, nothing once ctx has ended, and an error that repeats
// only once a minute. The result is safe for concurrent use.
func Quietly(ctx context.Context, report func(error)) func(error) {
	var mu sync.Mutex
	var last string
	var lastAt time.Time
	return func(err error) {
		mu.Lock()
		defer mu.Unlock()
		if err != nil && ctx.Err() == nil && (err.Error() != last || time.Since(lastAt) > time.Minute) {
			last, lastAt = err.Error(), time.Now()
			report(err)
		}
	}
}
