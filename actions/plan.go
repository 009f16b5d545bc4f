package actions

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

// Check returns how a request would be carried out now, or an *Impossible that says why it cannot
// be. It sends nothing, and does not look at the request's text.
func (s *Service) Check(ctx context.Context, request Request) (Plan, error) {
	v, err := s.view(ctx, request.Session)
	if err != nil {
		return Plan{}, err
	}
	return s.plan(ctx, v, request)
}

// Verbs lists the actions.
func Verbs() []event.Verb {
	return []event.Verb{event.VerbSteer, event.VerbInterrupt, event.VerbApprove, event.VerbDeny,
		event.VerbReset, event.VerbRestart, event.VerbResume, event.VerbStop}
}

// Abilities checks every action for a session, in the order of Verbs.
func (s *Service) Abilities(ctx context.Context, session event.SessionKey) ([]Ability, error) {
	v, err := s.view(ctx, session)
	if err != nil {
		return nil, err
	}
	var abilities []Ability
	for _, verb := range Verbs() {
		plan, err := s.plan(ctx, v, Request{Session: session, Verb: verb})
		abilities = append(abilities, Ability{verb, plan, err})
	}
	return abilities, nil
}

// CheckWhenWorking is Check for a session as it would be at work, for rules that are armed ahead of time.
func (s *Service) CheckWhenWorking(ctx context.Context, request Request) (Plan, error) {
	v, err := s.view(ctx, request.Session)
	if err != nil {
		return Plan{}, err
	}
	if v.seen.running() {
		v.status.State, v.seen.State = event.StateWorking, event.StateWorking
	}
	return s.plan(ctx, v, request)
}

func (s *Service) plan(ctx context.Context, v *view, request Request) (Plan, error) {
	if s.options.ReadOnly {
		return Plan{}, errReadOnly
	}
	if !v.session.TopLevel() {
		return Plan{}, &Impossible{"it is a subagent", "act on its parent, " + v.session.Parent}
	}
	if plan, err := s.planOwned(ctx, v, request); err != nil || plan.Channel == ChannelRun {
		return plan, err
	}
	if route, ok := v.pulls(request.Verb); ok {
		return Plan{Channel: route.Channel, AsUser: route.AsUser, Waits: true, Why: "it waits to be fetched through the " + string(route.Channel) + " channel"}, nil
	}
	switch request.Verb {
	case event.VerbSteer:
		open, err := s.store.Journal.List(ctx, store.EntryFilter{Session: v.session.Key, Open: true})
		if err != nil || slices.ContainsFunc(open, replacing) {
			return Plan{AsUser: true, Waits: true, Why: awaitsSuccessor}, err
		}
		return planSteer(ctx, v, request.Timing)
	case event.VerbInterrupt:
		route, err := v.interruptRoute()
		return Plan{Channel: route.Channel, Why: "the turn ends; the process and its context stay"}, err
	case event.VerbApprove, event.VerbDeny:
		route, err := v.answerRoute(request.Ask)
		return Plan{Channel: route.Channel, Why: "it asks for " + askText(v.status.Ask)}, err
	case event.VerbStop:
		return Plan{Channel: v.stopChannel(), Why: "the process and its tools end; the session can be resumed"}, v.stoppable()
	case event.VerbReset, event.VerbRestart, event.VerbResume:
		return s.planSuccessor(ctx, v, request)
	}
	return Plan{}, fmt.Errorf("%w: there is no action %q", ErrInvalid, request.Verb)
}

func planSteer(ctx context.Context, v *view, timing Timing) (Plan, error) {
	route, why, err := v.steerRoute(ctx, timing)
	if err == nil && timing == Now && v.seen.busy() {
		_, err = v.interruptRoute()
		why = "the turn is interrupted, and the text follows once the agent is idle"
	}
	plan := Plan{Channel: route.Channel, AsUser: route.AsUser, Waits: route.Steer == nil, Why: why}
	if _, noKeyboard := v.keyboard(); plan.Waits && noKeyboard == nil {
		plan.AsUser = true
	}
	return plan, err
}

func (s *Service) planSuccessor(ctx context.Context, v *view, request Request) (Plan, error) {
	if route, ok := v.route(canRestart); ok && request.Verb == event.VerbRestart {
		return Plan{Channel: route.Channel, Why: "the " + string(route.Channel) + " channel restarts it"}, nil
	}
	if route, ok := v.route(canReset); ok && request.Verb == event.VerbReset {
		return Plan{Channel: route.Channel, Why: "the " + string(route.Channel) + " channel starts a fresh context on the handoff"}, nil
	}
	if err := replaceable(v); err != nil {
		return Plan{}, err
	}
	if request.Verb == event.VerbResume && s.options.Restore == nil {
		if err := s.requireLog(ctx, v.session.Key); err != nil {
			return Plan{}, err
		}
	}
	if request.Verb == event.VerbReset && v.session.LastSeq == 0 {
		return Plan{}, &Impossible{Why: "the session has no context yet"}
	}
	place := findPlace(ctx, v, request.Terminal != nil)
	if request.InPlace && place.Moves {
		return Plan{}, &Impossible{"that would move the agent out of its terminal", "start it inside tmux"}
	}
	if v.record.Process.IsZero() && !v.seen.running() {
		place.Why += ", with no flags, because reins never saw it run"
	}
	if caveat := v.agent.Controller.Inheritance.Caveat; caveat != "" {
		place.Why += "; " + caveat
	}
	place.Lacks = v.wouldLack(ctx, place)
	if len(place.Lacks) > 0 {
		place.Why += fmt.Sprintf("; it may lack %s, which its predecessor had, and so use another provider or account "+
			"(reins keeps no values: set them where you run it)", strings.Join(place.Lacks, ", "))
	}
	return place.Plan, nil
}

func canReset(r agent.Route) bool { return r.Resets }

func canRestart(r agent.Route) bool { return r.Restart != nil }

// replaceable returns an error unless reins can start the agent, and leave no second one running.
func replaceable(v *view) error {
	if v.agent.Controller.Launcher == nil {
		return &Impossible{"reins does not know how to start this agent", "give it a restart command in the config"}
	}
	if v.ended() || v.seen.Process.IsZero() && len(v.seen.Shared) > 0 {
		return nil
	}
	return v.stoppable()
}

// requireLog keeps a resume from coming up blank.
func (s *Service) requireLog(ctx context.Context, key event.SessionKey) error {
	streams, err := s.store.Ingest.Streams(ctx, key)
	if err != nil {
		return err
	}
	for _, stream := range streams {
		if _, err := os.Stat(stream.Path); err == nil && !stream.Side {
			return nil
		}
	}
	return &Impossible{"the agent has no log of this session to resume from", "start afresh with `reins reset` or `reins restart`"}
}

func askText(ask agent.Ask) string {
	return strings.TrimPrefix(ask.Tool+": "+ask.Text, ": ")
}
