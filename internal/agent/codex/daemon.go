package codex

import (
	"context"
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
		case strings.Contains(flags, "waitingOnApproval"), strings.Contains(flags, "waitingOnUserInput"):
			instance.State, instance.Ask.Kind = event.StateBlocked, agent.AskPermission
			if !strings.Contains(flags, "waitingOnApproval") {
				instance.Ask.Kind = agent.AskQuestion
			}
			if request, err := c.openRequest(ctx, member.Get("id").Str); err == nil {
				instance.Ask = askOf(request)
			}
		case member.Get("id").Str != id && member.Get("status.type").Str == "active":
			instance.Pending = true
		}
	}
	instance.Why = "the daemon says that the thread is " + string(instance.State)
	// A thread stays loaded for a minute or more after its terminal has left it.
	return live.Report{Instance: instance, Lingers: instance.State == event.StateIdle && thread.Get("originator").Str == "codex-tui"}
}

func (daemon) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: channelDaemon, When: "for a thread that it has loaded",
		Actions: []event.Verb{event.VerbSteer, event.VerbInterrupt, event.VerbApprove, event.VerbDeny, event.VerbAnswer}}}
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
		Carries: agent.AnswerParts{Always: true, Reason: true, Choices: true},
		Answer: func(ctx context.Context, answer agent.Answer) error {
			return talk(ctx, d.socket, actPatience, func(ctx context.Context, c *connection) error {
				return c.answer(ctx, target.Instance.Ask.ID, answer)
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
