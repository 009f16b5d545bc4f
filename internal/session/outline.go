package session

import (
	"slices"

	"reins/internal/event"
	"reins/store"
)

// These walks are for all sessions of an archive at once, where a Tree would take too long to make.

// FamilyRoot returns the first session that s succeeded or works for, however indirectly.
func FamilyRoot(s *store.Outline) *store.Outline {
	return climb(s, func(r event.Relation) bool { return r.Succeeds() || isSubagent(r) })
}

// Employer returns the session that a subagent works for, however indirectly. Any other is its own.
func Employer(s *store.Outline) *store.Outline { return climb(s, isSubagent) }

func climb(s *store.Outline, follow func(event.Relation) bool) *store.Outline {
	var passed []*store.Outline
	for s.Parent != nil && follow(s.Relation) && !slices.Contains(passed, s.Parent) {
		passed, s = append(passed, s), s.Parent
	}
	return s
}
