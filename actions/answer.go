package actions

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
)

const answerInTerminal = "answer it in the agent's terminal"

// answeringVerb is what approve, deny and answer have in common.
func answeringVerb(name event.Verb, summary string, flag Flag) Verb {
	return Verb{
		Name:    name,
		Summary: summary,
		Help:    summary + ". It never queues. `reins asks` shows the request and its id.",
		Flags: []Flag{flag, {Name: "request", Help: "fail unless the request with this `ID` is the one that is open",
			Field: func(r *Request) *string { return &r.Ask }}},
		Timeout: time.Minute,
		Fits:    func(_ event.Session, status observe.Status) bool { return status.Ask.Kind.Approvable() },
		Answers: true,
		byKeys:  func(profile *tmux.Profile) bool { return len(profile.Approve) > 0 },
		plan:    planAnswer,
		prepare: bindToOpenRequest,
		steps:   map[step]stepFunc{stepNone: sendAnswer, stepInterrupted: sendReason},
		prove:   proveAnswer,
	}
}

func planAnswer(_ context.Context, s *Service, v *view, request Request) (Plan, error) {
	route, err := s.answerRoute(v, request)
	return Plan{Channel: route.Channel, Why: "it asks for " + askText(v.status.Ask)}, err
}

// bindToOpenRequest also makes the entry's text say what was asked, and what was answered.
func bindToOpenRequest(_ context.Context, s *Service, v *view, p *progress) (err error) {
	ask, request := v.status.Ask, &p.Request
	request.Ask, request.Reason, request.Text = ask.ID, strings.TrimSpace(request.Text), askText(ask)
	p.Expires = s.clock.Now().Add(s.patience.reaction)
	switch {
	case request.Verb == event.VerbAnswer:
		request.Choices, err = choicesFor(ask.Questions(), *request)
		var lines []string
		for i, choice := range request.Choices {
			lines = append(lines, ask.Questions()[i].Text+" → "+choice.String())
		}
		request.Text = strings.Join(lines, "\n")
	case request.Always:
		request.Text += " → always"
	case request.Reason != "" && ask.Kind == agent.AskTrust:
		return &Impossible{"no model would read a reason, since the agent has not started", "deny it without one"}
	case request.Reason != "":
		request.Text += " → " + request.Reason
	}
	return errors.Join(err, s.validate(request))
}

func askText(ask agent.Ask) string {
	return strings.TrimPrefix(ask.Tool+": "+ask.Text, ": ")
}

// asks says why a request does not fit what the agent waits on, if it does not.
func (v *view) asks(request Request) error {
	switch ask, answers := v.status.Ask, request.Verb == event.VerbAnswer; {
	case v.status.State != event.StateBlocked:
		return &Impossible{Why: fmt.Sprintf("the agent asks for nothing (its state is %s)", v.status.State), Remedy: "`reins asks` shows who does"}
	case request.Ask != "" && request.Ask != ask.ID:
		return &Impossible{"that request is no longer open, and another is", "look at the new one first"}
	case answers && ask.Kind.Approvable():
		return &Impossible{fmt.Sprintf("the agent waits for a yes or no (%s), not for an answer to a question", ask.Kind), "use `reins approve` or `reins deny`"}
	case !ask.Kind.Approvable() && ask.QuestionsJSON == "":
		return &Impossible{fmt.Sprintf("the agent waits on a %s that reins does not know", ask.Kind), answerInTerminal}
	case !answers && ask.Kind == agent.AskQuestion:
		return &Impossible{"the agent waits on a question, not for a permission", "use `reins answer`"}
	case request.Always && ask.Kind != agent.AskPermission:
		return &Impossible{fmt.Sprintf("--always is for a tool's permission, and this request is of the kind %s", ask.Kind), "approve it without"}
	case request.Always && ask.Options != "" && ask.Always == "":
		return &Impossible{"its dialog has no option that allows just this from now on; it offers: " + strings.ReplaceAll(ask.Options, "\n", "; "), "approve it once"}
	}
	return nil
}

// answerRoute chooses the channel. One that cannot carry a reason will do, since the reason can follow.
func (s *Service) answerRoute(v *view, request Request) (agent.Route, error) {
	if err := v.asks(request); err != nil {
		return agent.Route{}, err
	}
	route, found := v.route(func(r agent.Route) bool { return r.Answer != nil })
	if !found {
		keyboard, err := v.keyboard()
		if err != nil {
			return route, v.noFallback(err)
		}
		if len(keyboard.Profile.Approve) == 0 {
			return route, &Impossible{"reins knows no keys for this agent's dialogs", answerInTerminal}
		}
		route = s.keyboardRoute(v, keyboard, request)
	}
	switch {
	case request.Always && !route.Carries.Always:
		return route, &Impossible{fmt.Sprintf("this agent's %s channel cannot allow something for good", route.Channel), "approve it once"}
	case request.Verb == event.VerbAnswer && !route.Carries.Choices:
		return route, v.noChannel(&Impossible{fmt.Sprintf("this agent's %s channel cannot answer a question", route.Channel), answerInTerminal})
	}
	return route, nil
}

func (s *Service) keyboardRoute(v *view, keyboard tmux.Keyboard, request Request) agent.Route {
	ask, profile := v.status.Ask, keyboard.Profile
	keys := &tmux.Answerer{Keyboard: keyboard, StillOpen: func(ctx context.Context) error {
		now, err := s.view(ctx, v.session.Key)
		if err != nil {
			return err
		}
		return now.asks(request)
	}}
	carries := agent.AnswerParts{Always: profile.Dialogs.Always.Option != "", Reason: profile.Dialogs.Refuse != "", Choices: profile.Dialogs.Questions}
	return agent.Route{Channel: ChannelTmux, Carries: carries, Answer: func(ctx context.Context, answer agent.Answer) error {
		keys.Fresh = v.seen.Since.IsZero() || s.clock.Since(v.seen.Since) <= 10*profile.DialogDelay
		switch {
		case len(answer.Choices) > 0:
			var replies []tmux.Reply
			for i, question := range ask.Questions() {
				replies = append(replies, tmux.Reply{Question: question.Text, Options: question.Labels(), Multiple: question.Multiple,
					Chosen: answer.Choices[i].Labels, Text: answer.Choices[i].Text})
			}
			return keys.Reply(ctx, replies)
		case ask.Kind == agent.AskTrust:
			return keys.Trust(ctx, answer.Approve)
		case answer.Always:
			return keys.Press(ctx, profile.Dialogs.Always)
		case answer.Approve:
			return keys.Press(ctx, profile.Approve...)
		case answer.Reason != "":
			return keys.Refuse(ctx, answer.Reason)
		}
		return keys.Press(ctx, profile.Deny...)
	}}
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
		return other.verb.Answers && other.Step != stepNone && other.Request.Ask == j.Request.Ask
	}) {
		return failed(errors.New("that request has just been answered"))
	}
	j.Request.Verb = j.entry.Verb
	route, err := j.answerRoute(j.now, j.Request)
	if err != nil {
		return failed(err)
	}
	answer := agent.Answer{Approve: j.entry.Verb == event.VerbApprove, Always: j.Request.Always, Reason: j.Request.Reason, Choices: j.Request.Choices}
	deliver := func(ctx context.Context) error { return route.Answer(ctx, answer) }
	if answer.Reason == "" || route.Carries.Reason {
		return j.send(ctx, route, deliver)
	}
	// A bare no ends the turn, and the reason then starts the next.
	answer.Reason, j.Step, j.Request.Timing, j.Expires = "", stepInterrupted, AfterTurn, j.clock.Now().Add(DefaultExpiry)
	return j.transmit(ctx, j.now, route, "", deliver)
}

func sendReason(ctx context.Context, j *job) error { return say(ctx, j, j.Request.Reason, stepSent) }

// resumeAnswer has an answer that was broken off between two keys given again, however long ago that was.
// Left to expire, it would leave the dialog half answered.
func resumeAnswer(ctx context.Context, j *job) error {
	if err := takeBack(ctx, j); err != nil {
		return err
	}
	j.Expires = j.clock.Now().Add(j.patience.reaction)
	return j.save(ctx)
}

func proveAnswer(ctx context.Context, j *job) error {
	if j.Request.Timing == AfterTurn {
		return proveSteer(ctx, j)
	}
	if j.Call > 0 {
		call, err := j.store.Events.Get(ctx, j.entry.Session, j.Call)
		if err != nil {
			return err
		}
		if call.Outcome != nil {
			return judgeOutcome(ctx, j, call.Outcome.Tag, call.Pair)
		}
	}
	status := j.now.status
	stillOpen := status.State == event.StateBlocked && status.Ask.ID == j.Request.Ask
	switch {
	case !stillOpen && agent.IsProcessSession(j.entry.Session.ID): // there is no log yet
		if j.entry.Verb == event.VerbApprove && !j.Process.Alive() {
			return failed(errors.New("the agent has exited"))
		}
		return j.finish(ctx, event.StatusDelivered, "the dialog has left its screen")
	case !stillOpen && status.State.Live() && j.sinceStep() > j.patience.logLag && (j.entry.Verb != event.VerbAnswer || j.Call == 0):
		// An approved tool logs nothing until it ends, which may be hours away.
		return j.finish(ctx, event.StatusDelivered, "the request closed: "+status.Why)
	case j.sinceStep() > j.patience.reaction:
		return j.finish(ctx, event.StatusUnconfirmed, "the log shows no answer, and the agent is "+string(status.State))
	}
	return nil
}

// judgeOutcome checks that the call's result, at seq, is what the operator answered.
func judgeOutcome(ctx context.Context, j *job, tag event.Tag, seq int) error {
	switch denies := j.entry.Verb == event.VerbDeny; {
	case tag == event.TagDenied && !denies:
		return failed(errors.New("the log shows that the call was refused"))
	case tag == event.TagApproved && denies:
		return failed(errors.New("the log shows that the call was approved"))
	case len(j.Request.Choices) == 0:
		return j.proved(ctx, seq)
	}
	result, err := j.store.Events.Get(ctx, j.entry.Session, seq)
	if err != nil {
		return err
	}
	body, err := j.store.Events.Body(ctx, result)
	if err != nil {
		return err
	}
	for _, choice := range j.Request.Choices {
		// Agents quote and escape an answer in their own ways, which leave its words alone.
		for word := range strings.FieldsFuncSeq(choice.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if !strings.Contains(body.Text, word) {
				return failed(fmt.Errorf("event %d of the log shows another answer", seq))
			}
		}
	}
	return j.proved(ctx, seq)
}
