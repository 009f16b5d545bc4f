package store_test

import (
	"slices"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/loggen"
	"reins/store"
)

func TestReadingSomeSessionsAgreesWithListingAll(t *testing.T) {
	t.Parallel()
	m, start := New(t), time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	var logs []*loggen.Session
	for i := range 50 { // more than a page, and many of one time
		log := loggen.NewSession(uint64(i), start.Add(time.Duration(i/20)*time.Hour))
		m.Append(log, log.Prompt("hello"))
		logs = append(logs, log)
	}
	m.CatchUp()
	ctx := t.Context()
	want := func(what string, got []event.Session, keep func(event.Session) bool) {
		t.Helper()
		all, err := m.Sessions.List(ctx, store.SessionFilter{})
		Must(t, err)
		all = slices.DeleteFunc(all, func(s event.Session) bool { return !keep(s) })
		if len(all) == 0 || !slices.EqualFunc(got, all, func(a, b event.Session) bool { return a.Key == b.Key }) {
			t.Errorf("%s: %d sessions, want %d in their order", what, len(got), len(all))
		}
	}
	recent := func(dirs []string) (sessions []event.Session) {
		for s, err := range m.Sessions.Recent(ctx, dirs) {
			Must(t, err)
			sessions = append(sessions, s)
		}
		return sessions
	}
	want("all", recent(nil), func(event.Session) bool { return true })
	dirs, err := m.Sessions.Directories(ctx)
	if Must(t, err); len(dirs) != 12 {
		t.Errorf("the directories are %q", dirs)
	}
	want("in directories", recent(dirs[:10]), func(s event.Session) bool { return slices.Contains(dirs[:10], s.Cwd) })

	changed, revision, err := m.Sessions.Changed(ctx, 0, start.Add(2*time.Hour))
	Must(t, err)
	want("active", changed, func(s event.Session) bool { return !s.UpdatedAt.Before(start.Add(2 * time.Hour)) })
	Must(t, m.Sessions.Link(ctx, Key(logs[1]), logs[0].ID, event.RelationReset))
	Must(t, m.Sessions.Link(ctx, Key(logs[2]), logs[0].ID, event.RelationSubagent))
	changed, _, err = m.Sessions.Changed(ctx, revision, time.Now())
	Must(t, err)
	want("changed", changed, func(s event.Session) bool { return s.Parent != "" })
	family, err := m.Sessions.Families(ctx, []event.SessionKey{Key(logs[2])})
	Must(t, err)
	want("family", family, func(s event.Session) bool { return s.Parent != "" || s.Key == Key(logs[0]) })
}

func TestATitleLeavesOutTheMarkOfAPromptThatReinsSent(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	m.Append(log, log.Prompt("Add tax "+event.Mark("7f3a2c")))
	m.CatchUp()
	if got, err := m.Sessions.Get(t.Context(), Key(log)); err != nil || got.Title != "Add tax" {
		t.Errorf("the title is %q: %v", got.Title, err)
	}
}
