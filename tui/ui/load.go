package ui

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// Result is the outcome of work done elsewhere, as the change that it makes on the UI's goroutine.
type Result func()

// Loop connects screens to Bubble Tea's loop.
type Loop struct {
	// Context ends when the UI does.
	Context context.Context
	// Post hands a result to the UI's goroutine from any other, and waits until it is taken.
	Post func(Result)
	// Preparing holds the load that a dialog waits for before it opens. Keys that are pressed
	// meanwhile are kept for the dialog, since in the timeline they could be actions.
	Preparing Slot

	loads    int
	commands []tea.Cmd
}

// Queue has a command run once the current message is handled.
func (l *Loop) Queue(command tea.Cmd) { l.commands = append(l.commands, command) }

// TakeCommands returns what was queued.
func (l *Loop) TakeCommands() []tea.Cmd {
	commands := l.commands
	l.commands = nil
	return commands
}

// Idle reports whether no load is under way, so that the screen is up to date.
func (l *Loop) Idle() bool { return l.loads == 0 }

// Slot holds at most one load. A new one cancels the one before, whose result is dropped.
type Slot struct {
	cancel context.CancelFunc
	again  func()
}

// Busy reports whether a load is under way.
func (s *Slot) Busy() bool { return s.cancel != nil }

// Cancel ends the load under way.
func (s *Slot) Cancel() {
	if s.Busy() {
		s.cancel()
	}
	s.cancel, s.again = nil, nil
}

// Postpone reports whether a load is under way, and if so calls again once it ends. A stream of
// changes thus costs one load at a time, and cannot starve the screen by cancelling each.
func (s *Slot) Postpone(again func()) bool {
	if s.Busy() {
		s.again = again
	}
	return s.Busy()
}

// Load runs fetch off the UI's goroutine, and then apply on it, or else shows the error. The slot
// may be nil. Fetch must not touch anything that the UI changes.
func Load[T any](env *Env, slot *Slot, fetch func(context.Context) (T, error), apply func(T)) {
	Try(env, slot, fetch, func(result T, err error) {
		if err != nil {
			env.Fail(err)
			return
		}
		apply(result)
	})
}

// Try is Load for a screen that shows the error itself.
func Try[T any](env *Env, slot *Slot, fetch func(context.Context) (T, error), apply func(T, error)) {
	if slot == nil {
		slot = &Slot{}
	}
	slot.Cancel()
	ctx, cancel := context.WithCancel(env.Context)
	slot.cancel = cancel
	env.loads++
	env.Queue(func() tea.Msg {
		result, err := recovering(ctx, fetch)
		return Result(func() {
			env.loads--
			if ctx.Err() != nil {
				return
			}
			again := slot.again
			slot.Cancel()
			apply(result, err)
			if again != nil {
				again()
			}
		})
	})
}

// Perform is Load for work that has no result.
func (e *Env) Perform(work func(context.Context) error, done func()) {
	Load(e, nil, func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) }, func(struct{}) { done() })
}

// recovering turns a panic over one odd record into an error, so that the screen stays up.
func recovering[T any](ctx context.Context, fetch func(context.Context) (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in reins: %v", cause)
		}
	}()
	return fetch(ctx)
}

// After calls run on the UI's goroutine once the time has passed.
func (l *Loop) After(d time.Duration, run func()) {
	l.Queue(func() tea.Msg {
		select {
		case <-time.After(d):
		case <-l.Context.Done():
		}
		return Result(run)
	})
}

// Throttle is the state of work that runs at once, and then at most once an interval.
type Throttle struct{ resting, wanted bool }

// Throttled runs work now, or when the interval since its last run has passed.
func (l *Loop) Throttled(t *Throttle, interval time.Duration, work func()) {
	t.wanted = t.resting
	if t.resting {
		return
	}
	t.resting = true
	work()
	l.After(interval, func() {
		t.resting = false
		if t.wanted {
			l.Throttled(t, interval, work)
		}
	})
}

// FreeMemory returns the memory of a burst of work soon after it. An idle process would keep it for minutes.
func (l *Loop) FreeMemory() {
	l.After(2*time.Second, func() {
		l.Queue(func() tea.Msg {
			debug.FreeOSMemory()
			return nil
		})
	})
}
