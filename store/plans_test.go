package store_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
)

// SQLite may take any new index for an old statement. One that then passes over many rows for each
// session makes a first index quadratic, which no result shows.
func TestACommitLooksOnlyAtTheRowsThatItChanges(t *testing.T) {
	t.Parallel()
	m, parent, fork, subagent := New(t), NewLog(1), NewLog(2), NewLog(3)
	subagent.Cwd = ""
	Must(t, m.Sessions.Link(t.Context(), Key(subagent), parent.ID, event.RelationSubagent))
	for range 2 {
		history := slices.Concat(parent.Turn(), parent.Compaction("so far"))
		m.Append(parent, history)
		m.Append(fork, copyInto(fork, parent, history), fork.Turn())
		m.Append(subagent, subagent.Prompt("help"))
		m.CatchUp()
	}
	if got, err := m.Sessions.Get(t.Context(), Key(subagent)); err != nil || got.Cwd != parent.Cwd {
		t.Fatalf("the subagent runs in %q, want %q: %v", got.Cwd, parent.Cwd, err)
	}
	plans, err := m.WritePlans(t.Context())
	Must(t, err)
	wide := regexp.MustCompile(`^SCAN (sessions|streams|chunks|events|model_calls|spending|overlaps|[est])\b|sessions_by_(cwd|update|format)`)
	for statement, steps := range plans {
		if strings.HasSuffix(statement, "GROUP BY cwd") {
			continue // it runs once for a commit that brings a new directory
		}
		if at := slices.IndexFunc(steps, wide.MatchString); at >= 0 {
			t.Errorf("%s\nhas the step %s", statement, steps[at])
		}
	}
}
