package actions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/outside"
	"reins/internal/tmux"
)

// The channels that are reins's own.
const (
	ChannelTmux       event.Channel = "tmux"
	ChannelTerminal   event.Channel = "terminal"   // the operator's own terminal
	ChannelBackground event.Channel = "background" // under the agent's own daemon, with no terminal
	ChannelSignal     event.Channel = "signal"
)

// view is one session as it is now, with the channels that reach it.
type view struct {
	snapshot *observe.Snapshot
	agent    agent.Agent
	session  event.Session
	status   observe.Status
	seen     observe.Sighting
	record   observe.Record
	routes   []agent.Route
	// closed says why each of the other channels cannot be used.
	closed []string
	// fallback is what would make up for a missing keyboard.
	fallback string
	// boxInUse says that the input box may hold a text that an action has yet to submit.
	boxInUse bool
	// newDir is where a resume is to take it, and left how it stands on the machine that it is taken from.
	newDir string
	left   observe.Status
}

func (s *Service) view(ctx context.Context, key event.SessionKey) (*view, error) {
	snapshot, err := s.Observe(ctx)
	if err != nil {
		return nil, err
	}
	return s.viewIn(ctx, snapshot, key)
}

func (s *Service) viewIn(ctx context.Context, snapshot *observe.Snapshot, key event.SessionKey) (*view, error) {
	session, err := s.session(ctx, key)
	if err != nil {
		return nil, err
	}
	snapshot, err = s.WithRecord(ctx, snapshot, key)
	if err != nil {
		return nil, err
	}
	v := &view{snapshot: snapshot, agent: s.Agent(key.Agent), session: session, status: snapshot.Status(session)}
	if v.elsewhere() { // no process, pane or channel here is its own
		return v, nil
	}
	v.seen, v.record = snapshot.Sighting(key), snapshot.Record(key)
	if errors.Is(v.seen.NoPane, outside.ErrSilent) { // an action can wait longer for its own pane than a look at all can
		v.seen.Pane, v.seen.NoPane = tmux.PaneOf(ctx, v.seen.Process)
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

func (v *view) elsewhere() bool { return v.status.Host != "" }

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

// pulls returns the route by which the agent fetches such actions, unless an earlier route brings them to it.
func (v *view) pulls(verb event.Verb) (agent.Route, bool) {
	first, _ := v.route(func(r agent.Route) bool {
		return slices.Contains(r.Pull, verb) || verb == event.VerbSteer && r.Steer != nil ||
			verb == event.VerbInterrupt && r.Interrupt != nil || verb == event.VerbRestart && r.Restart != nil
	})
	if !slices.Contains(first.Pull, verb) {
		return agent.Route{}, false
	}
	return first, true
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
	case v.seen.NoPane != nil:
		return tmux.Keyboard{}, &Impossible{v.seen.NoPane.Error(), "start it inside tmux, or move it there with `reins resume`"}
	}
	const longestLoad = 2 * time.Minute // later, a blank screen is one that the operator has cleared
	return tmux.Keyboard{Pane: v.seen.Pane, Process: v.seen.Process, Profile: v.agent.Controller.Terminal,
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
