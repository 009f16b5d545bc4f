package checkpoint

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"reins/internal/archivetest"
)

func TestUndoKeepsWhatAnotherSessionMayHaveMade(t *testing.T) {
	const start = "mkdir x y; echo 1 >y/old; echo 'echo 1 >$1.out' >gen; " + committed
	for name, c := range map[string]struct {
		// during is a turn of one session at the root, while the other works in y.
		during func(own, other *lab)
		kept   []string
	}{
		"its new and its deleted files": {func(own, other *lab) {
			own.call("Bash", `{"command":"echo 2 >x/own"}`, func() { other.run("echo 1 >new; rm old"); own.sh("echo 2 >x/own") })
		}, []string{"y/new", "y/old"}},
		"while its command still runs": {func(own, other *lab) {
			other.record("assistant", `[{"type":"tool_use","id":"open","name":"Bash","input":{"command":"make"}}]`, "tool_use")
			own.call("Bash", `{"command":"echo 21 >>a"}`, func() { own.sh("echo 21 >>a; echo 1 >y/made") })
		}, []string{"y/made"}},
		"a file that both changed": {func(own, other *lab) {
			other.edit("../b", "100", "theirs")
			own.run("echo 131 >>b; echo 21 >>a")
		}, []string{"b"}},
		"a file that neither names": {func(own, other *lab) {
			other.run("true")
			own.run("sh gen x/g; echo 21 >>a")
		}, []string{"x/g.out"}},
		"a move that cannot go back": {func(own, other *lab) {
			other.run("true")
			own.run("mv y/o* moved; echo 21 >>a")
		}, []string{"moved", "y/old"}},
		"not a logged edit that it only read": {func(own, other *lab) {
			other.run("cat ../a")
			own.edit("a", "20", "twenty")
		}, nil},
		"not what its edits cannot have reached": {func(own, other *lab) {
			other.edit("old", "1", "2")
			own.run("sh gen x/g")
		}, []string{"y/old"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, start)
			other := l.neighbour("y")
			l.turn(func() { other.prompt(); c.during(l, other) })
			diff, err := l.Diff(t.Context(), l.session(), 0)
			l.must(err)
			if said := strings.Contains(strings.Join(diff.Notes, ""), "another session (22222222)"); said != (c.kept != nil) {
				t.Errorf("the notes are %q", diff.Notes)
			}
			archivetest.WantSame(t, slices.Sorted(maps.Keys(l.undo(0).Kept)), c.kept)
			l.wantOutput("tail -1 a; ls -d y", "20\ny\n")
		})
	}
}

func TestSessionsThatWorkedElsewhereOrEarlierCastNoDoubt(t *testing.T) {
	l := newLab(t, committed+"echo 'echo 1 >made' >gen; git worktree add -q secret")
	earlier, elsewhere := l.neighbour("."), l.neighbour("secret")
	elsewhere.key.ID = "33333333-3333-4333-8333-333333333333"
	earlier.unwatchedTurn("true")
	l.turn(func() { elsewhere.unwatchedTurn("true"); l.run("sh gen") })
	if undo := l.undo(0); len(undo.Kept) > 0 {
		t.Errorf("kept %q", undo.Kept)
	}
}

func TestUndoKeepsWhatChangedWhileNoToolRan(t *testing.T) {
	l := newLab(t, committed)
	l.turn(func() {
		l.sh("echo mine >before")
		time.Sleep(logLead + 2*clockTick)
		l.call("Bash", `{"command":"echo 21 >>a"}`, func() { l.sh("echo 21 >>a; echo mine >during") })
		l.call("Read", `{"file_path":"a"}`, func() { l.sh("echo mine >reading") })
		l.call("Edit", `{"file_path":"`+l.dir+`/b","old_string":"100","new_string":"x"}`, func() { l.sh("echo mine >asked; sed -i.o s/100/x/ b; rm b.o") })
		l.sh("echo formatted by a hook >>b; echo mine >after")
	})
	undo := l.undo(0)
	archivetest.WantSame(t, slices.Sorted(maps.Keys(undo.Kept)), []string{"after", "asked", "before", "reading"})
	archivetest.WantSame(t, undo.Notes, []string{"the log does not name these, which changed while a tool ran; an edit of yours at that time goes too: during"})
	l.wantOutput("ls; tail -qn1 a b", "a\nafter\nasked\nb\nbefore\nreading\n20\n130\n")
}

func TestACallThatIsLoggedAfterItRanKeepsItsWork(t *testing.T) {
	l := newLab(t, committed)
	l.turn(func() {
		l.sh("echo 1 >made")
		time.Sleep(logLead + 2*clockTick)
		now := time.Now()
		l.recordAt(now, "assistant", `[{"type":"tool_use","id":"late","name":"Bash","input":{"command":"make"}}]`, "tool_use")
		l.recordAt(now, "user", `[{"type":"tool_result","tool_use_id":"late","content":"ok"}]`, "")
	})
	l.wantDiff(0, "", "added made +1 -0")
}
