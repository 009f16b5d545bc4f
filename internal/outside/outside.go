// Package outside makes calls to what is outside the process, such as a tmux server or an agent's
// socket. Each call has a deadline and a line in the debug log, and a peer that hangs holds up
// nobody who only looks at it in passing.
package outside

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// glanceLimit is hundreds of times what a healthy peer needs, and little enough for a person to wait.
	glanceLimit = 1500 * time.Millisecond
	// retryAfter is how long a peer that did not answer is left alone.
	retryAfter = 3 * time.Second
)

// ErrSilent says that a peer did not answer in time.
var ErrSilent = errors.New("it does not answer")

// Call names one call for the debug log, so neither Peer nor Name may hold anyone's text.
type Call struct {
	// Peer is the same for all calls that would hang together, such as the path of a socket.
	Peer  string
	Name  string
	Limit time.Duration
}

// Do runs do, with a context that ends after the call's limit.
func (c Call) Do(ctx context.Context, do func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, c.Limit)
	defer cancel()
	began := time.Now()
	err := do(limited)
	late := err != nil && limited.Err() != nil && ctx.Err() == nil
	// An error may quote a screen or a prompt, so its words stay out of the log.
	slog.Debug("outside call", "peer", c.Peer, "call", c.Name, "took", time.Since(began), "failed", err != nil, "timed_out", late)
	if late {
		return fmt.Errorf("%w: %w", ErrSilent, err)
	}
	return err
}

type glancing struct{}

// Glancing marks a look over all sessions, in which [Read] would rather fail than wait.
func Glancing(ctx context.Context) context.Context { return context.WithValue(ctx, glancing{}, true) }

// Read is Do for a call that changes nothing. In a glance it waits only briefly, and not at all for
// a peer that was silent the last time. That one is tried again in the background, so read must
// write to none of its caller's variables.
func Read[T any](ctx context.Context, c Call, read func(context.Context) (T, error)) (T, error) {
	p := peerNamed(c.Peer)
	try := func(ctx context.Context, c Call) (value T, err error) {
		began := time.Now()
		err = c.Do(ctx, func(ctx context.Context) error {
			value, err = read(ctx)
			return err
		})
		if ctx.Err() == nil {
			p.note(time.Since(began), errors.Is(err, ErrSilent))
		}
		return value, err
	}
	if ctx.Value(glancing{}) == nil {
		return try(ctx, c)
	}
	limit, retry := p.allowance(c.Limit)
	if retry {
		go func() { _, _ = try(context.WithoutCancel(ctx), c) }() // only whether it answers matters
	}
	if limit == 0 {
		var none T
		return none, fmt.Errorf("%s: %w", c.Peer, ErrSilent)
	}
	return try(ctx, Call{c.Peer, c.Name, limit})
}

// peer is how a peer's last read went.
type peer struct {
	mu   sync.Mutex
	took time.Duration
	// retryAt is zero unless the peer was silent.
	retryAt time.Time
}

var peers sync.Map

func peerNamed(name string) *peer {
	p, _ := peers.LoadOrStore(name, &peer{})
	return p.(*peer)
}

func (p *peer) note(took time.Duration, silent bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.took, p.retryAt = took, time.Time{}
	if silent {
		p.retryAt = time.Now().Add(retryAfter)
	}
}

// allowance returns how long a glance may wait, and whether it is this caller's turn to try a silent
// peer again. One that is slow but answers gets longer, or a loaded machine would never be seen.
func (p *peer) allowance(most time.Duration) (limit time.Duration, retry bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.retryAt.IsZero() {
		return min(most, glanceLimit+p.took), false
	}
	if time.Now().Before(p.retryAt) {
		return 0, false
	}
	p.retryAt = time.Now().Add(most + retryAfter)
	return 0, true
}
