package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The hub has two streams of reins. All their subjects, and those of package relay, begin with "reins.".
const (
	// LogStream has the bytes of logs, journal rows and notes, for as long as the Retention says.
	LogStream = "reins-log"
	// ListStream has the latest of each list: what a session consists of, and what a machine lacks. It
	// holds no text of a log, and keeps its messages for good.
	ListStream = "reins-lists"
)

// Retention is how much the hub keeps of the logs. Whichever limit is reached first drops the oldest.
type Retention struct {
	Age time.Duration
	// Bytes counts them compressed.
	Bytes int64
}

// The usual retention outlasts a holiday, and fits a small server's disk.
const (
	DefaultAge   = 30 * 24 * time.Hour
	DefaultBytes = 10e9
)

// LogConfig describes the LogStream.
func LogConfig(keep Retention, replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: LogStream, Subjects: []string{"reins.log.>"}, MaxAge: keep.Age, MaxBytes: keep.Bytes, Replicas: replicas}
}

// Streams are the hub's two streams.
type Streams struct {
	jetstream.JetStream
	Log, Lists jetstream.Stream
}

// OpenStreams makes the streams if this is the first machine to need them. It leaves those that exist as their owner set them.
func (m Membership) OpenStreams(ctx context.Context, conn *nats.Conn, options ...jetstream.JetStreamOpt) (s Streams, err error) {
	s.JetStream, err = jetstream.New(conn, options...)
	if err == nil {
		s.Log, err = s.open(ctx, LogConfig(Retention{DefaultAge, DefaultBytes}, m.Replicas(conn)))
	}
	if err == nil {
		s.Lists, err = s.open(ctx, jetstream.StreamConfig{Name: ListStream, Subjects: []string{"reins.list.>", "reins.want.>"},
			MaxMsgsPerSubject: 1, Replicas: m.Replicas(conn)})
	}
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		err = errors.New("JetStream is not turned on for this account")
	}
	if err != nil {
		return s, fmt.Errorf("the hub at %s: %w", m.Address, err)
	}
	return s, nil
}

// storageExceeded is the server's code for a stream that would be larger than the disk or the account allows.
const storageExceeded jetstream.ErrorCode = 10047

func (s Streams) open(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := s.Stream(ctx, config.Name)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return stream, err
	}
	const smallest = 64 << 20
	for ; ; config.MaxBytes /= 4 {
		stream, err = s.CreateStream(ctx, config)
		if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return s.Stream(ctx, config.Name)
		}
		if config.MaxBytes < smallest || !errors.Is(err, &jetstream.APIError{ErrorCode: storageExceeded}) {
			return stream, err
		}
	}
}
