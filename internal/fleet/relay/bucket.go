package relay

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"reins/actions"
	"reins/internal/fleet"
	"reins/internal/outside"
)

const (
	// hubLimit is how long one exchange with the hub may take.
	hubLimit = 5 * time.Second
	// rewatchEvery bounds how long a watch can be dead without anyone noticing.
	rewatchEvery = 30 * time.Second
	retryEvery   = time.Second
)

// bucket is one of the hub's key-value buckets.
type bucket struct {
	jetstream.KeyValue
	conn *nats.Conn
}

// onHub makes one exchange with the hub, under a deadline.
func (r *Relay) onHub(ctx context.Context, name string, do func(context.Context, *nats.Conn) error) error {
	err := outside.Call{Peer: "hub", Name: name, Limit: hubLimit}.Do(ctx, func(ctx context.Context) error {
		conn, err := r.Link().Conn(ctx)
		if err != nil {
			return err
		}
		if !conn.IsConnected() {
			return nats.ErrDisconnected
		}
		return do(ctx, conn)
	})
	if err != nil {
		return hubAway{err}
	}
	return nil
}

// hubAway is an actions.ErrUnreachable.
type hubAway struct{ cause error }

func (hubAway) Unwrap() error { return actions.ErrUnreachable }

func (e hubAway) Error() string {
	if errors.Is(e.cause, fleet.ErrRefused) || errors.Is(e.cause, fleet.ErrWrongHub) || errors.Is(e.cause, fleet.ErrNotJoined) {
		return e.cause.Error()
	}
	return "the hub cannot be reached" // the cause would differ from one try to the next, and `reins hosts` has it
}

// open returns a bucket, and makes it if this is the first machine to need it.
func (r *Relay) open(ctx context.Context, config jetstream.KeyValueConfig) (b bucket, err error) {
	err = r.onHub(ctx, "open "+config.Bucket, func(ctx context.Context, conn *nats.Conn) error {
		js, err := jetstream.New(conn)
		if err != nil {
			return err
		}
		b.conn = conn
		b.KeyValue, err = js.KeyValue(ctx, config.Bucket)
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			config.Replicas = r.Link().Replicas(conn)
			b.KeyValue, err = js.CreateKeyValue(ctx, config)
		}
		return err
	})
	return b, err
}

// hubClock is the hub's time, as read at one moment. Ages and expiry go by it, since the machines' own may differ.
type hubClock struct{ read, readAt time.Time }

// now takes the longer of two measures, since one stands still while this machine sleeps and the other can be set back.
func (c hubClock) now() time.Time {
	return c.read.Add(max(time.Since(c.readAt), time.Since(c.readAt.Round(0))))
}

// ahead is how far the hub's clock is ahead of this machine's. It is rounded, so that it holds from one reading to the next.
func (c hubClock) ahead() time.Duration { return c.read.Sub(c.readAt).Round(2 * time.Second) }

func (r *Relay) readClock(ctx context.Context, b bucket) (clock hubClock, err error) {
	err = r.onHub(ctx, "time", func(ctx context.Context, _ *nats.Conn) error {
		status, err := b.Status(ctx)
		if whole, ok := status.(*jetstream.KeyValueBucketStatus); ok && err == nil {
			clock = hubClock{whole.StreamInfo().TimeStamp, time.Now()}
		}
		return err
	})
	return clock, err
}

// watch visits the entries whose keys match, then nil, and then each change. It returns when ctx ends, when
// visit fails, and when the watch should be made anew.
func (b bucket) watch(ctx context.Context, keys string, visit func(jetstream.KeyValueEntry) error) error {
	ctx, cancel := context.WithTimeout(ctx, rewatchEvery)
	defer cancel()
	reconnects := b.conn.Stats().Reconnects
	starting := time.AfterFunc(hubLimit, cancel)
	watcher, err := b.Watch(ctx, keys)
	starting.Stop()
	if err != nil {
		return hubAway{err}
	}
	defer func() {
		go func() {
			for range watcher.Updates() { // the library blocks on what nobody reads
			}
		}()
	}()
	check := time.NewTicker(retryEvery)
	defer check.Stop()
	for {
		select {
		case entry, open := <-watcher.Updates():
			if !open {
				return nil
			}
			if err := visit(entry); err != nil {
				return err
			}
		case <-check.C:
			if !b.conn.IsConnected() || b.conn.Stats().Reconnects != reconnects {
				return nil
			}
		case <-ctx.Done():
			return nil
		}
	}
}
