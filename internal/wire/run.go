package wire

import (
	"time"

	"reins/actions/loop"
	"reins/actions/loop/features"
	"reins/actions/loop/ratchet"
	"reins/internal/event"
	"reins/internal/price"
)

// Run is a line of `reins runs`, and the result of `reins run`.
type Run struct {
	ID     int64      `json:"id"`
	State  loop.State `json:"state"`
	Reason string     `json:"reason"`
	Cwd    string     `json:"cwd"`
	Done   string     `json:"done"`
	// One of Agent and AgentCommand is set.
	Agent         event.Agent     `json:"agent,omitempty"`
	AgentCommand  string          `json:"agent_command,omitempty"`
	Iterations    int             `json:"iterations"`
	MaxIterations int             `json:"max_iterations"`
	Features      *features.Count `json:"features"`
	CostUSD       *float64        `json:"cost_usd"`
	BudgetUSD     float64         `json:"budget_usd"`
	Checks        []RunCheck      `json:"checks"`
	Flags         []ratchet.Flag  `json:"flags"`
	Pins          []RunPin        `json:"pins"`
	Sessions      []string        `json:"sessions"`
	StartedAt     time.Time       `json:"started_at"`
	UpdatedAt     time.Time       `json:"updated_at"`
}

// RunCheck is the check after one iteration.
type RunCheck struct {
	Iteration int  `json:"iteration"`
	Passed    bool `json:"passed"`
	Exit      int  `json:"exit"`
	TimedOut  bool `json:"timed_out"`
}

// RunPin is a pinned steer.
type RunPin struct {
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

// NewRun converts a run.
func NewRun(r loop.Run, spend price.Cost) Run {
	run := Run{ID: r.ID, State: r.Standing(), Reason: r.Reason, Cwd: r.Spec.Dir, Done: r.Spec.Done, Agent: r.Spec.Agent,
		AgentCommand: r.Spec.Command, Iterations: r.Iteration(), MaxIterations: r.Spec.MaxIterations, BudgetUSD: r.Spec.Budget,
		Checks: []RunCheck{}, Flags: append([]ratchet.Flag{}, r.Flags()...), Pins: []RunPin{}, Sessions: []string{},
		StartedAt: r.StartedAt.UTC().Truncate(time.Millisecond), UpdatedAt: r.UpdatedAt.UTC().Truncate(time.Millisecond)}
	if r.Spec.Command == "" {
		run.CostUSD = spend.JSON()
	}
	if r.Features.Total > 0 {
		run.Features = &r.Features
	}
	for _, check := range r.Checks() {
		run.Checks = append(run.Checks, RunCheck{check.Iteration, check.Passed(), check.Exit, check.TimedOut})
	}
	for _, pin := range r.Pins {
		run.Pins = append(run.Pins, RunPin(pin))
	}
	for _, key := range r.Sessions() {
		run.Sessions = append(run.Sessions, key.ID)
	}
	return run
}
