package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"reins/actions"
	"reins/internal/event"
	"reins/internal/poll"
)

// mailboxBucket has an entry HOST.ID for each action that its owner has yet to journal.
func mailboxBucket() jetstream.KeyValueConfig {
	return jetstream.KeyValueConfig{Bucket: "reins-actions", TTL: actions.DefaultExpiry + time.Hour}
}

// letter is an entry of that bucket.
type letter struct {
	Action actions.Forwarded `json:"action"`
	// Expires is by the hub's clock.
	Expires time.Time `json:"expires"`
}

func letterKey(host event.Host, f actions.Forwarded) string { return string(host) + "." + f.ID }

// Post implements actions.Fleet.
func (r *Relay) Post(ctx context.Context, host event.Host, f actions.Forwarded, life time.Duration, leaving func() error) error {
	began := time.Now()
	b, err := r.open(ctx, mailboxBucket())
	if err != nil {
		return err
	}
	clock, err := r.readClock(ctx, b)
	if err != nil {
		return err
	}
	data, err := json.Marshal(letter{f, clock.now().Add(life - time.Since(began))})
	if err != nil {
		return err
	}
	if err := leaving(); err != nil {
		return err
	}
	return r.onHub(ctx, "post action", func(ctx context.Context, _ *nats.Conn) error {
		if f.Withdrawn {
			_, err := b.Put(ctx, letterKey(host, f), data)
			return err
		}
		// One that is there already keeps its place in the order.
		if _, err := b.Create(ctx, letterKey(host, f), data); !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
		return nil
	})
}

// readMailbox journals this machine's actions, each session's in their order. One leaves the hub only after that,
// so whoever is killed meanwhile, it comes again.
func (r *Relay) readMailbox(ctx context.Context, report func(error)) error {
	b, err := r.open(ctx, mailboxBucket())
	if err != nil {
		return err
	}
	clock, err := r.readClock(ctx, b)
	if err != nil {
		return err
	}
	return b.watch(ctx, string(r.Link().Host)+".>", func(entry jetstream.KeyValueEntry) error {
		if entry == nil || entry.Operation() != jetstream.KeyValuePut {
			return nil
		}
		var l letter
		err := cmp.Or(decodeRequest(entry.Value(), &l), l.Action.Validate())
		if err == nil && entry.Key() != letterKey(r.Link().Host, l.Action) {
			err = errors.New("its key is not its id")
		}
		if err != nil {
			return cmp.Or(r.Store.Fleet.Refuse(ctx, "action", err), r.remove(ctx, b, entry))
		}
		r.accepting.add(l.Action.Session, func() {
			slog.Debug("an action from another machine", "id", l.Action.ID)
			// It is tried until the archive takes it, so that no later one passes it.
			_ = poll.Loop{Report: report}.Run(ctx, func(time.Duration) (time.Duration, error) {
				if err := r.acceptor().Accept(ctx, l.Action, min(l.Expires.Sub(clock.now()), actions.DefaultExpiry)); err != nil {
					return retryEvery, err
				}
				_ = r.remove(ctx, b, entry) // if it stays, it comes again and is known
				return 0, poll.ErrDone
			})
		})
		return nil
	})
}

// remove leaves an entry that has changed, since that is the action's withdrawal.
func (r *Relay) remove(ctx context.Context, b bucket, entry jetstream.KeyValueEntry) error {
	return r.onHub(ctx, "remove action", func(ctx context.Context, _ *nats.Conn) error {
		return b.Purge(ctx, entry.Key(), jetstream.LastRevision(entry.Revision()))
	})
}

// lanes runs the work of one name in its order, and that of different names side by side.
type lanes struct {
	sync.WaitGroup
	mu sync.Mutex
	// last is closed when the latest work of a name is done.
	last map[string]chan struct{}
}

func (l *lanes) add(name string, work func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last == nil {
		l.last = map[string]chan struct{}{}
	}
	earlier, done := l.last[name], make(chan struct{})
	l.last[name] = done
	l.Go(func() {
		if earlier != nil {
			<-earlier
		}
		work()
		close(done)
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.last[name] == done {
			delete(l.last, name)
		}
	})
}
