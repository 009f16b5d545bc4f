package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
	"reins/internal/outside"
)

const channelDaemon event.Channel = "daemon"

const (
	lookPatience = 3 * time.Second
	actPatience  = 30 * time.Second
)

// daemon is the server that runs the turns of every Codex terminal of one home.
type daemon struct{ socket string }

// reports returns the state of each thread that the daemon has loaded. If it does not answer, the
// screens and the logs decide.
func (d daemon) reports(ctx context.Context, processes []*live.Process, _ []event.Session) []live.Report {
	at := slices.IndexFunc(processes, func(p *live.Process) bool { return p.Role == live.Server && p.Line.Has(`--listen`) })
	if at < 0 {
		return nil
	}
	reports, _ := outside.Read(ctx, daemonCall(d.socket, "threads", lookPatience), func(ctx context.Context) (reports []live.Report, _ error) {
		err := connect(ctx, d.socket, func(ctx context.Context, c *connection) error {
			threads, err := c.loadedThreads(ctx)
			for _, thread := range threads {
				if thread.Get("parentThreadId").Str == "" {
					report := d.report(ctx, c, thread, threads)
					report.Holder = processes[at]
					reports = append(reports, report)
				}
			}
			return err
		})
		return reports, err
	})
	return reports
}

func (c *connection) loadedThreads(ctx context.Context) (threads []gjson.Result, _ error) {
	ids, err := c.call(ctx, "thread/loaded/list", params{})
	for _, id := range ids.Get("data").Array() {
		// One that was unloaded meanwhile gives an error. Titles are written in ephemeral threads.
		if read, err := c.call(ctx, "thread/read", params{"threadId": id.Str}); err == nil && !read.Get("thread.ephemeral").Bool() {
			threads = append(threads, read.Get("thread"))
		}
	}
	return threads, err
}

func (d daemon) report(ctx context.Context, c *connection, thread gjson.Result, all []gjson.Result) live.Report {
	id := thread.Get("id").Str
	instance := agent.Instance{Session: id, Cwd: thread.Get("cwd").Str, Address: d.socket, State: event.StateIdle}
	if thread.Get("status.type").Str == "active" {
		instance.State = event.StateWorking
	}
	for _, member := range all { // a subagent's request holds up the whole session
		flags := member.Get("status.activeFlags").Raw
		switch {
		case member.Get("id").Str != id && member.Get("sessionId").Str != id, instance.State == event.StateBlocked:
		case strings.Contains(flags, "waitingOnApproval"):
			instance.State, instance.Ask.Kind = event.StateBlocked, agent.AskPermission
			if request, err := c.openRequest(ctx, member.Get("id").Str); err == nil {
				instance.Ask = askOf(request)
			}
		case strings.Contains(flags, "waitingOnUserInput"):
			instance.State, instance.Ask.Kind = event.StateBlocked, agent.AskQuestion
		case member.Get("id").Str != id && member.Get("status.type").Str == "active":
			instance.Pending = true
		}
	}
	instance.Why = "the daemon says that the thread is " + string(instance.State)
	// A thread stays loaded for a minute or more after its terminal has left it.
	return live.Report{Instance: instance, Lingers: instance.State == event.StateIdle && thread.Get("originator").Str == "codex-tui"}
}

// openRequest returns what a thread waits for. The daemon repeats it to whoever joins the thread.
func (c *connection) openRequest(ctx context.Context, thread string) (gjson.Result, error) {
	if _, err := c.call(ctx, "thread/resume", params{"threadId": thread, "excludeTurns": true}); err != nil {
		return gjson.Result{}, err
	}
	return c.await(ctx, func(m gjson.Result) bool {
		return m.Get("id").Exists() && m.Get("method").Exists() && m.Get("params.threadId").Str == thread
	})
}

// askOf leaves the text of an edit to the log, which has the patch.
func askOf(request gjson.Result) agent.Ask {
	p := request.Get("params")
	ask := agent.Ask{ID: fmt.Sprintf("%s/%s/%s", p.Get("threadId").Str, p.Get("itemId").Str, request.Get("id")), Kind: agent.AskPermission}
	switch request.Get("method").Str {
	case "item/commandExecution/requestApproval":
		ask.Tool, ask.Text = "command", cmp.Or(p.Get("command").Str, p.Get("reason").Str)
	case "item/fileChange/requestApproval":
	default: // its answer is more than a yes or no
		ask.Kind, ask.Text = agent.AskQuestion, cmp.Or(p.Get("reason").Str, p.Get("message").Str)
	}
	return ask
}

func (daemon) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: channelDaemon, When: "for a thread that it has loaded",
		Actions: []event.Verb{event.VerbSteer, event.VerbInterrupt, event.VerbApprove, event.VerbDeny}}}
}

func (d daemon) Routes(_ context.Context, target agent.Target) []agent.Route {
	if target.Instance.Address == "" {
		return nil
	}
	if target.Instance.Ask.Kind == agent.AskPlan {
		return []agent.Route{d.planRoute(target.Session)}
	}
	thread := target.Session.Key.ID
	return []agent.Route{{
		Channel: channelDaemon, AsUser: true,
		// A steer that is held during an approval is lost if that is then declined.
		States: []event.State{event.StateIdle, event.StateWorking, event.StateLimited},
		Steer: func(ctx context.Context, text, _ string) error {
			return talk(ctx, d.socket, actPatience, func(ctx context.Context, c *connection) error {
				// It starts a turn, or steers the one that runs.
				return c.act(ctx, "turn/start", params{"threadId": thread, "input": []params{{"type": "text", "text": text}}})
			})
		},
		Interrupt: func(ctx context.Context) error {
			return talk(ctx, d.socket, actPatience, func(ctx context.Context, c *connection) error { return c.interrupt(ctx, thread) })
		},
		Answer: func(ctx context.Context, approve bool) error {
			return talk(ctx, d.socket, actPatience, func(ctx context.Context, c *connection) error {
				return c.answer(ctx, target.Instance.Ask.ID, approve)
			})
		},
	}}
}

func (c *connection) interrupt(ctx context.Context, thread string) error {
	turns, err := c.call(ctx, "thread/turns/list", params{"threadId": thread, "limit": 1})
	if err != nil || turns.Get("data.0.status").Str != "inProgress" {
		return err // the turn has ended by itself
	}
	return c.act(ctx, "turn/interrupt", params{"threadId": thread, "turnId": turns.Get("data.0.id").Str})
}

func (c *connection) answer(ctx context.Context, askID string, approve bool) error {
	thread, _, _ := strings.Cut(askID, "/")
	request, err := c.openRequest(ctx, thread)
	if err != nil {
		return err
	}
	if askOf(request).ID != askID {
		return errors.New("that request is no longer open, and another is")
	}
	decision := "cancel" // as the dialog's "No" does, it ends the turn
	if approve {
		decision = "accept"
	}
	if err := c.send(ctx, params{"id": json.RawMessage(request.Get("id").Raw), "result": params{"decision": decision}}); err != nil {
		return err
	}
	if _, err := c.await(ctx, func(m gjson.Result) bool { return m.Get("method").Str == "serverRequest/resolved" }); err != nil {
		return fmt.Errorf("%w; %w", err, agent.ErrMayHaveArrived)
	}
	return nil
}
