package checkpoint

import (
	"strings"
	"testing"

	"reins/internal/archivetest"
)

const withUnheld = committed + `echo key >secret; mkdir old; echo 1 >old/o; printf 'build/\n__pycache__/\n' >>.git/info/exclude; mkdir -p build/deep
	git init -q lib; mkdir lib/d; echo 1 >lib/d/f; git -C lib add -A; git -C lib commit -qm lib; git init -q fresh; echo 1 >fresh/f`

func TestATurnThatChangedOnlyWhatCheckpointsLackIsNotPassedOver(t *testing.T) {
	for script, changed := range map[string]string{
		"echo 2 >>lib/d/f":                     "lib/",
		"rm -r lib/d":                          "lib/",
		"echo 2 >>fresh/f":                     "fresh/",
		"rm -rf fresh":                         "fresh/",
		"rm secret":                            "secret",
		"echo more >>secret":                   "secret",
		"rm -r build":                          "build/",
		"git init -q app; echo code >app/main": "app/",
		"git -C old init -q":                   "old/",
	} {
		t.Run(script, func(t *testing.T) {
			l := newLab(t, withUnheld)
			l.shellTurn("echo 21 >>a")
			l.shellTurn(script)
			l.wantDiff(1, "", "modified a +1 -0")
			l.wantDiff(2, "lacks the changes to "+changed)
			l.wantRefusal(0, "turn 2 changed only "+changed)
			l.wantRefusal(2, "it changed "+changed)
			if undo := l.undo(1); !strings.HasSuffix(strings.Join(undo.Notes, ""), changed) || !strings.Contains(undo.Notice(), changed) {
				t.Errorf("the notes are %q, and the notice is %q", undo.Notes, undo.Notice())
			}
		})
	}
}

func TestUndoSaysWhichTurnsItPassesOver(t *testing.T) {
	l := newLab(t, withUnheld)
	l.shellTurn("echo 21 >>a")
	l.sh("echo mine >>secret")
	l.shellTurn("echo 1 >build/deep/f; mkdir __pycache__; echo 1 >__pycache__/f; git -C lib status")
	l.wantDiff(2, "a change there would not show")
	archivetest.WantSame(t, l.undo(0).Lines(),
		[]string{"note     this passes over turn 2, where tools ran but changed no file that checkpoints hold", "put back a"})
}

func TestUndoKeepsTheFilesOfARepositoryThatIsOneNoMore(t *testing.T) {
	l := newLab(t, withUnheld)
	l.shellTurn("rm -rf fresh/.git; echo 21 >>a")
	l.undo(0)
	l.wantOutput("cat fresh/f", "1\n")
}

func TestATurnWithSeveralCheckpointsCountsAsOne(t *testing.T) {
	inParts := func(l *lab, scripts ...string) {
		l.turn(func() {
			for _, script := range scripts {
				l.run(script)
				l.must(l.Update(t.Context(), l.session(), false))
			}
		})
	}
	l := newLab(t, withUnheld)
	l.shellTurn("echo 21 >>a")
	inParts(l, "true", "echo bad >>secret", "true")
	l.wantRefusal(0, "turn 2 changed only secret")
	inParts(l, "echo 22 >>a", "true", "true")
	archivetest.WantSame(t, l.undo(0).Lines(), []string{"put back a"})
}
