package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"reins/actions"
	"reins/internal/event"
	"reins/store"
)

// A call is a question to the owner that may be asked twice. The owner says at once that it is there, with an
// empty part. The answer follows in as many parts as it needs, and another empty one ends it.

const (
	// callLimit is long enough for git to compare a large tree.
	callLimit     = time.Minute
	largestAnswer = 64 << 20
)

// call names a kind of question, with the types of the question and its answer.
type call[Q, A any] string

func callSubject(host event.Host, name string) string {
	return "reins.call." + string(host) + "." + name
}

type answer[A any] struct {
	Value A      `json:"value"`
	Error *fault `json:"error,omitempty"`
}

// fault is an error that keeps its kind across machines, so that a command ends as it would there.
type fault struct {
	Text       string              `json:"text"`
	Impossible *actions.Impossible `json:"impossible,omitempty"`
	Invalid    bool                `json:"invalid,omitempty"`
	NotFound   bool                `json:"not_found,omitempty"`
}

func faultOf(err error) *fault {
	if err == nil {
		return nil
	}
	impossible, _ := errors.AsType[*actions.Impossible](err)
	return &fault{err.Error(), impossible, errors.Is(err, actions.ErrInvalid), errors.Is(err, store.ErrNotFound)}
}

func (f *fault) Error() string { return f.Text }

func (f *fault) Unwrap() error {
	switch {
	case f.Impossible != nil:
		return f.Impossible
	case f.Invalid:
		return actions.ErrInvalid
	case f.NotFound:
		return store.ErrNotFound
	}
	return nil
}

// ask puts the question to a machine.
func (c call[Q, A]) ask(ctx context.Context, r *Relay, host event.Host, question Q) (A, error) {
	var reply answer[A]
	data, err := json.Marshal(question)
	switch {
	case err != nil:
		return reply.Value, err
	case !r.Link().Joined():
		return reply.Value, &actions.Impossible{Why: fmt.Sprintf("that is for %s to do, and this machine is in no fleet", host), Remedy: "`reins join` one"}
	case len(data) > largestMessage:
		return reply.Value, fmt.Errorf("%w: it is too large to send to another machine", actions.ErrInvalid)
	case host.Validate() != nil:
		return reply.Value, fmt.Errorf("%w: %w", actions.ErrInvalid, host.Validate())
	}
	began := time.Now()
	data, err = r.exchange(ctx, host, callSubject(host, string(c)), data)
	slog.Debug("outside call", "peer", host, "call", string(c), "took", time.Since(began), "failed", err != nil)
	if err != nil {
		return reply.Value, err
	}
	if err := json.Unmarshal(data, &reply); err != nil {
		return reply.Value, errors.Join(fmt.Errorf("%s gave an answer that cannot be read", host), r.Store.Fleet.Refuse(ctx, "answer", err))
	}
	if reply.Error != nil {
		return reply.Value, reply.Error
	}
	return reply.Value, nil
}

func (r *Relay) exchange(ctx context.Context, host event.Host, subject string, question []byte) (whole []byte, _ error) {
	var parts *nats.Subscription
	err := r.onHub(ctx, "call", func(_ context.Context, conn *nats.Conn) (err error) {
		parts, err = conn.SubscribeSync(conn.NewInbox())
		if err != nil {
			return err
		}
		return conn.PublishRequest(subject, parts.Subject, question)
	})
	defer func() { _ = parts.Unsubscribe() }() // it may be nil, or closed
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	greeting := time.AfterFunc(hubLimit, cancel)
	defer greeting.Stop()
	for greeted := false; len(whole) <= largestAnswer; greeted = true {
		part, err := parts.NextMsgWithContext(ctx)
		greeting.Stop()
		switch {
		case errors.Is(err, nats.ErrNoResponders):
			return nil, fmt.Errorf("%s %w (no reins there is connected to the hub)", host, actions.ErrUnreachable)
		case err != nil:
			return nil, fmt.Errorf("%s %w (it does not answer)", host, actions.ErrUnreachable)
		case greeted && len(part.Data) == 0:
			return whole, nil
		}
		whole = append(whole, part.Data...)
	}
	return nil, fmt.Errorf("the answer of %s is too large", host)
}

// responder answers one kind of call.
type responder func(ctx context.Context, question []byte) (reply []byte, malformed error)

// answeredBy adds the call to the responders.
func (c call[Q, A]) answeredBy(responders map[string]responder, respond func(context.Context, Q) (A, error)) {
	responders[string(c)] = func(ctx context.Context, data []byte) ([]byte, error) {
		var question Q
		var reply answer[A]
		malformed := decodeRequest(data, &question)
		if malformed != nil {
			reply.Error = faultOf(errors.New("that machine's reins cannot read the request; it may be older than this one"))
		} else {
			value, err := respond(ctx, question)
			reply = answer[A]{value, faultOf(err)}
		}
		data, _ = json.Marshal(reply) // the asker says so if it gets nothing
		return data, malformed
	}
}

// answerCalls returns when ctx ends or the connection is closed.
func (r *Relay) answerCalls(ctx context.Context, report func(error)) error {
	const mostAtOnce = 32
	var calls *nats.Subscription
	err := r.onHub(ctx, "listen", func(_ context.Context, conn *nats.Conn) (err error) {
		calls, err = conn.SubscribeSync(callSubject(r.Link().Host, "*"))
		return err
	})
	if err != nil {
		return err
	}
	var answering sync.WaitGroup
	defer answering.Wait()
	defer func() { _ = calls.Unsubscribe() }() // the connection may be closed
	responders, room := r.responders(), make(chan struct{}, mostAtOnce)
	for {
		msg, err := calls.NextMsgWithContext(ctx)
		if err != nil {
			return nil //nolint:nilerr // listening again is the remedy
		}
		room <- struct{}{}
		answering.Go(func() {
			defer func() { <-room }()
			report(r.answerCall(ctx, msg, responders[strings.TrimPrefix(msg.Subject, callSubject(r.Link().Host, ""))]))
		})
	}
}

func (r *Relay) answerCall(ctx context.Context, msg *nats.Msg, respond responder) error {
	// An answer to any other subject would be a message of this machine's that someone else has addressed.
	if respond == nil || !strings.HasPrefix(msg.Reply, nats.InboxPrefix) {
		return r.Store.Fleet.Refuse(ctx, "call", errors.New("it is of no known kind, or names no inbox"))
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	_ = msg.Respond(nil) // the asker notices what is lost
	reply, malformed := respond(ctx, msg.Data)
	for part := range slices.Chunk(reply, largestMessage) {
		_ = msg.Respond(part)
	}
	_ = msg.Respond(nil)
	if malformed != nil {
		return r.Store.Fleet.Refuse(ctx, "call", malformed)
	}
	return nil
}
