// Package notify tells the operator when an agent becomes blocked, finishes, hits a limit or crashes.
//
// A screen calls [Notifier.Subscribe]. [Notifier.Run], which is part of every long-lived reins, feeds
// the subscribers, runs the command from the config and tells the phone. Nothing that happened before
// Run began is announced, except that the phone hears of a request that is still open.
package notify

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"reins/actions"
	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/config"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/notify/phone"
	"reins/internal/poll"
	"reins/internal/safetext"
	"reins/internal/secret"
	"reins/internal/wire"
	"reins/store"
)

// Kind is what happened.
type Kind string

// The kinds of notice.
const (
	Blocked  Kind = "blocked"
	Finished Kind = "finished"
	Limited  Kind = "limited"
	Crashed  Kind = "crashed"
)

// Notice is one thing that happened. As JSON it is what the command gets, and its fields are promised.
type Notice struct {
	Kind    Kind        `json:"event"`
	Session string      `json:"session"`
	Agent   event.Agent `json:"agent"`
	Host    *event.Host `json:"host"`
	Title   string      `json:"title"`
	Cwd     string      `json:"cwd"`
	State   event.State `json:"state"`
	Time    time.Time   `json:"time"`
	// Seq is the event that Text comes from, or else the session's last.
	Seq int `json:"seq"`
	// Text is what the agent asks for, the start of its last reply or error, or the evidence of a crash.
	Text string `json:"text"`
	// Message says all that in one harmless line, for a person.
	Message string `json:"message"`
	// Request and Questions are those of `reins asks`, for a blocked agent.
	Request   *string         `json:"request"`
	Questions []wire.Question `json:"questions"`

	// occasion is the same in every process that sees this happen.
	occasion string
	request  *phone.Request
	// earlier marks a request that was open before this reins began.
	earlier bool
}

// Key returns the notice's session.
func (n Notice) Key() event.SessionKey { return event.SessionKey{Agent: n.Agent, ID: n.Session} }

// name starts with the host, so that no cut takes it away.
func (n Notice) name() string {
	name := cmp.Or(n.Title, human.ShortID(n.Session))
	if n.Title == "" && n.Cwd != "" {
		name = filepath.Base(n.Cwd)
	}
	if n.Host != nil {
		return string(*n.Host) + ": " + name
	}
	return name
}

func (k Kind) words() string {
	return map[Kind]string{Blocked: "needs you", Finished: "finished", Limited: "hit a limit", Crashed: "crashed"}[k]
}

func (n Notice) message() string {
	verb := n.Kind.words()
	if n.Text != "" {
		verb += ":"
	}
	return safetext.Line(fmt.Sprintf("%.60s %s %.200s", n.name(), verb, n.Text))
}

// Notifier watches every session. It is safe for concurrent use.
type Notifier struct {
	// Here is this machine's name, if it has one. Set it before Run.
	Here event.Host
	// Env has the home folder, for a command that begins with ~/. Set it before Run.
	Env agent.Env

	store   *store.Store
	actions *actions.Service
	config  config.Notify
	phone   *phone.Phone
	// settle is how long something must hold before it is announced. A process and its log can be a
	// second apart, so an agent that hit a limit looks finished at first.
	settle time.Duration

	mu          sync.Mutex
	subscribers map[chan Notice]struct{}
}

// New returns a notifier. It starts nothing.
func New(archive *store.Store, service *actions.Service, settings config.Notify) *Notifier {
	return &Notifier{store: archive, actions: service, config: settings, settle: 1500 * time.Millisecond,
		phone: phone.New(archive, service, settings.Ntfy), subscribers: map[chan Notice]struct{}{}}
}

// Subscribe returns the notices from now on, and closes the channel when ctx ends. Every process
// gets every notice. A reader that is 64 notices behind misses the later ones.
func (n *Notifier) Subscribe(ctx context.Context) <-chan Notice {
	notices := make(chan Notice, 64)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.subscribers[notices] = struct{}{}
	context.AfterFunc(ctx, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.subscribers, notices)
		close(notices)
	})
	return notices
}

func (n *Notifier) publish(notice Notice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for subscriber := range n.subscribers {
		select {
		case subscriber <- notice:
		default:
		}
	}
}

// Run announces what happens until ctx ends. The logs must be followed meanwhile. Errors go to
// report, from any goroutine, and it carries on.
func (n *Notifier) Run(ctx context.Context, report func(error)) {
	var commands sync.WaitGroup
	defer commands.Wait()
	commands.Go(func() { n.phone.Run(ctx, report) })
	w := newWatch(n.store, time.Now(), n.settle)
	w.here = n.Here
	// A busy log would otherwise be looked at for every line.
	gap := n.settle / 4
	n.actions.Follow(ctx, gap, report, func(snapshot *observe.Snapshot, _ time.Duration) (time.Duration, error) {
		notices, err := w.look(ctx, snapshot, time.Now())
		for _, notice := range notices {
			commands.Go(func() {
				if err := n.tellPhone(ctx, notice); err != nil && ctx.Err() == nil {
					report(fmt.Errorf("notify.ntfy: %w", err))
				}
			})
			if notice.earlier {
				continue
			}
			n.publish(notice)
			commands.Go(func() {
				if err := n.runOnce(ctx, notice); err != nil && ctx.Err() == nil {
					report(fmt.Errorf("notify.command: %w", err))
				}
			})
		}
		switch {
		case err != nil:
			return gap, fmt.Errorf("notifications: %w", err)
		case w.unsettled():
			return gap, nil
		}
		return poll.Never, nil
	})
}

func (n *Notifier) tellPhone(ctx context.Context, notice Notice) error {
	if !n.config.Ntfy.On() {
		return nil
	}
	message := phone.Message{Name: notice.name(), Request: notice.request}
	if notice.request == nil {
		message.Happened, message.Text, message.Steerable = notice.Kind.words(), secret.RedactStart(notice.Text), notice.State.Live()
	}
	// A last reply often ends in a question, which its summary would leave out.
	if notice.Kind == Finished && notice.Seq > 0 {
		if last, err := n.store.Events.Get(ctx, notice.Key(), notice.Seq); err == nil {
			body, _ := n.store.Events.Body(ctx, last) // the summary will do
			message.Text = cmp.Or(body.Text, message.Text)
		}
	}
	return n.phone.Tell(ctx, notice.Key(), notice.occasion, message)
}
