package managed

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/outside"
)

const (
	channel event.Channel = "api"
	// A session never exits by itself. These say for how long a quiet one counts as live.
	idleIsLiveFor = 24 * time.Hour
	busyIsLiveFor = 30 * 24 * time.Hour
	// A request that could not be fetched within askTimeout is tried again after askRetry.
	askTimeout = 5 * time.Second
	askRetry   = 30 * time.Second
)

// controller takes a session's state from its archived events, so that finding costs no request
// but one for what a blocked session asks.
type controller struct {
	api  *api
	mu   sync.Mutex
	asks map[string]cachedAsk
}

type cachedAsk struct {
	ask      agent.Ask
	revision int64
	err      error
	fetched  time.Time
}

func (c *controller) Find(ctx context.Context, logs agent.Logs) ([]agent.Instance, error) {
	sessions, err := logs.Sessions(ctx, time.Now().Add(-busyIsLiveFor))
	var found []agent.Instance
	for _, session := range sessions {
		instance := agent.Instance{Session: session.Key.ID, Headless: true, Why: "the last status that the service reported"}
		switch {
		case session.Turn == event.TurnOpen:
			instance.State = event.StateWorking
		case session.Turn == event.TurnWaiting:
			cached := c.cachedAsk(ctx, session)
			instance.State, instance.Ask = event.StateBlocked, cached.ask
			if cached.err != nil {
				instance.Why += "; what it asks is not known: " + cached.err.Error()
			}
		case session.Turn == event.TurnEnded, time.Since(session.UpdatedAt) > idleIsLiveFor:
			continue
		default:
			instance.State = event.StateIdle
		}
		found = append(found, instance)
	}
	return found, err
}

func (c *controller) cachedAsk(ctx context.Context, session event.Session) cachedAsk {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached, ok := c.asks[session.Key.ID]
	if ok && cached.revision == session.Revision && (cached.err == nil || time.Since(cached.fetched) < askRetry) {
		return cached
	}
	open, err := outside.Read(ctx, outside.Call{Peer: "managed agents", Name: "open requests", Limit: askTimeout},
		func(ctx context.Context) ([]agent.Ask, error) { return c.openAsks(ctx, session.Key.ID) })
	cached = cachedAsk{ask: agent.Ask{Kind: agent.AskDialog}, revision: session.Revision, err: err, fetched: time.Now()}
	if len(open) > 0 {
		cached.ask = open[max(0, slices.IndexFunc(open, func(ask agent.Ask) bool { return ask.Kind == agent.AskPermission }))]
	}
	c.asks[session.Key.ID] = cached
	return cached
}

var errEnough = errors.New("the rest of the list is not needed")

// openAsks returns what the session waits for now, oldest first. It reads back from the newest
// event to the last change of status, and on to the calls that this names.
func (c *controller) openAsks(ctx context.Context, session string) (open []agent.Ask, err error) {
	answered := map[string]bool{}
	var wanted map[string]bool
	err = c.api.list(ctx, sessionPath(session)+"/events", url.Values{"order": {"desc"}}, func(page []gjson.Result) error {
		for _, raw := range page {
			e := parse(raw.Raw)
			switch id := e.text("id"); {
			case wanted == nil && (e.kind == "session.status_idle" || e.kind == "session.status_running" || e.kind == "session.status_terminated"):
				wanted = map[string]bool{}
				for _, id := range e.line.Get("stop_reason.event_ids").Array() {
					wanted[id.Str] = true
				}
			case wanted[id]:
				if delete(wanted, id); !answered[id] {
					open = append(open, askOf(&e))
				}
			default:
				answered[e.answers()] = true
			}
			if wanted != nil && len(wanted) == 0 {
				return errEnough
			}
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	slices.Reverse(open)
	return open, err
}

// askOf tells a call that needs a person's leave from one whose result the application must supply.
func askOf(e *entry) agent.Ask {
	call := e.call()
	ask := agent.Ask{ID: e.text("id"), Kind: agent.AskPermission, Tool: call.Tool, Text: cmp.Or(agent.CallText(call.Class, call.Body), call.Tool)}
	if e.kind == "agent.custom_tool_use" || e.text("evaluated_permission") == "allow" {
		ask.Kind = agent.AskQuestion
	}
	return ask
}

func (c *controller) Routes(_ context.Context, target agent.Target) []agent.Route {
	if target.Session.Turn == event.TurnEnded || !target.Session.TopLevel() {
		return nil
	}
	id := target.Session.Key.ID
	return []agent.Route{{
		Channel: channel,
		AsUser:  true,
		// What a message does to an open request is not documented, so it waits for the answer.
		States: []event.State{event.StateWorking, event.StateIdle, event.StateLimited, event.StateUnknown, event.StateExited},
		Steer: func(ctx context.Context, text, _ string) error {
			return c.api.send(ctx, id, outgoing{Type: "user.message", Content: []textBlock{{Type: "text", Text: text}}})
		},
		Interrupt: func(ctx context.Context) error { return c.api.send(ctx, id, outgoing{Type: "user.interrupt"}) },
		Answer: func(ctx context.Context, answer agent.Answer) error {
			return c.answer(ctx, id, target.Instance.Ask, answer)
		},
		Carries: agent.AnswerParts{Reason: true},
	}}
}

func (c *controller) answer(ctx context.Context, session string, ask agent.Ask, answer agent.Answer) error {
	open, err := c.openAsks(ctx, session)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(open, func(a agent.Ask) bool { return a.ID == ask.ID && a.Kind == agent.AskPermission }) {
		return errors.New("the request is no longer open")
	}
	confirmation := outgoing{Type: "user.tool_confirmation", ToolUseID: ask.ID, Result: "deny", DenyMessage: answer.Reason}
	if answer.Approve {
		confirmation.Result = "allow"
	}
	return c.api.send(ctx, session, confirmation)
}

func (*controller) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: channel, Actions: []event.Verb{event.VerbSteer, event.VerbInterrupt, event.VerbApprove, event.VerbDeny}}}
}
