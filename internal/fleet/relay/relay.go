// Package relay carries what is live between machines: the states of their sessions, and actions.
//
// Each machine keeps one entry in a bucket whose entries expire (state.go). An action waits in a second
// bucket until its owner has journalled it (mailbox.go). Whatever may be asked twice, such as a plan, a
// guard or a diff, is a call that the owner answers at once (call.go, owner.go).
package relay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"reins/actions"
	"reins/actions/checkpoint"
	"reins/actions/guard"
	"reins/internal/fleet"
	"reins/internal/poll"
	"reins/store"
)

const (
	// largestMessage leaves room below the megabyte that a NATS server takes unless it is told otherwise.
	largestMessage = 900 << 10
	// runningLease only shows that some process keeps the states current.
	runningLease = "relay"
)

// Options are the parts that a Relay works with.
type Options struct {
	// Link returns this machine's place in the fleet as it is now.
	Link        func() *fleet.Link
	Store       *store.Store
	Actions     *actions.Service
	Guards      *guard.Service
	Checkpoints *checkpoint.Service
	// Home and Cwd are this process's.
	Home, Cwd string
}

// Relay is this machine's end. It makes no network call until it is used, and is safe for concurrent use.
type Relay struct {
	Options
	accepting lanes
}

// New returns a relay. It starts nothing.
func New(options Options) *Relay { return &Relay{Options: options} }

// Run tells the fleet of this machine's sessions, follows the others', and takes what they send, until ctx
// ends. Only one process of an archive may run it at a time. Errors go to report, and it carries on.
func (r *Relay) Run(ctx context.Context, report func(error)) {
	report = poll.Quietly(ctx, report)
	var parts sync.WaitGroup
	parts.Go(func() { report(r.Store.Lease(runningLease).Serve(ctx, func(held context.Context) { <-held.Done() })) })
	parts.Go(func() { r.publishState(ctx, report) })
	parts.Go(func() { repeat(ctx, report, func() error { return r.answerCalls(ctx, report) }) })
	if !r.Link().SendOnly {
		parts.Go(func() { repeat(ctx, report, func() error { return r.readStates(ctx, nil) }) })
	}
	if !r.Actions.ReadOnly() {
		parts.Go(func() { repeat(ctx, report, func() error { return r.readMailbox(ctx, report) }) })
	}
	parts.Wait()
	r.accepting.Wait()
}

// repeat begins a piece of work again whenever it ends, and no more often than retryEvery.
func repeat(ctx context.Context, report func(error), work func() error) {
	_ = poll.Loop{Report: report}.Run(ctx, func(time.Duration) (time.Duration, error) { // it ends only with ctx
		began := time.Now()
		err := work()
		return retryEvery - time.Since(began), unlessUnreachable(err)
	})
}

// unlessUnreachable leaves it to the sync to say that the hub is away.
func unlessUnreachable(err error) error {
	if errors.Is(err, actions.ErrUnreachable) {
		slog.Debug("the relay waits for the hub", "error", err)
		return nil
	}
	return err
}

func decode[T any](data []byte, into *T) error {
	if len(data) > largestMessage {
		return fmt.Errorf("it has %d bytes, and the limit is %d", len(data), largestMessage)
	}
	return json.Unmarshal(data, into)
}

// decodeRequest also refuses a field that it does not know, since without it the request would do something else.
func decodeRequest[T any](data []byte, into *T) error {
	if err := decode(data, new(json.RawMessage)); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
