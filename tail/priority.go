package tail

import (
	"context"
	"sync"
	"time"
)

// priority puts what agents write now before a sweep of their history. The two share one writer,
// and Go's scheduler knows no priorities. A nil priority holds nothing back.
type priority struct {
	live     sync.RWMutex
	lastLive time.Time
}

// claim holds sweeps back until release is called.
func (p *priority) claim() (release func()) {
	p.live.Lock()
	return func() {
		p.lastLive = time.Now()
		p.live.Unlock()
	}
}

// awaitLive waits for the live work that is under way, and returns when the last of it ended.
func (p *priority) awaitLive() (lastLive time.Time) {
	if p == nil {
		return lastLive
	}
	p.live.RLock()
	defer p.live.RUnlock()
	return p.lastLive
}

// share runs one step of a sweep. While agents are busy it then rests, so that most of their events
// find the writer free.
func (p *priority) share(ctx context.Context, step func() error) error {
	const busy, restPerWork, longestRest = 100 * time.Millisecond, 2, 200 * time.Millisecond
	lastLive := p.awaitLive()
	began := time.Now()
	err := step()
	if began.Sub(lastLive) < busy {
		pause(ctx, min(restPerWork*time.Since(began), longestRest), nil)
	}
	return err
}
