package relay

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/lease"
	"reins/internal/poll"
	"reins/store"
)

// heartbeat is how often a machine says the same again. Two may be lost before it counts as silent.
const heartbeat = store.SilentAfter / 4

// stateBucket has one entry a machine: its observe.Report.
func stateBucket() jetstream.KeyValueConfig {
	return jetstream.KeyValueConfig{Bucket: "reins-state", TTL: store.SilentAfter}
}

// publishState keeps this machine's entry current, and takes it away when ctx ends.
func (r *Relay) publishState(ctx context.Context, report func(error)) {
	p := publisher{Relay: r}
	r.Actions.Follow(ctx, heartbeat, report, func(now *observe.Snapshot, _ time.Duration) (time.Duration, error) {
		if err := p.publish(ctx, now); err != nil {
			p.bucket = bucket{}
			return retryEvery, unlessUnreachable(err)
		}
		return heartbeat, nil
	})
	if p.bucket.KeyValue != nil && !errors.Is(context.Cause(ctx), lease.ErrLost) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = r.deleteState(ctx, p.bucket) // it also expires
	}
}

func (r *Relay) deleteState(ctx context.Context, b bucket) error {
	return r.onHub(ctx, "sign off", func(ctx context.Context, _ *nats.Conn) error { return b.Delete(ctx, string(r.Link().Host)) })
}

// SignOff takes this machine's entry away, unless a running reins keeps it current. Run does that too
// as it ends, but only if the hub is there at that moment.
func (r *Relay) SignOff(ctx context.Context) error {
	if r.Store.Lease(runningLease).Held() {
		return nil
	}
	b, err := r.open(ctx, stateBucket())
	if err != nil {
		return err
	}
	return r.deleteState(ctx, b)
}

type publisher struct {
	*Relay
	bucket bucket
	clock  hubClock
	last   []byte
	lastAt time.Time
}

func (p *publisher) publish(ctx context.Context, now *observe.Snapshot) (err error) {
	if p.bucket.KeyValue == nil {
		p.bucket, err = p.open(ctx, stateBucket())
		if err == nil {
			p.clock, err = p.readClock(ctx, p.bucket)
		}
		if err != nil {
			return err
		}
	}
	state, err := p.Actions.Report(ctx, now)
	if err != nil {
		return err
	}
	state.AcceptsActions = p.Link().AcceptActions
	data, err := state.Shifted(p.clock.ahead()).Encode(largestMessage)
	if err != nil || bytes.Equal(data, p.last) && p.Store.Clock().Since(p.lastAt) < heartbeat/2 {
		return err
	}
	return p.onHub(ctx, "put state", func(ctx context.Context, _ *nats.Conn) error {
		_, err := p.bucket.Put(ctx, string(p.Link().Host), data)
		if err == nil {
			p.last, p.lastAt = data, p.Store.Clock().Now()
		}
		return err
	})
}

// Refresh reads the other machines' states once, unless a running reins keeps them current.
func (r *Relay) Refresh(ctx context.Context) error {
	if link := r.Link(); !link.Joined() || link.SendOnly || r.Store.Lease(runningLease).Held() {
		return nil
	}
	if err := r.readStates(ctx, poll.ErrDone); !errors.Is(err, poll.ErrDone) {
		return err
	}
	return nil
}

// readStates returns whenCurrent, unless that is nil, as soon as it has read what the hub has now.
func (r *Relay) readStates(ctx context.Context, whenCurrent error) error {
	b, err := r.open(ctx, stateBucket())
	if err != nil {
		return err
	}
	clock, err := r.readClock(ctx, b)
	if err != nil {
		return err
	}
	f := follower{Relay: r, clock: clock, known: map[event.Host]store.Machine{}, heard: map[event.Host]time.Time{}}
	machines, err := r.Store.Live.Machines(ctx)
	if err != nil {
		return err
	}
	for _, m := range machines {
		f.known[m.Host] = m
	}
	return b.watch(ctx, jetstream.AllKeys, func(entry jetstream.KeyValueEntry) error {
		if entry != nil {
			return f.take(ctx, entry)
		}
		f.current = true
		if err := f.flush(ctx); err != nil {
			return err
		}
		return whenCurrent
	})
}

type follower struct {
	*Relay
	clock hubClock
	known map[event.Host]store.Machine
	// heard holds the machines whose entries were read, and flushedAt is when those times were last saved.
	heard     map[event.Host]time.Time
	flushedAt time.Time
	// current says that all which the hub had at the start is read.
	current bool
}

func (f *follower) take(ctx context.Context, entry jetstream.KeyValueEntry) error {
	host, now := event.Host(entry.Key()), f.Store.Clock().Now()
	from := store.Machine{Host: host, HeardAt: now.Add(-max(f.clock.now().Sub(entry.Created()), 0)), Digest: fmt.Sprintf("%x", sha256.Sum256(entry.Value()))}
	switch known, isKnown := f.known[host]; {
	case host == f.Link().Host:
	case entry.Operation() != jetstream.KeyValuePut:
		delete(f.heard, host)
		f.flushedAt = time.Time{}
	case isKnown && known.Digest == from.Digest && !known.Silent(now):
		f.heard[host] = from.HeardAt
	default:
		var state observe.Report
		if err := cmp.Or(host.Validate(), decode(entry.Value(), &state), state.Validate()); err != nil {
			return f.Store.Fleet.Refuse(ctx, "state", err)
		}
		slog.Debug("another machine's state", "host", host, "sessions", len(state.Sessions))
		f.known[host], f.heard[host] = from, from.HeardAt
		if err := state.Shifted(-f.clock.ahead()).Save(ctx, f.Store.Live, from); err != nil {
			return err
		}
	}
	if f.current && now.Sub(f.flushedAt).Abs() >= heartbeat/2 {
		return f.flush(ctx)
	}
	return nil
}

// flush saves when each machine was heard, and which have gone. This machine's own heartbeat sees to it that it is called.
func (f *follower) flush(ctx context.Context) error {
	f.flushedAt = f.Store.Clock().Now()
	for host, m := range f.known {
		heardAt, onHub := f.heard[host]
		m.HeardAt = heardAt
		if !m.Gone && (!onHub || m.Silent(f.flushedAt)) {
			slog.Debug("a machine has gone silent", "host", host)
			m.Gone = true
			if err := f.Store.Live.MarkGone(ctx, host); err != nil {
				return err
			}
		}
		f.known[host] = m
	}
	if len(f.heard) == 0 {
		return nil
	}
	return f.Store.Live.Heard(ctx, f.heard)
}
