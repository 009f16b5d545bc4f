package actions

import (
	"context"
	"fmt"
	"time"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
	"reins/store"
)

func interruptVerb() Verb {
	return Verb{
		Name:    event.VerbInterrupt,
		Summary: "End an agent's turn, keeping its process and context",
		Timeout: time.Minute,
		Fits: func(_ event.Session, status observe.Status) bool {
			return status.State == event.StateWorking || status.State == event.StateBlocked
		},
		RespondsTo: AllRules,
		byKeys:     func(profile *tmux.Profile) bool { return len(profile.Interrupt) > 0 },
		plan:       planInterrupt,
		prepare:    expireSoon,
		steps:      map[step]stepFunc{stepNone: sendInterrupt},
		prove:      proveInterrupt,
	}
}

func planInterrupt(_ context.Context, _ *Service, v *view, _ Request) (Plan, error) {
	route, err := v.interruptRoute()
	return Plan{Channel: route.Channel, Why: "the turn ends; the process and its context stay"}, err
}

// expireSoon keeps a late interrupt from stopping some other turn.
func expireSoon(_ context.Context, s *Service, v *view, p *progress) error {
	if _, pulled := v.pulls(event.VerbInterrupt); !pulled {
		p.Expires = s.clock.Now().Add(s.patience.reaction)
	}
	return nil
}

func (v *view) interruptRoute() (agent.Route, error) {
	switch {
	case v.ended():
		return agent.Route{}, v.notRunning()
	case v.resting(): // Escape would open a dialog, or cancel the wait for a limit to lift
		return agent.Route{}, &Impossible{Why: fmt.Sprintf("the agent is %s, so there is no turn to interrupt", v.status.State), Remedy: "steer it, or stop it"}
	}
	if route, ok := v.route(func(r agent.Route) bool { return r.Interrupt != nil }); ok {
		return route, nil
	}
	keyboard, err := v.keyboard()
	switch {
	case err != nil:
		return agent.Route{}, v.noFallback(err)
	case !v.seen.Busy() || len(keyboard.Profile.Interrupt) == 0:
		return agent.Route{}, &Impossible{"reins cannot tell which key would interrupt it now", "use the agent's own terminal"}
	}
	return agent.Route{Channel: ChannelTmux, Interrupt: keyboard.Interrupt}, nil
}

func sendInterrupt(ctx context.Context, j *job) error {
	route, err := j.now.interruptRoute()
	if err != nil {
		return failed(err)
	}
	return j.send(ctx, route, route.Interrupt)
}

func proveInterrupt(ctx context.Context, j *job) error {
	marks, err := j.store.Events.List(ctx, j.entry.Session, store.EventFilter{From: j.StepSeq + 1, Limit: 1, Kinds: []event.Kind{event.KindInterrupt}})
	switch {
	case err != nil:
		return err
	case len(marks) > 0:
		return j.proved(ctx, marks[0].Seq)
	case !j.now.seen.Busy() && j.now.status.State != event.StateUnknown && j.settled(j.now, j.patience.logLag):
		// A turn that is cut before any output leaves nothing in the log.
		return j.finish(ctx, event.StatusDelivered, "the turn ended: "+j.now.status.Why)
	case j.sinceStep() > j.patience.reaction && (j.entry.Channel == ChannelTmux || j.sinceStep() > 20*j.patience.reaction):
		return j.finish(ctx, event.StatusUnconfirmed, "the log shows no interrupt, and the agent is "+string(j.now.status.State))
	}
	return nil
}
