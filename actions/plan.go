package actions

import (
	"context"
	"fmt"
	"sync"

	"reins/internal/event"
)

// Check returns how a request would be carried out now, or an *Impossible that says why it cannot
// be. It sends nothing, and does not look at the request's text.
func (s *Service) Check(ctx context.Context, request Request) (Plan, error) {
	if err := s.resolveDir(&request); err != nil {
		return Plan{}, err
	}
	v, err := s.view(ctx, request.Session)
	if err != nil {
		return Plan{}, err
	}
	return s.plan(ctx, v.movedTo(request.Dir), request)
}

// Abilities checks every action for a session, in the order of Verbs.
func (s *Service) Abilities(ctx context.Context, session event.SessionKey) ([]Ability, error) {
	v, err := s.view(ctx, session)
	if err != nil {
		return nil, err
	}
	abilities := make([]Ability, len(s.verbs))
	var asking sync.WaitGroup
	for i, verb := range s.verbs {
		asking.Go(func() {
			plan, err := s.plan(ctx, v, Request{Session: session, Verb: verb.Name})
			abilities[i] = Ability{verb.Name, plan, err}
		})
		if !v.elsewhere() { // only another machine is asked side by side, since it may not answer
			asking.Wait()
		}
	}
	asking.Wait()
	return abilities, nil
}

// CheckWhenWorking is Check for a session as it would be at work, for rules that are armed ahead of time.
func (s *Service) CheckWhenWorking(ctx context.Context, request Request) (Plan, error) {
	v, err := s.view(ctx, request.Session)
	if err != nil {
		return Plan{}, err
	}
	if v.seen.Running() {
		v.status.State, v.seen.State = event.StateWorking, event.StateWorking
	}
	plan, err := s.plan(ctx, v, request)
	if err != nil {
		return plan, err
	}
	return plan, refuseLostFlags(plan, request) // by then there is nobody to ask
}

func (s *Service) plan(ctx context.Context, v *view, request Request) (Plan, error) {
	if s.options.ReadOnly {
		return Plan{}, ErrReadOnly
	}
	if !v.session.TopLevel() {
		return Plan{}, &Impossible{"it is a subagent", "act on its parent, " + v.session.Parent}
	}
	if v.elsewhere() {
		return s.planElsewhere(ctx, v, request)
	}
	if plan, err := s.planOwned(ctx, v, request); err != nil || plan.Channel == ChannelRun {
		return plan, err
	}
	if route, ok := v.pulls(request.Verb); ok {
		return Plan{Channel: route.Channel, AsUser: route.AsUser, Waits: true, Why: "it waits to be fetched through the " + string(route.Channel) + " channel"}, nil
	}
	if plan := s.verbNamed(request.Verb).plan; plan != nil {
		return plan(ctx, s, v, request)
	}
	return Plan{}, fmt.Errorf("%w: there is no action %q", ErrInvalid, request.Verb)
}

// Pulled returns the channel through which a session's harness fetches such actions with Take, or
// "" if reins has to deliver them.
func (s *Service) Pulled(ctx context.Context, session event.SessionKey, verb event.Verb) (event.Channel, error) {
	v, err := s.view(ctx, session)
	if err != nil {
		return "", err
	}
	route, _ := v.pulls(verb)
	return route.Channel, nil
}
