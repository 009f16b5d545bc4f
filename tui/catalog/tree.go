package catalog

import (
	"cmp"
	"slices"
	"time"

	"reins/internal/event"
)

// Trees arranges the sessions as the list shows them: the latest of a chain on top, and under it its
// subagents and the sessions that it succeeded. It returns the tops, the most urgent first.
func (c *Catalog) Trees(now time.Time) (tops []*Session) {
	for _, s := range c.All {
		s.Children, s.Successor, s.Urgency, s.latest = nil, nil, s.urgency(now), s.UpdatedAt
	}
	for _, s := range c.All {
		if !s.Relation.Succeeds() {
			continue
		}
		if before := c.All[s.ParentKey()]; before != nil && !before.Status.State.Live() &&
			(before.Successor == nil || before.Successor.UpdatedAt.Before(s.UpdatedAt)) {
			before.Successor = s
		}
	}
	for _, s := range c.All {
		if above := c.above(s); above != nil {
			above.Children = append(above.Children, s)
		} else {
			tops = append(tops, s)
		}
	}
	for _, top := range tops {
		for _, child := range top.Children {
			if child.UpdatedAt.After(top.latest) {
				top.latest = child.UpdatedAt
			}
		}
	}
	slices.SortFunc(tops, ByUrgency)
	return tops
}

func (s *Session) urgency(now time.Time) int {
	if s.Status.State == event.StateCrashed && !s.NeedsOperator(now) {
		return 0
	}
	return slices.Index([]event.State{event.StateIdle, event.StateWorking, event.StateLimited, event.StateCrashed, event.StateBlocked}, s.Status.State) + 1
}

// above returns the session that s is listed under. Lineage that runs in a circle has none.
func (c *Catalog) above(s *Session) *Session {
	step := func(s *Session) *Session {
		if !s.TopLevel() {
			return c.All[s.ParentKey()]
		}
		return s.Successor
	}
	top := step(s)
	for hops, next := 0, top; next != nil; hops, next = hops+1, step(next) {
		if hops > len(c.All) {
			return nil
		}
		if s.TopLevel() { // all of a chain stands directly under its latest
			top = next
		}
	}
	return top
}

// ByUrgency keeps running sessions in the order of their start, so that they do not jump about.
func ByUrgency(a, b *Session) int {
	switch {
	case a.Urgency != b.Urgency:
		return b.Urgency - a.Urgency
	case a.Urgency > 0 && !a.StartedAt.Equal(b.StartedAt):
		return b.StartedAt.Compare(a.StartedAt)
	case !a.latest.Equal(b.latest):
		return b.latest.Compare(a.latest)
	}
	return cmp.Or(cmp.Compare(a.Key.ID, b.Key.ID), cmp.Compare(a.Key.Agent, b.Key.Agent))
}

// TreeUsage adds the usage of a session and of all beneath it to sum.
func (s *Session) TreeUsage(sum event.Usage) event.Usage {
	sum.Add(s.Usage)
	for _, child := range s.Children {
		sum = child.TreeUsage(sum)
	}
	return sum
}
