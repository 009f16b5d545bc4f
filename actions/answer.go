package actions

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/poll"
	"reins/internal/tmux"
)

// answerVerb is what approve and deny have in common.
func answerVerb(name event.Verb, summary string) Verb {
	return Verb{
		Name:    name,
		Summary: summary,
		Help:    summary + ". It never queues. `reins doctor SESSION` shows the request and its id.",
		Flags: []Flag{{Name: "request", Help: "fail unless the request with this `ID` is the one that is open",
			Field: func(r *Request) *string { return &r.Ask }}},
		Timeout: time.Minute,
		Fits:    func(_ event.Session, status observe.Status) bool { return status.Ask.Kind.Approvable() },
		Answers: true,
		byKeys:  func(profile *tmux.Profile) bool { return len(profile.Approve) > 0 },
		plan:    planAnswer,
		prepare: bindToOpenRequest,
		steps:   map[step]stepFunc{stepNone: sendAnswer},
		prove:   proveAnswer,
	}
}

func planAnswer(_ context.Context, _ *Service, v *view, request Request) (Plan, error) {
	route, err := v.answerRoute(request.Ask)
	return Plan{Channel: route.Channel, Why: "it asks for " + askText(v.status.Ask)}, err
}

func bindToOpenRequest(_ context.Context, s *Service, v *view, p *progress) error {
	p.Request.Ask, p.Request.Text, p.Expires = v.status.Ask.ID, askText(v.status.Ask), s.clock.Now().Add(s.patience.reaction)
	return nil
}

func askText(ask agent.Ask) string {
	return strings.TrimPrefix(ask.Tool+": "+ask.Text, ": ")
}

func (v *view) answerRoute(askID string) (agent.Route, error) {
	switch ask := v.status.Ask; {
	case v.status.State != event.StateBlocked:
		return agent.Route{}, &Impossible{Why: fmt.Sprintf("the agent asks for nothing (its state is %s)", v.status.State)}
	case askID != "" && askID != ask.ID:
		return agent.Route{}, &Impossible{"that request is no longer open, and another is", "look at the new one first"}
	case !ask.Kind.Approvable():
		return agent.Route{}, &Impossible{fmt.Sprintf("the agent waits on a %s, not for a permission", ask.Kind), "answer it in the agent's terminal"}
	}
	if route, ok := v.route(func(r agent.Route) bool { return r.Answer != nil }); ok {
		return route, nil
	}
	keyboard, err := v.keyboard()
	if err != nil {
		return agent.Route{}, v.noFallback(err)
	}
	if len(keyboard.Profile.Approve) == 0 {
		return agent.Route{}, &Impossible{"reins knows no keys for this agent's dialogs", "answer it in the agent's terminal"}
	}
	return agent.Route{Channel: ChannelTmux, Answer: func(ctx context.Context, approve bool) error {
		if approve {
			return keyboard.Press(ctx, keyboard.Profile.Approve, tmux.ViewPermission)
		}
		return keyboard.Press(ctx, keyboard.Profile.Deny, tmux.ViewPermission)
	}}, nil
}

func sendAnswer(ctx context.Context, j *job) error {
	calls, err := j.OpenCalls(ctx, j.entry.Session)
	if err != nil {
		return err
	}
	if len(calls) == 1 && calls[0].Session == j.entry.Session {
		j.Call = calls[0].Seq
	}
	// For a moment the next dialog is on the screen while the state still names the last.
	if j.queue.has(func(other *job) bool {
		return other.verb.Answers && other.Step == stepSent && other.Request.Ask == j.Request.Ask
	}) {
		return failed(errors.New("that request has just been answered"))
	}
	route, err := j.now.answerRoute(j.Request.Ask)
	if err != nil {
		return failed(err)
	}
	return j.send(ctx, route, func(ctx context.Context) error {
		if route.Channel == ChannelTmux {
			if err := awaitDialog(ctx, j); err != nil {
				return err
			}
		}
		// Time has passed since the last look.
		v, err := j.view(ctx, j.entry.Session)
		if err != nil {
			return err
		}
		route, err = v.answerRoute(j.Request.Ask)
		if err != nil {
			return err
		}
		return route.Answer(ctx, j.entry.Verb == event.VerbApprove)
	})
}

// awaitDialog waits until a dialog that has only just opened is drawn and takes keys.
func awaitDialog(ctx context.Context, j *job) error {
	keyboard, err := j.now.keyboard()
	if since := j.now.seen.Since; err != nil || !since.IsZero() && j.clock.Since(since) > 10*keyboard.Profile.DialogDelay {
		return err
	}
	if _, err := keyboard.Await(ctx, tmux.ViewPermission); err != nil {
		return err
	}
	return poll.Sleep(ctx, keyboard.Profile.DialogDelay)
}

func proveAnswer(ctx context.Context, j *job) error {
	if j.Call > 0 {
		call, err := j.store.Events.Get(ctx, j.entry.Session, j.Call)
		if err != nil {
			return err
		}
		if call.Outcome != nil {
			if call.Outcome.Tag == event.TagDenied && j.entry.Verb == event.VerbApprove {
				return failed(errors.New("the log shows that the call was refused"))
			}
			if call.Outcome.Tag == event.TagApproved && j.entry.Verb == event.VerbDeny {
				return failed(errors.New("the log shows that the call was approved"))
			}
			return j.proved(ctx, call.Pair)
		}
	}
	stillOpen := j.now.status.State == event.StateBlocked && j.now.status.Ask.ID == j.Request.Ask
	switch {
	case !stillOpen && j.now.status.State.Live() && j.sinceStep() > j.patience.logLag:
		// An approved tool logs nothing until it ends, which may be hours away.
		return j.finish(ctx, event.StatusDelivered, "the request closed: "+j.now.status.Why)
	case j.sinceStep() > j.patience.reaction:
		return j.finish(ctx, event.StatusUnconfirmed, "the log shows no answer, and the agent is "+string(j.now.status.State))
	}
	return nil
}
