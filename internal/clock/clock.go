// Package clock is the time that guards, expiry and back-off go by. A test moves it forward instead
// of waiting. It keeps running meanwhile, since real processes and files take part in those tests.
package clock

import (
	"sync"
	"time"
)

// Clock tells the real time until it is advanced. Its zero value is ready, and safe for concurrent use.
type Clock struct {
	mu    sync.Mutex
	ahead time.Duration
	// timers holds the time at which each one that is pending is due.
	timers map[*time.Timer]time.Time
}

// Now returns the current time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.ahead)
}

// Since returns the time that has passed since t.
func (c *Clock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// After returns a channel that is closed once d has passed on this clock.
func (c *Clock) After(d time.Duration) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	passed := make(chan struct{})
	var timer *time.Timer
	timer = time.AfterFunc(d, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.timers, timer)
		close(passed)
	})
	if c.timers == nil {
		c.timers = map[*time.Timer]time.Time{}
	}
	c.timers[timer] = time.Now().Add(c.ahead + d)
	return passed
}

// Advance moves the clock forward, and ends the waits that are then over.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead += d
	for timer, due := range c.timers {
		if timer.Stop() {
			timer.Reset(time.Until(due) - c.ahead)
		}
	}
}
