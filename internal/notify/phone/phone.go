// Package phone tells the operator's phone what agents need, and acts on the replies.
//
// Every message waits in the archive until the server has it. One that can be replied to gets a code
// as it leaves, of which only a digest is kept. A reply begins with that code, and uses it up whether
// or not it makes sense: what is still open is then asked again, with a new code.
package phone

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"sync"
	"sync/atomic"
	"time"

	"reins/actions"
	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/notify/ntfy"
	"reins/internal/poll"
	"reins/store"
)

// lifetime is how long a message is worth sending, and its code works.
const lifetime = 24 * time.Hour

// Message is something to tell about a session. It is kept as JSON, and redacted as it leaves.
type Message struct {
	// Name is the session's, for a person. Happened completes the title, as in "finished".
	Name     string `json:"name"`
	Happened string `json:"happened,omitempty"`
	Text     string `json:"text,omitempty"`
	// Steerable says that a reply is a steer.
	Steerable bool     `json:"steerable,omitempty"`
	Request   *Request `json:"request,omitempty"`
	// Outcome says what became of the reply that this message follows.
	Outcome string `json:"outcome,omitempty"`
	// Action is the journal entry that gives the Outcome. With Final, only its end is told.
	Action int64 `json:"action,omitempty"`
	Final  bool  `json:"final,omitempty"`
	// Quiet is for good news, which need not ring.
	Quiet bool `json:"-"`
	// RefusedBy is the session's machine, if that takes no actions from this one as the message leaves.
	RefusedBy event.Host `json:"-"`
}

// Request is what a blocked agent waits on.
type Request struct {
	Ask         agent.Ask        `json:"ask"`
	Fingerprint string           `json:"fingerprint"`
	Always      string           `json:"always,omitempty"`
	Questions   []agent.Question `json:"questions,omitempty"`
	// Chosen answers the first of the questions, which are put one at a time.
	Chosen []agent.Choice `json:"chosen,omitempty"`
}

// RequestOf returns what the session waits on, or nil.
func RequestOf(session event.Session, status observe.Status) *Request {
	if status.State != event.StateBlocked {
		return nil
	}
	// Hours may pass before a reply, and an id alone does not tell two requests apart where the agent
	// keeps it from one dialog to the next, or where it comes from the screen.
	ask := status.Ask
	fingerprint := fmt.Sprint(status.Process, " ", ask.ID)
	if ask.Tool != "" || ask.QuestionsJSON != "" {
		fingerprint += fmt.Sprintf(" %08x", crc32.ChecksumIEEE([]byte(ask.Text)))
	} else if ask.Kind.Approvable() {
		fingerprint += fmt.Sprint(" ", session.LastSeq)
	}
	return &Request{Ask: ask, Fingerprint: fingerprint, Always: ask.Always, Questions: ask.Questions()}
}

// Phone is the operator's phone. It is safe for concurrent use.
type Phone struct {
	store    *store.Store
	messages store.Phone
	actions  *actions.Service
	server   ntfy.Settings
	// begun is the last message of which only some parts could be sent.
	begun atomic.Pointer[partlySent]
}

type partlySent struct {
	id    int64
	parts []ntfy.Message
}

// New returns a phone. It starts nothing.
func New(archive *store.Store, service *actions.Service, server ntfy.Settings) *Phone {
	return &Phone{store: archive, messages: archive.Phone(), actions: service, server: server}
}

// Tell queues a message, unless any reins has for this occasion.
func (p *Phone) Tell(ctx context.Context, key event.SessionKey, occasion string, message Message) error {
	content, err := json.Marshal(message)
	if err != nil || !p.server.On() {
		return err
	}
	return p.messages.Add(ctx, key, occasion, string(content))
}

// Run sends what is queued and takes replies until ctx ends, or stands by while another reins does.
func (p *Phone) Run(ctx context.Context, report func(error)) {
	if !p.server.On() {
		return
	}
	report = poll.Quietly(ctx, report)
	var roles sync.WaitGroup
	serve := func(role string, work func(context.Context) error) {
		roles.Go(func() {
			report(p.store.Lease(role).Serve(ctx, func(ctx context.Context) { p.repeat(ctx, work, report) }))
		})
	}
	serve(senderRole, p.sendAsQueued)
	if p.server.ReplyTopic != "" && !p.actions.ReadOnly() {
		serve("phone-replies", (&listener{Phone: p}).listen)
	}
	roles.Wait()
}

// repeat does the work again whenever it ends, and waits longer after each failure in a row.
func (p *Phone) repeat(ctx context.Context, work func(context.Context) error, report func(error)) {
	const shortest, longest = time.Second, time.Minute
	clock := p.store.Clock()
	for pause := shortest; ctx.Err() == nil; pause = min(2*pause, longest) {
		began := clock.Now()
		if err := work(ctx); err != nil && ctx.Err() == nil {
			report(fmt.Errorf("notify.ntfy: %w", err))
		}
		if clock.Since(began) > longest {
			pause = shortest
		}
		poll.Loop{Clock: clock}.Wait(ctx, pause)
	}
}

// openness is what has become of a request.
type openness int

const (
	closed openness = iota
	stillOpen
	cannotTell
)

func (p *Phone) look(ctx context.Context, key event.SessionKey, request *Request) (openness, error) {
	now, err := p.actions.Observe(ctx)
	if err != nil {
		return cannotTell, err
	}
	session, err := p.store.Sessions.GetOrBlank(ctx, key)
	status := now.Status(session)
	switch open := RequestOf(session, status); {
	case err != nil || status.State == event.StateUnknown:
		return cannotTell, err
	case open != nil && open.Fingerprint == request.Fingerprint:
		return stillOpen, nil
	}
	return closed, nil
}

func contentOf(kept store.PhoneMessage) (message Message, _ error) {
	err := json.Unmarshal([]byte(kept.Content), &message)
	return message, err
}
