package replica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"reins/internal/event"
	"reins/internal/poll"
	"reins/store"
)

const (
	// A large transaction indexes faster, and these bound the memory that it takes.
	batchBytes    = 12 << 20
	batchMessages = 4000
	aheadBytes    = 4 << 20
	// A batch waits this long for a message that the hub is known to have, and a moment for any other.
	announcedWait = 200 * time.Millisecond
	moment        = time.Millisecond
	heartbeat     = 3 * time.Second
	idleWait      = 30 * time.Second
)

// delivery is a message from the hub, of which nothing is trusted yet.
type delivery struct {
	message
	subject string
	// host and name are from the subject.
	host     event.Host
	name     string
	position store.HubPosition
	// storedAt is by this machine's clock.
	storedAt time.Time
	// malformed is why it cannot be read.
	malformed error
}

// follower reads one of the hub's streams in order.
type follower struct {
	*connection
	consumer jetstream.Consumer
	messages jetstream.MessagesContext
	// delivered counts the messages, and pending is how many more the hub had at the last one.
	delivered, pending uint64
	// settled says that it has come to the stream's end once. Until then it does not idle, since someone may wait for that.
	settled bool
	// ahead is how far this machine's clock is ahead of the hub's.
	ahead time.Duration
}

// follow hands take the messages after a position, in batches, each with the position that it reaches.
// It ends without an error only if take returns poll.ErrDone.
func (c *connection) follow(ctx context.Context, stream jetstream.Stream, subjects string, after store.HubPosition,
	take func(batch []delivery, reached store.HubPosition) error) (err error) {
	f := &follower{connection: c}
	// The archive keeps the position, so the hub need not remember this reader or await its acknowledgements.
	f.consumer, err = stream.CreateConsumer(ctx, jetstream.ConsumerConfig{FilterSubject: subjects, DeliverPolicy: jetstream.DeliverByStartSequencePolicy,
		OptStartSeq: uint64(after) + 1, AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: time.Minute, MemoryStorage: true, Replicas: 1})
	if err != nil {
		return err
	}
	f.ahead, f.pending = time.Since(f.consumer.CachedInfo().TimeStamp), f.consumer.CachedInfo().NumPending
	f.messages, err = f.consumer.Messages(jetstream.PullHeartbeat(heartbeat),
		jetstream.PullMaxMessagesWithBytesLimit(batchMessages, max(aheadBytes, 2*int(c.conn.MaxPayload()))))
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, f.messages.Stop)()
	defer f.messages.Stop()
	for {
		batch, err := f.nextBatch()
		reached := after
		if len(batch) > 0 {
			reached = batch[len(batch)-1].position
		} else if err == nil {
			reached, err = f.settle(ctx, stream.CachedInfo().Config.Name)
		}
		if reached > after && ctx.Err() == nil {
			after, err = reached, errors.Join(err, take(batch, reached))
		}
		if errors.Is(err, poll.ErrDone) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (f *follower) nextBatch() (batch []delivery, _ error) {
	for size := 0; size < batchBytes && len(batch) < batchMessages; {
		wait := idleWait
		if f.pending > 0 {
			wait = announcedWait
		} else if len(batch) > 0 || !f.settled {
			wait = moment
		}
		msg, err := f.messages.Next(jetstream.NextMaxWait(wait))
		if errors.Is(err, nats.ErrTimeout) {
			break
		} else if err != nil {
			return batch, fmt.Errorf("reading from the hub: %w", err)
		}
		about, err := msg.Metadata()
		if err != nil || about.Sequence.Consumer != f.delivered+1 {
			return batch, errors.New("a message from the hub was lost on the way")
		}
		f.delivered, f.pending = about.Sequence.Consumer, about.NumPending
		d := delivery{subject: msg.Subject(), position: store.HubPosition(about.Sequence.Stream), storedAt: about.Timestamp.Add(f.ahead)}
		d.host, d.name, d.malformed = parseSubject(d.subject)
		if d.malformed == nil && d.host != f.member.Host {
			var unpacked int
			d.message, unpacked, d.malformed = unpack(msg.Data())
			size += unpacked
		}
		batch = append(batch, d)
	}
	return batch, nil
}

// settle returns the stream's end if nothing before it is still to come. Its last messages may have expired or been erased.
func (f *follower) settle(ctx context.Context, stream string) (store.HubPosition, error) {
	end, err := f.end(ctx, stream)
	if err != nil {
		return 0, err
	}
	info, err := f.consumer.Info(ctx)
	if err != nil {
		return 0, err
	}
	f.pending = info.NumPending + info.Delivered.Consumer - f.delivered
	if f.pending > 0 {
		return 0, nil
	}
	f.settled = true
	return end, nil
}
