package catalog

import (
	"fmt"
	"time"

	"reins/internal/event"
)

// Counts is how many top-level sessions need the operator, work and are idle.
type Counts struct {
	NeedYou int `json:"need_you"`
	Working int `json:"working"`
	Idle    int `json:"idle"`
}

// Counts counts the active sessions.
func (c *Catalog) Counts(now time.Time) (counts Counts) {
	for _, s := range c.Active {
		switch {
		case s.NeedsOperator(now):
			counts.NeedYou++
		case s.Status.State == event.StateWorking:
			counts.Working++
		case s.Status.State == event.StateIdle:
			counts.Idle++
		}
	}
	return counts
}

// Words gives each count in words, or as nothing if it is zero.
func (c Counts) Words() (needYou, working, idle string) {
	counted := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%d %s", n, what)
	}
	needs := "needs you"
	if c.NeedYou > 1 {
		needs = "need you"
	}
	return counted(c.NeedYou, needs), counted(c.Working, "working"), counted(c.Idle, "idle")
}
