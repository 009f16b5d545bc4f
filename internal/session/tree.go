// Package session says which session a name means, and which sessions are its relatives.
//
// A [Resolver] reads the SESSION of a command. A [Tree] walks sessions that are at hand, and
// [Relatives] loads the ones that a walk needs from the archive.
package session

import (
	"slices"

	"reins/internal/event"
)

// Tree is some sessions, joined by their parents. A walk ends where it leaves them. Logs can claim
// anything, so every walk allows for a circle of parents.
type Tree struct {
	sessions map[event.SessionKey]*event.Session
	children map[event.SessionKey][]*event.Session
}

// NewTree keeps each session's children in the order given. Of two with one key, the first counts.
func NewTree(sessions []event.Session) Tree {
	t := Tree{make(map[event.SessionKey]*event.Session, len(sessions)), map[event.SessionKey][]*event.Session{}}
	sessions = slices.Clone(sessions)
	for i := range sessions {
		s := &sessions[i]
		if t.sessions[s.Key] != nil {
			continue
		}
		t.sessions[s.Key] = s
		if s.Parent != "" {
			t.children[s.ParentKey()] = append(t.children[s.ParentKey()], s)
		}
	}
	return t
}

// Get returns a session, if it is in the tree.
func (t Tree) Get(key event.SessionKey) (_ event.Session, found bool) {
	if s, found := t.sessions[key]; found {
		return *s, true
	}
	return event.Session{}, false
}

// Root returns a session's first ancestor.
func (t Tree) Root(s event.Session) event.Session {
	return ancestors(s, anyRelation, t.Get)[0]
}

// Circular reports whether a session's ancestors run in a circle.
func (t Tree) Circular(s event.Session) bool {
	_, found := t.Get(t.Root(s).ParentKey())
	return found
}

// Lineage returns a session's first ancestor and all that descends from that. Each session is
// followed by its own descendants, and siblings are sorted by order.
func (t Tree) Lineage(s event.Session, order func(a, b event.Session) int) []event.Session {
	root := t.Root(s)
	var all []event.Session
	var add func(event.Session)
	add = func(s event.Session) {
		all = append(all, s)
		for _, child := range slices.SortedFunc(slices.Values(t.below(s, root, anyRelation)), order) {
			add(child)
		}
	}
	add(root)
	return all
}

// WithSubagents returns a session, then its subagents, then theirs.
func (t Tree) WithSubagents(s event.Session) []event.Session {
	all := []event.Session{s}
	for i := 0; i < len(all); i++ {
		all = append(all, t.below(all[i], s, isSubagent)...)
	}
	return all
}

// Successors returns the sessions that took a session's place.
func (t Tree) Successors(s event.Session) []event.Session {
	return t.below(s, s, event.Relation.Succeeds)
}

// below returns a session's children. Each has one parent, so a circle can only close at the walk's root.
func (t Tree) below(s, root event.Session, follow func(event.Relation) bool) []event.Session {
	children := slices.DeleteFunc(slices.Clone(t.children[s.Key]), func(child *event.Session) bool {
		return child.Key == root.Key || !follow(child.Relation)
	})
	copies := slices.Grow([]event.Session(nil), len(children))
	for _, child := range children {
		copies = append(copies, *child)
	}
	return copies
}

// ancestors returns a session last, after those of its ancestors that get finds.
func ancestors(s event.Session, follow func(event.Relation) bool, get func(event.SessionKey) (event.Session, bool)) []event.Session {
	line := []event.Session{s}
	for s.Parent != "" && follow(s.Relation) && !holds(line, s.ParentKey()) {
		parent, found := get(s.ParentKey())
		if !found {
			break
		}
		line, s = append(line, parent), parent
	}
	slices.Reverse(line)
	return line
}

func holds(sessions []event.Session, key event.SessionKey) bool {
	return slices.ContainsFunc(sessions, func(s event.Session) bool { return s.Key == key })
}

func anyRelation(event.Relation) bool { return true }

func isSubagent(r event.Relation) bool { return r == event.RelationSubagent }
