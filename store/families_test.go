package store_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/loggen"
)

// A store that was just opened has kept no family, so it says what is right.
func TestALargeFamilyFollowsEveryChange(t *testing.T) {
	t.Parallel()
	m, root, stranger, newcomer := New(t), NewLog(1), NewLog(2), NewLog(3)
	link := func(child, parent *loggen.Session, relation event.Relation) {
		Must(t, m.Sessions.Link(t.Context(), Key(child), parent.ID, relation))
	}
	say := func(log *loggen.Session) { m.Append(log, log.Prompt("more"), log.Reply("done")) }
	var children []*loggen.Session
	for i := range 40 {
		children = append(children, NewLog(10+i))
		say(children[i])
		link(children[i], root, event.RelationSubagent)
	}
	for i, step := range []struct {
		change func()
		want   int
	}{
		{func() { say(root) }, 40},
		{func() { say(children[0]); say(stranger) }, 40},
		{func() { link(newcomer, stranger, event.RelationSubagent); say(newcomer) }, 40},
		{func() { link(stranger, children[1], event.RelationSubagent) }, 42},
		{func() { link(children[1], root, event.RelationFork) }, 39},
		{func() { Must(t, m.Privacy.Forget(t.Context(), []event.SessionKey{Key(children[2])})) }, 38},
	} {
		step.change()
		m.CatchUp()
		got, err := m.Sessions.Below(t.Context(), Key(root), event.RelationSubagent)
		Must(t, err)
		want, err := Open(t, m.Home, m.Path()).Sessions.Below(t.Context(), Key(root), event.RelationSubagent)
		if diff := cmp.Diff(want, got); err != nil || diff != "" || len(got) != step.want {
			t.Errorf("step %d gives %d sessions, want %d: %v\n%s", i, len(got), step.want, err, diff)
		}
	}
}
