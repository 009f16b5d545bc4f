package catalog

import (
	"cmp"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/session"
)

// Trees arranges the sessions as the list shows them: the latest of a chain on top, and under it its
// subagents and the sessions that it succeeded. It returns the tops, the most urgent first.
func (c *Catalog) Trees(now time.Time) (tops []*Session) {
	for _, s := range c.All {
		s.Children, s.Successor, s.Urgency, s.latest = nil, nil, s.urgency(now), s.UpdatedAt
	}
	tree := c.linked()
	for _, s := range c.All {
		if next := tree.Successors(s.Session); len(next) > 0 && !s.Status.State.Live() {
			s.Successor = c.All[slices.MaxFunc(next, func(a, b event.Session) int { return a.UpdatedAt.Compare(b.UpdatedAt) }).Key]
		}
	}
	for _, s := range c.All {
		if above := c.above(s, tree); above != nil {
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

// linked returns the tree of the successors, and of the subagents of subagents. The others need no
// walk, and copying them all would slow each change of a long list.
func (c *Catalog) linked() session.Tree {
	var sessions []event.Session
	for _, s := range c.All {
		if parent := c.All[s.ParentKey()]; parent != nil && (s.Relation.Succeeds() || !s.TopLevel() && !parent.TopLevel()) {
			sessions = append(sessions, s.Session)
		}
	}
	return session.NewTree(sessions)
}

// above returns the session that s is listed under. Lineage that runs in a circle has none.
func (c *Catalog) above(s *Session, tree session.Tree) *Session {
	if !s.TopLevel() {
		if _, nested := tree.Get(s.Key); nested && tree.Circular(s.Session) {
			return nil
		}
		return c.All[s.ParentKey()]
	}
	latest := s.Successor // all of a chain stands directly under its latest
	for latest != nil && latest != s && latest.Successor != nil {
		latest = latest.Successor
	}
	if latest == s {
		return nil
	}
	return latest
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
	sum.Add(s.Usage())
	for _, child := range s.Children {
		sum = child.TreeUsage(sum)
	}
	return sum
}
