package demo

import (
	"context"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
)

// channel is how actions reach the actors.
const channel event.Channel = "demo"

// What the stage is asked besides actions.
const (
	verbList event.Verb = "list"
	// verbWork is one iteration of a run, and is answered when that ends.
	verbWork event.Verb = "work"
)

// request is something for the stage to do.
type request struct {
	Verb                    event.Verb
	Session, Dir, Text, Ask string
	Answer                  agent.Answer
}

// presence is an actor as a finder sees it.
type presence struct {
	Session, Cwd string
	State        event.State
	Since        time.Time
	Ask          agent.Ask
}

// link carries requests to the stage. It is the actors' agent.Finder, agent.Router and actions.Starter.
type link func(context.Context, request) ([]presence, error)

func (l link) send(ctx context.Context, r request) error {
	_, err := l(ctx, r)
	return err
}

// Find implements agent.Finder.
func (l link) Find(ctx context.Context, _ agent.Logs) ([]agent.Instance, error) {
	present, err := l(ctx, request{Verb: verbList})
	instances := make([]agent.Instance, len(present))
	for i, p := range present {
		instances[i] = agent.Instance{Session: p.Session, Cwd: p.Cwd, State: p.State, Since: p.Since, Ask: p.Ask, Why: "the demo's script says so"}
	}
	return instances, err
}

// Routes implements agent.Router. It gives no receipts: as with a real agent, the log is the proof.
func (l link) Routes(_ context.Context, target agent.Target) []agent.Route {
	id := target.Instance.Session
	if id == "" {
		return nil
	}
	route := agent.Route{Channel: channel, AsUser: true, Resets: true, Restart: func(ctx context.Context, prompt string) error {
		return l.send(ctx, request{Verb: event.VerbRestart, Session: id, Text: prompt})
	}}
	if !target.Instance.State.Live() {
		return []agent.Route{route}
	}
	route.Steer = func(ctx context.Context, text, _ string) error {
		return l.send(ctx, request{Verb: event.VerbSteer, Session: id, Text: text})
	}
	route.Interrupt = func(ctx context.Context) error { return l.send(ctx, request{Verb: event.VerbInterrupt, Session: id}) }
	route.Stop = func(ctx context.Context) error { return l.send(ctx, request{Verb: event.VerbStop, Session: id}) }
	route.Carries = agent.AnswerParts{Always: true, Choices: true}
	route.Answer = func(ctx context.Context, answer agent.Answer) error {
		return l.send(ctx, request{Verb: event.VerbAnswer, Session: id, Ask: target.Instance.Ask.ID, Answer: answer})
	}
	return []agent.Route{route}
}

// Capabilities implements agent.Advertiser.
func (link) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: channel, Actions: []event.Verb{event.VerbSteer, event.VerbInterrupt, event.VerbApprove,
		event.VerbDeny, event.VerbAnswer, event.VerbReset, event.VerbRestart, event.VerbStop}}}
}

// Start implements actions.Starter.
func (l link) Start(ctx context.Context, dir, prompt string) error {
	return l.send(ctx, request{Verb: event.VerbStart, Dir: dir, Text: prompt})
}
