package actions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
	"reins/store"
)

func steerVerb() Verb {
	return Verb{
		Name:    event.VerbSteer,
		Summary: "Send text to a running agent, keeping its context",
		Help: fmt.Sprintf(`Sends text to a running agent, and waits until its log shows that it arrived.
An open dialog and a half-typed draft are left alone. TEXT is "-" for stdin, and at most %d bytes.`, MaxText),
		Example:   "  reins steer . 'Use the idempotency key from the order'\n  git diff | reins steer 3f2a --after-turn -",
		TakesText: true,
		Flags: []Flag{
			{Name: "now", Help: "interrupt the turn, then speak as the user", Exclusive: true, Set: func(r *Request) { r.Timing = Now }},
			afterTurnFlag("wait until the agent is idle"),
			{Name: "pin", Help: "in a run, also give it to every later iteration", Set: func(r *Request) { r.PinToRun = true }},
		},
		Timeout:    time.Minute,
		Fits:       isLive,
		RespondsTo: AllRules,
		byKeys:     func(*tmux.Profile) bool { return true },
		plan:       planSteer,
		steps:      map[step]stepFunc{stepNone: sendSteer, stepInterrupted: sendSteer},
		prove:      proveSteer,
	}
}

func planSteer(ctx context.Context, s *Service, v *view, request Request) (Plan, error) {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Session: v.session.Key, Open: true})
	if err != nil || slices.ContainsFunc(open, s.replacing) {
		return Plan{AsUser: true, Waits: true, Why: awaitsSuccessor}, err
	}
	route, why, err := v.steerRoute(ctx, request.Timing)
	if err == nil && request.Timing == Now && v.seen.Busy() {
		_, err = v.interruptRoute()
		why = "the turn is interrupted, and the text follows once the agent is idle"
	}
	plan := Plan{Channel: route.Channel, AsUser: route.AsUser, Waits: route.Steer == nil, Why: why}
	if _, noKeyboard := v.keyboard(); plan.Waits && noKeyboard == nil {
		plan.AsUser = true
	}
	return plan, err
}

// steerRoute chooses the channel for a steer. Its Steer is nil while the steer must wait, for this reason.
func (v *view) steerRoute(ctx context.Context, timing Timing) (_ agent.Route, why string, _ error) {
	if v.ended() && !v.seen.Running() && len(v.routes) == 0 {
		return agent.Route{}, "", v.notRunning()
	}
	keyboard, noKeyboard := v.keyboard()
	if _, some := v.route(func(r agent.Route) bool { return r.Steer != nil }); !some && noKeyboard != nil {
		return agent.Route{}, "", v.noChannel(noKeyboard)
	}
	if timing != NextStep && v.seen.Busy() {
		return agent.Route{}, "it waits for the turn to end", nil
	}
	usable := func(r agent.Route) bool {
		return r.Steer != nil && (r.States == nil || slices.Contains(r.States, v.status.State))
	}
	if route, ok := v.route(func(r agent.Route) bool { return r.AsUser && usable(r) }); ok {
		return route, "the agent reads it as a message from you", nil
	}
	obstacle := "the agent is " + string(v.status.State)
	if refusal, ok := errors.AsType[*Impossible](noKeyboard); ok {
		obstacle = refusal.Why
	} else if v.boxInUse {
		obstacle = "an earlier text is in its input box"
	} else if v.resting() {
		err := keyboard.CanType(ctx)
		if err == nil {
			steer := func(ctx context.Context, text, _ string) error { return keyboard.Type(ctx, text) }
			return agent.Route{Channel: ChannelTmux, AsUser: true, Steer: steer}, "the agent is idle, so reins types it in as you would", nil
		}
		obstacle = err.Error()
	}
	if route, ok := v.route(usable); ok {
		return route, obstacle + ", so a side channel carries it; the agent may be told that it is not from you", nil
	}
	return agent.Route{}, strings.Join(append([]string{"it waits, because " + obstacle}, v.closed...), "; "), nil
}

func sendSteer(ctx context.Context, j *job) error {
	checkpointBeforeTurn(ctx, j)
	return say(ctx, j, j.entry.Text, stepSent)
}

// say sends text when the request's timing and a channel allow, and then the action is at the next step.
func say(ctx context.Context, j *job, text string, next step) error {
	if j.queue.paced || j.now.resting() && j.queue.has(awaitsTyped) {
		return j.wait(ctx, "it waits for the text before it to arrive")
	}
	j.now.boxInUse = j.queue.has(func(other *job) bool { return other.Sending.inBox() })
	if j.Request.Timing == Now && j.Step == stepNone && j.now.seen.Busy() {
		return interruptFirst(ctx, j)
	}
	route, why, err := j.now.steerRoute(ctx, j.Request.Timing)
	if err != nil {
		return failed(err)
	}
	if route.Steer == nil {
		return j.wait(ctx, why)
	}
	if wait, err := pace(ctx, j, route); err != nil {
		return err
	} else if wait != "" {
		j.queue.paced = true
		return j.wait(ctx, wait)
	}
	j.enter(next, route.Channel, why)
	return j.sendText(ctx, j.now, route, text)
}

func interruptFirst(ctx context.Context, j *job) error {
	route, err := j.now.interruptRoute()
	if err != nil {
		return failed(err)
	}
	j.Step = stepInterrupted // the text itself is still queued
	return j.transmit(ctx, j.now, route, "", route.Interrupt)
}

func proveSteer(ctx context.Context, j *job) error {
	seq, lost, err := j.listen(ctx, j.now, j.StepSeq)
	switch {
	case err != nil:
		return err
	case seq > 0:
		return j.proved(ctx, seq)
	case lost != "":
		return j.finish(ctx, event.StatusUnconfirmed, lost)
	case j.now.status.State == event.StateBlocked:
		return j.wait(ctx, "the agent will read it once its open request is answered")
	case j.now.status.State == event.StateWorking && j.sinceStep() > j.patience.logLag:
		return j.wait(ctx, "the agent will read it after its current step")
	}
	return nil
}
