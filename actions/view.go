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
	"reins/internal/outside"
	"reins/internal/tmux"
)

// The channels that are reins's own.
const (
	ChannelTmux     event.Channel = "tmux"
	ChannelTerminal event.Channel = "terminal" // the operator's own terminal
	ChannelSignal   event.Channel = "signal"
)

// view is one session as it is now, with the channels that reach it.
type view struct {
	snapshot *Snapshot
	agent    agent.Agent
	session  event.Session
	status   Status
	seen     sighting
	record   record
	routes   []agent.Route
	// closed says why each of the other channels cannot be used.
	closed []string
	// fallback is what would make up for a missing keyboard.
	fallback string
	// boxInUse says that the input box may hold a text that an action has yet to submit.
	boxInUse bool
}

func (s *Service) view(ctx context.Context, key event.SessionKey) (*view, error) {
	snapshot, err := s.Observe(ctx)
	if err != nil {
		return nil, err
	}
	return s.viewIn(ctx, snapshot, key)
}

func (s *Service) viewIn(ctx context.Context, snapshot *Snapshot, key event.SessionKey) (*view, error) {
	session, err := s.session(ctx, key)
	if err != nil {
		return nil, err
	}
	v := &view{snapshot: snapshot, agent: s.observer.agents[key.Agent], session: session, status: snapshot.Status(session),
		seen: snapshot.seen[key], record: snapshot.records[key]}
	if errors.Is(v.seen.noPane, outside.ErrSilent) { // an action can wait longer for its own pane than a look at all can
		v.seen.pane, v.seen.noPane = tmux.PaneOf(ctx, v.seen.Process)
	}
	for _, router := range v.agent.Controller.Routers {
		for _, route := range router.Routes(ctx, agent.Target{Session: session, Instance: v.seen.Instance}) {
			switch _, noKeyboard := v.keyboard(); {
			case route.Fallback && (noKeyboard == nil || route.Closed != ""):
				v.fallback = route.Closed
			case route.Closed != "":
				v.closed = append(v.closed, route.Closed)
			default:
				v.routes = append(v.routes, route)
			}
		}
	}
	return v, nil
}

func (v *view) ended() bool {
	return v.status.State == event.StateExited || v.status.State == event.StateCrashed
}

func (v *view) resting() bool {
	return v.status.State == event.StateIdle || v.status.State == event.StateLimited
}

func (v *view) route(has func(agent.Route) bool) (agent.Route, bool) {
	if i := slices.IndexFunc(v.routes, has); i >= 0 {
		return v.routes[i], true
	}
	return agent.Route{}, false
}

func (v *view) pulls(verb event.Verb) (agent.Route, bool) {
	return v.route(func(r agent.Route) bool { return slices.Contains(r.Pull, verb) })
}

// keyboard returns the way to the agent's pane, or says why there is none.
func (v *view) keyboard() (tmux.Keyboard, error) {
	switch {
	case v.agent.Controller.Terminal == nil:
		return tmux.Keyboard{}, &Impossible{"reins knows no way into this agent", "give it commands in the config"}
	case v.seen.Doubt != "":
		return tmux.Keyboard{}, v.doubt()
	case v.seen.Process.IsZero():
		return tmux.Keyboard{}, &Impossible{"its process is not known", "name its tmux pane with --pane"}
	case v.seen.Job != "":
		return tmux.Keyboard{}, &Impossible{"it runs in the background, with no terminal", "use the agent's own command to attach to job " + v.seen.Job}
	case v.seen.noPane != nil:
		return tmux.Keyboard{}, &Impossible{v.seen.noPane.Error(), "start it inside tmux, or move it there with `reins resume`"}
	}
	const longestLoad = 2 * time.Minute // later, a blank screen is one that the operator has cleared
	return tmux.Keyboard{Pane: v.seen.pane, Process: v.seen.Process, Profile: v.agent.Controller.Terminal,
		Loading: v.session.Prompts > 0 && time.Since(v.seen.Process.StartedAt()) < longestLoad}, nil
}

func (v *view) doubt() error { return &Impossible{v.seen.Doubt, "name its tmux pane with --pane"} }

func (v *view) notRunning() error {
	return &Impossible{fmt.Sprintf("the session has %s (%s)", v.status.State, v.status.Why), "bring it back with `reins resume`"}
}

// noChannel adds to the keyboard's refusal why the other channels are closed.
func (v *view) noChannel(err error) error {
	if refusal, ok := errors.AsType[*Impossible](err); ok && len(v.closed) > 0 {
		return &Impossible{strings.Join(append(slices.Clone(v.closed), refusal.Why), "; and "), refusal.Remedy}
	}
	return err
}

// noFallback adds to the keyboard's refusal what would do in its place.
func (v *view) noFallback(err error) error {
	if refusal, ok := errors.AsType[*Impossible](err); ok && v.fallback != "" {
		return &Impossible{refusal.Why, v.fallback + "; or " + refusal.Remedy}
	}
	return err
}

// steerRoute chooses the channel for a steer. Its Steer is nil while the steer must wait, for this reason.
func (v *view) steerRoute(ctx context.Context, timing Timing) (_ agent.Route, why string, _ error) {
	if v.ended() && !v.seen.running() && len(v.routes) == 0 {
		return agent.Route{}, "", v.notRunning()
	}
	keyboard, noKeyboard := v.keyboard()
	if _, some := v.route(func(r agent.Route) bool { return r.Steer != nil }); !some && noKeyboard != nil {
		return agent.Route{}, "", v.noChannel(noKeyboard)
	}
	if timing != NextStep && v.seen.busy() {
		return agent.Route{}, "it waits for the turn to end", nil
	}
	usable := func(r agent.Route) bool {
		return r.Steer != nil && (r.States == nil || slices.Contains(r.States, v.status.State))
	}
	if route, ok := v.route(func(r agent.Route) bool { return r.AsUser && usable(r) }); ok {
		return route, "the agent's own channel speaks as the user", nil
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
			return agent.Route{Channel: ChannelTmux, AsUser: true, Steer: steer}, "the agent is idle, so the text is typed as the user's", nil
		}
		obstacle = err.Error()
	}
	if route, ok := v.route(usable); ok {
		return route, obstacle + ", so a side channel carries it; the model may be told that it is not from its user", nil
	}
	return agent.Route{}, strings.Join(append([]string{"it waits, because " + obstacle}, v.closed...), "; "), nil
}

func (v *view) interruptRoute() (agent.Route, error) {
	switch {
	case v.ended():
		return agent.Route{}, v.notRunning()
	case v.resting(): // Escape would open a dialog, or cancel the wait for a limit to lift
		return agent.Route{}, &Impossible{Why: fmt.Sprintf("the agent is %s, so there is no turn to interrupt", v.status.State)}
	}
	if route, ok := v.route(func(r agent.Route) bool { return r.Interrupt != nil }); ok {
		return route, nil
	}
	keyboard, err := v.keyboard()
	switch {
	case err != nil:
		return agent.Route{}, v.noFallback(err)
	case !v.seen.busy() || len(keyboard.Profile.Interrupt) == 0:
		return agent.Route{}, &Impossible{"reins cannot tell which key would interrupt it now", "use the agent's own terminal"}
	}
	return agent.Route{Channel: ChannelTmux, Interrupt: func(ctx context.Context) error {
		return keyboard.Press(ctx, keyboard.Profile.Interrupt)
	}}, nil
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

// stoppable returns an error unless the session has exactly one process of its own.
func (v *view) stoppable() error {
	switch _, revivable := v.route(canStop); {
	case revivable && v.seen.Doubt == "":
		return nil
	case v.ended():
		return v.notRunning()
	case v.seen.Doubt != "":
		return v.doubt()
	case v.seen.Process.IsZero():
		return &Impossible{"no process is known to belong to this session alone", "name its tmux pane with --pane"}
	}
	return nil
}
