package checkpoint

import (
	"errors"
	"os"
	"strings"
	"testing"
)

const committed = "seq 20 >a; seq 100 130 >b; echo secret >.gitignore; git add -A; git commit -qm start\n"

// repositoryState is all that a checkpoint must leave alone, and objects what only watching must.
const (
	repositoryState = "git symbolic-ref HEAD; git rev-parse HEAD; cksum .git/index"
	objects         = "find .git -type f | sort"
)

func TestDiffSaysWhatKindOfChangeEachFileHad(t *testing.T) {
	l := newLab(t, committed+"echo x >gone; echo x >run; echo x >swapped; echo mine >untracked")
	before := l.sh(repositoryState)
	l.shellTurn(`echo 21 >>a; mkdir d; mv b 'd/é b'; rm gone; chmod +x run; head -c 99 /dev/zero >zeros; seq 300000 >big
		ln -sf a swapped; echo s >secret; git init -q inner; git -C inner commit -q --allow-empty -m i; echo 'diff --git a b' >zz`)
	diff := l.wantDiff(0, "lacks the changes to inner/, secret", "modified a +1 -0", "added big +0 -0 (huge: over 1.0 MB)", "renamed d/é b +0 -0 (was b)", "deleted gone +0 -1",
		"added inner +1 -0 (a repository of its own)", "modified run +0 -0 (now executable)", "modified swapped +1 -1 (symbolic link)",
		"added zeros +0 -0 (binary)", "added zz +1 -0")
	if want := "@@ -18,3 +18,4 @@\n 18\n 19\n 20\n+21\n"; diff.Files[0].Patch != want {
		t.Errorf("the patch is %q", diff.Files[0].Patch)
	}
	l.wantOutput(repositoryState, before)
}

func TestEditsBetweenTurnsAreNotTheAgents(t *testing.T) {
	l := newLab(t, committed)
	l.shellTurn("sed -i.o s/^1$/one/ a; rm a.o")
	l.sh("sed -i.o s/^10$/mine/ a; rm a.o; echo mine >notes")
	l.shellTurn("echo 21 >>a")
	l.sh("echo later >>b")
	l.wantDiff(1, "", "modified a +1 -1")
	l.wantDiff(2, "", "modified a +1 -0")
	l.wantDiff(0, "", "modified a +2 -1")
	if _, err := l.Diff(t.Context(), l.session(), 3); !errors.Is(err, NoTurn{3, 2}) {
		t.Errorf("turn 3: %v", err)
	}
}

func TestALateCheckpointOfOneTurnDoesNotHideTheNext(t *testing.T) {
	l := newLab(t, committed)
	l.launch()
	l.unwatchedTurn("echo 21 >>a")
	rested := l.session()
	l.unwatchedTurn("echo 131 >>b")
	l.must(l.Update(t.Context(), rested, false)) // the archive has not seen the second turn yet
	l.wantDiff(0, "shown together", "modified a +1 -0", "modified b +1 -0")
}

func TestTurnsThatEndWhileNoReinsRuns(t *testing.T) {
	l := newLab(t, committed)
	l.launch()
	l.sh("echo mine >early")
	l.unwatchedTurn("echo 21 >>a; echo 1 >c")
	l.sh("echo mine >between")
	l.unwatchedTurn("echo 1 >e")
	l.sh("echo mine >>c; echo mine >>b")
	l.wantDiff(0, "left out: b, between, early", "modified a +1 -0", "added c +2 -0", "added e +1 -0")
	l.wantDiff(2, "between turns 1 and 2", "modified a +1 -0", "added c +2 -0", "added e +1 -0")
	l.wantRefusal(2, "the nearest is before turn 1")
	if undo := l.undo(0); undo.What != "turns 1 to 2" || undo.Kept["c"] == "" {
		t.Errorf("got %+v", undo)
	}
	l.wantOutput("ls; tail -qn1 a b c", "a\nb\nbetween\nc\nearly\n20\nmine\nmine\n")
}

func TestACheckpointDuringWhichAToolBeganIsNotUsed(t *testing.T) {
	l := newLab(t, committed)
	l.launch()
	l.prompt()
	behind := l.session()
	l.run("echo 21 >>a")
	l.must(l.Update(t.Context(), behind, true)) // the archive does not have the call yet
	l.reply()
	l.wantDiff(1, "", "modified a +1 -0")
}

func TestWithoutCheckpointsDiffComparesWithTheCommitOfTheStart(t *testing.T) {
	l := newLab(t, `export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z; printf 'crlf text eol=crlf\nlarge filter=f\n' >.gitattributes
		git config filter.f.clean 'sed s/whole/pointer/'; echo whole >large; printf '1\r\n2\r\n' >crlf; cp crlf touched; echo 'touched text eol=crlf' >>.gitattributes
		`+committed)
	l.unwatchedTurn(`echo 21 >>a; GIT_COMMITTER_DATE=2099-01-01T00:00:00Z git commit -qm work a; echo 1 >new; printf '3\r\n' >>touched`)
	l.sh(`git config filter.f.clean "touch $HOME/ran"`)
	before := l.sh(objects)
	if diff := l.wantDiff(0, "other people's changes may be in it", "modified a +1 -0", "added new +1 -0", "modified touched +1 -0"); diff.Source != FromCommit {
		t.Errorf("the source is %s", diff.Source)
	}
	l.wantOutput(objects+"; ls $HOME", before)
	l.wantRefusal(0, "no checkpoints")
}

func TestWithoutCheckpointsACleanTreeHasNoChange(t *testing.T) {
	for name, script := range map[string]string{
		"a submodule that is not initialised": "mkdir lib; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm lib",
		"modes that git ignores":              "git config core.fileMode false; chmod +x a",
		"links that git keeps as files":       "ln -s a link; git add link; git commit -qm link; git config core.symlinks false; rm link; git checkout -q link",
		"an expanded keyword":                 "echo 'id ident' >.gitattributes; echo '$Id$' >id; git add -A; git commit -qm id; rm id; git checkout -q id",
		"a file that git assumes unchanged":   "git update-index --assume-unchanged a; echo local >>a",
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, "export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z; "+committed+script)
			l.wantOutput("git status --porcelain", "")
			l.unwatchedTurn("true")
			l.wantDiff(0, "no checkpoints were taken")
		})
	}
}

func TestDiffSaysWhatTheLinesDoNotShow(t *testing.T) {
	l := newLab(t, `printf '1\r\n2\r\n' >dos; cp dos same; echo 1 >unix; echo 1 >text.lock; printf '1\0' >zero.lock; echo '*.lock -diff' >.gitattributes;`+committed)
	l.shellTurn(`printf '1\n2\n' >dos; printf '3\r\n' >>same; printf '1\r\n' >unix; echo 2 >>text.lock; echo 2 >>zero.lock`)
	l.wantDiff(0, "", "modified dos +2 -2 (line endings are now LF)", "modified same +1 -0", "modified text.lock +1 -0",
		"modified unix +1 -1 (line endings are now CRLF)", "modified zero.lock +0 -0 (binary)")
}

func TestBeforeTheFirstCommit(t *testing.T) {
	l := newLab(t, "echo mine >old")
	l.unwatchedTurn("echo 1 >new")
	l.wantDiff(0, "no commit yet", "added new +1 -0", "added old +1 -0")
	l.shellTurn("echo 2 >>new")
	l.wantDiff(2, "", "modified new +1 -0")
	l.wantRefusal(1, "no checkpoint from before turn 1")
	l.undo(0)
	l.wantOutput("cat new old", "1\nmine\n")
}

func TestWithoutARepositoryDiffShowsTheLog(t *testing.T) {
	l := newLab(t, "rm -rf .git")
	t.Setenv("GIT_CEILING_DIRECTORIES", l.dir+"/..")
	l.prompt()
	l.call("Edit", `{"file_path":"`+l.dir+`/a","old_string":"1","new_string":"2\n3"}`, func() {})
	l.reply()
	l.wantDiff(0, "is not in a git repository, so these are the edits in the log", "modified a +2 -1")
	l.wantRefusal(0, "is not in a git repository")
	l.must(os.Remove(l.dir))
	l.wantDiff(1, "is gone", "modified a +2 -1")
	l.wantRefusal(0, "is gone")
}

func TestOriginFindsTheCallThatMadeAHunk(t *testing.T) {
	l := newLab(t, committed+"echo 'echo 1 >generated' >make.sh")
	l.turn(func() {
		l.edit("a", "1", "one")
		l.edit("a", "20", "twenty")
		l.run("echo 1 >c")
		l.run("sh make.sh")
	})
	diff := l.wantDiff(0, "", "modified a +2 -2", "added c +1 -0", "added generated +1 -0")
	for _, c := range []struct {
		file  int
		lines string
		want  Origin
	}{{0, "-1 +one", Origin{labKey, 2, true}}, {0, "+twenty", Origin{labKey, 4, true}}, {1, "+1", Origin{labKey, 6, true}}, {2, "+1", Origin{labKey, 8, false}}} {
		if got, err := l.Origin(t.Context(), diff, diff.Files[c.file], strings.Fields(c.lines)); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", c.lines, got, err, c.want)
		}
	}
}
