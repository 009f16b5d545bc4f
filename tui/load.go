package tui

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// load runs fetch off the UI's goroutine and applies its result on it, or shows its error.
// Fetch must not touch the model's changing state.
func load[T any](m *model, fetch func(context.Context) (T, error), apply func(T)) {
	loadInto(m, &slot{}, fetch, apply)
}

// perform is load for work that has no result.
func (m *model) perform(work func(context.Context) error, done func()) {
	load(m, func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) }, func(struct{}) { done() })
}

// slot holds at most one load. A new one cancels the one before, whose result is dropped.
type slot struct {
	cancel context.CancelFunc
	again  func()
}

// busy reports whether a load is under way.
func (s *slot) busy() bool { return s.cancel != nil }

// drop cancels the load under way.
func (s *slot) drop() {
	if s.busy() {
		s.cancel()
	}
	s.cancel, s.again = nil, nil
}

// postpone reports whether a load is under way, and if so has again called after it. A stream of
// changes thus costs one load at a time, and cannot starve the screen by cancelling each.
func (s *slot) postpone(again func()) bool {
	if s.busy() {
		s.again = again
	}
	return s.busy()
}

func loadInto[T any](m *model, s *slot, fetch func(context.Context) (T, error), apply func(T)) {
	s.drop()
	ctx, cancel := context.WithCancel(m.ctx)
	s.cancel = cancel
	m.loads++
	m.do(func() tea.Msg {
		result, err := guarded(ctx, fetch)
		return applyMsg(func() {
			if m.loads--; ctx.Err() != nil {
				return
			}
			again := s.again
			if s.drop(); err != nil {
				m.fail(err)
			} else {
				apply(result)
			}
			if again != nil {
				again()
			}
		})
	})
}

// guarded turns a panic over one odd record into an error, so that the screen stays up.
func guarded[T any](ctx context.Context, fetch func(context.Context) (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.Join(err, fmt.Errorf("a fault in reins: %v", cause))
		}
	}()
	return fetch(ctx)
}

// after calls run on the UI's goroutine once the time has passed.
func (m *model) after(d time.Duration, run func()) {
	m.do(func() tea.Msg {
		select {
		case <-time.After(d):
		case <-m.ctx.Done():
		}
		return applyMsg(run)
	})
}

// throttle lets work run at once, and then at most once an interval.
type throttle struct{ resting, wanted bool }

func (m *model) throttled(t *throttle, interval time.Duration, work func()) {
	if t.wanted = t.resting; t.resting {
		return
	}
	t.resting = true
	work()
	m.after(interval, func() {
		if t.resting = false; t.wanted {
			m.throttled(t, interval, work)
		}
	})
}

type timers struct {
	// ticks numbers the clock's timers, so that an earlier one can be ignored.
	ticks   int
	figures throttle
	journal throttle
	seen    throttle
}

// tick keeps the clocks on the screen right: by the second only while one shows seconds.
func (m *model) tick() {
	const slow = 20 * time.Second
	interval := slow
	if status := m.catalog.status(m.timeline.key); status.State.Live() && (busy(status.State) || m.now.Sub(status.Since) < time.Hour) {
		interval = time.Second
	}
	m.timers.ticks++
	mine := m.timers.ticks
	m.after(interval, func() {
		if mine != m.timers.ticks {
			return
		}
		if m.tick(); m.now.Sub(m.catalog.figuresAt) > time.Minute {
			m.loadFigures()
		}
	})
}

// shrink returns the memory of a burst of work soon after it. An idle process would keep it for minutes.
func (m *model) shrink() {
	m.after(2*time.Second, func() {
		m.do(func() tea.Msg {
			debug.FreeOSMemory()
			return nil
		})
	})
}
