package event

import (
	"cmp"
	"slices"
	"time"
)

// PlanUsage is what an agent's log said, at one moment, of how much of its plan was used.
type PlanUsage struct {
	At     time.Time   `json:"at"`
	Limits []PlanLimit `json:"limits"`
	// Refused says that it comes from a refused call. A later call that went through ends it.
	Refused bool `json:"refused,omitempty"`
}

// PlanLimit is one of a plan's allowances.
type PlanLimit struct {
	// Name is its period, such as "5h" or "7d", and what it is for, if not for everything.
	Name        string    `json:"name"`
	UsedPercent float64   `json:"used_percent"`
	Resets      time.Time `json:"resets"`
}

// AgentPlan is the latest that is known of one agent's plan.
type AgentPlan struct {
	Agent Agent
	PlanUsage
}

// Stale reports whether more may have been used since, as on another machine.
func (u PlanUsage) Stale(now time.Time) bool { return now.Sub(u.At) > 10*time.Minute }

// Current returns the limits that have not been reset since, the fullest first.
func (u PlanUsage) Current(now time.Time) []PlanLimit {
	limits := slices.DeleteFunc(slices.Clone(u.Limits), func(l PlanLimit) bool { return !l.Resets.After(now) })
	slices.SortStableFunc(limits, func(a, b PlanLimit) int {
		return cmp.Or(cmp.Compare(b.UsedPercent, a.UsedPercent), b.Resets.Compare(a.Resets))
	})
	return limits
}
