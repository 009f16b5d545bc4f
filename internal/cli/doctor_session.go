package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"reins/actions"
	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/tmux"
	"reins/internal/wire"
)

// sessionCheckup is what `reins doctor SESSION` found. Its JSON is one line.
type sessionCheckup struct {
	Session string      `json:"session"`
	Agent   event.Agent `json:"agent"`
	State   event.State `json:"state"`
	Since   *time.Time  `json:"since"`
	Why     string      `json:"why"`
	PID     *int        `json:"pid"`
	Pane    *tmux.Pane  `json:"pane"`
	Request *agent.Ask  `json:"request"`
	Actions []ability   `json:"actions"`
	// Worker says that a reins is running that would deliver a queued action.
	Worker bool `json:"worker"`
	// owner is the other machine that has the session, and whose reins that would be.
	owner event.Host
}

type ability struct {
	Action   event.Verb     `json:"action"`
	Possible bool           `json:"possible"`
	Channel  *event.Channel `json:"channel"`
	Why      string         `json:"why"`
}

type sessionInspector interface {
	Observe(context.Context) (*observe.Snapshot, error)
	Abilities(context.Context, event.SessionKey) ([]actions.Ability, error)
	WorkerRunning() bool
}

func (c *cli) explainSession(ctx context.Context, inspector sessionInspector, session event.Session) error {
	now, err := inspector.Observe(ctx)
	if err != nil {
		return err
	}
	abilities, err := inspector.Abilities(ctx, session.Key)
	if err != nil {
		return err
	}
	status := now.Status(session)
	found := sessionCheckup{Session: session.Key.ID, Agent: session.Key.Agent, State: status.State, Since: wire.OrNull(status.Since.UTC()),
		Why: status.Why, PID: wire.OrNull(status.Process.PID), Pane: wire.OrNull(now.Pane(session.Key)), Request: wire.OrNull(status.Ask),
		Worker: inspector.WorkerRunning(), owner: now.HostOf(session)}
	if found.owner != "" {
		found.Worker = !now.Machine(found.owner).Silent(time.Now())
	}
	for _, can := range abilities {
		if can.Err != nil {
			found.Actions = append(found.Actions, ability{Action: can.Verb, Why: can.Err.Error()})
		} else {
			found.Actions = append(found.Actions, ability{can.Verb, true, wire.OrNull(can.Plan.Channel), can.Plan.Why})
		}
	}
	return printResult(c, found, "%s", found.text())
}

func (found sessionCheckup) text() string {
	var text strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&text, "%-10s %s\n", label, fmt.Sprintf(format, args...))
	}
	line("session", "%s (%s)", found.Session, found.Agent)
	state := string(found.State)
	if found.Since != nil {
		state += " for " + human.Age(time.Since(*found.Since))
	}
	line("state", "%s: %s", state, found.Why)
	if ask := found.Request; ask != nil {
		line("request", "%s %s: %s", ask.Kind, ask.ID, strings.TrimSpace(ask.Tool+" "+ask.Text))
	}
	if found.Pane != nil {
		line("pane", "%s on %s", found.Pane.ID, found.Pane.Server)
	}
	switch {
	case found.owner != "" && found.Worker:
		line("queue", "the reins on %s delivers queued actions", found.owner)
	case found.owner != "":
		line("queue", "queued actions wait until `reins` or `reins watch` on %s is heard again", found.owner)
	case found.Worker:
		line("queue", "a running reins delivers queued actions")
	default:
		line("queue", "nothing is running to deliver queued actions; `reins` and `reins watch` do")
	}
	text.WriteString("\n")
	for _, can := range found.Actions {
		switch {
		case !can.Possible:
			line(string(can.Action), "no: %s", can.Why)
		case can.Channel != nil:
			line(string(can.Action), "by %s: %s", *can.Channel, can.Why)
		default:
			line(string(can.Action), "queued: %s", can.Why)
		}
	}
	return text.String()
}
