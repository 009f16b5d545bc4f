package checkpoint

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestUndoKeepsTheOperatorsEditsAndCommits(t *testing.T) {
	l := newLab(t, committed+"echo key >secret; chmod 600 a")
	l.shellTurn("echo 21 >>a; echo 131 >>b; mkdir -p d/e; echo 1 >d/e/new; git commit -qam work")
	l.sh("sed -i.o s/^1$/mine/ a; sed -i.o s/^131$/mine/ b; rm a.o b.o; echo mine >notes")
	state, edited := l.sh(repositoryState), l.files()
	want := []string{"keep     b, because it has been changed since, and that would be lost", "put back a", "remove   d/e/new"}
	if got := l.undo(0).Lines(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	l.wantOutput("ls; head -1 a; tail -qn1 a b secret; ls -l a | cut -c1-10", "a\nb\nnotes\nsecret\nmine\n20\nmine\nkey\n-rw-------\n")
	l.wantOutput(repositoryState, state)
	l.wantDiff(0, "", "modified b +1 -0")
	if undo := l.undo(0); undo.What != "the last undo" || !maps.Equal(l.files(), edited) {
		t.Errorf("the second undo took back %s, and left %q", undo.What, l.files())
	}
}

func TestUndoTellsALoggedEditFromALaterOneWithoutACheckpoint(t *testing.T) {
	l := newLab(t, committed+"mkdir d; echo 20 >d/a")
	l.launch()
	l.prompt()
	l.call("Edit", `{"file_path":"`+l.dir+`/a","old_string":"20","new_string":"twenty"}`, func() { l.sh("sed -i.o s/20/twenty/ a; rm a.o") })
	l.call("Edit", `{"file_path":"`+l.dir+`/d/a","old_string":"20","new_string":"other"}`, func() { l.sh("echo other >d/a") })
	l.reply()
	l.sh("sed -i.o s/^1$/mine/ a; rm a.o")
	l.wantDiff(0, "", "modified a +1 -1", "modified d/a +1 -1")
	l.undo(0)
	l.wantOutput("head -1 a; tail -qn1 a d/a", "mine\n20\n20\n")
}

func TestUndoNeverRemovesAFileThatWasIgnored(t *testing.T) {
	l := newLab(t, committed+"echo key >secret; echo 1 >log")
	l.shellTurn("echo log >.gitignore; echo more >>secret")
	l.wantDiff(0, "may be in secret", "modified .gitignore +1 -1", "added secret +2 -0")
	l.undo(0)
	l.wantOutput("cat .gitignore secret log", "secret\nkey\nmore\n1\n")
}

func TestUndoWritesNothingThroughALinkOrIntoAnotherRepository(t *testing.T) {
	l := newLab(t, "mkdir d e; echo 1 >d/f; echo 1 >e/f; echo 1 >file; "+committed)
	l.shellTurn("rm -r d e file; mkdir file; echo key >file/secret; echo 21 >>a; git init -q inner; git -C inner commit -q --allow-empty -m i")
	l.sh("mkdir $HOME/elsewhere; ln -s $HOME/elsewhere d; git init -q e")
	want := map[string]string{"d/f": "d is in its way", "e/f": "e is a repository of its own", "file": "file/secret is in its way", "inner": "it is a repository of its own"}
	if got := l.undo(0).Kept; !maps.Equal(got, want) {
		t.Errorf("kept %q", got)
	}
	l.wantOutput("ls $HOME/elsewhere; ls e; cat file/secret; tail -1 a", "key\n20\n")
}

func TestUndoGivesFilesAndFoldersTheirPermissionsBack(t *testing.T) {
	const list = "find . -name .git -prune -o -exec ls -ld {} + | awk '{print substr($1, 1, 10), $NF}' | sort"
	for name, c := range map[string]struct{ before, turn string }{
		"a private folder":      {"mkdir -m 700 sec sec/in; echo 1 >sec/k; echo 1 >sec/in/open; chmod 600 sec/k", "rm -r sec"},
		"a private script":      {"echo 1 >run; chmod 700 run; echo 1 >shared; chmod 664 shared", "rm run; ln -sf a shared"},
		"a move in a folder":    {"mkdir -m 750 d; echo 1 >d/f; chmod 640 d/f", "mv d/f d/g"},
		"folders that are bare": {"mkdir -p uploads/tmp cache", "mkdir uploads/tmp/new; echo 1 >uploads/tmp/new/f; echo 1 >cache/f"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, committed+c.before)
			before := l.sh(list)
			l.shellTurn(c.turn)
			after := l.sh(list)
			for _, want := range []string{before, after, before} {
				l.undo(0)
				l.wantOutput(list, want)
			}
		})
	}
}

func TestUndoSaysWhatStaysStaged(t *testing.T) {
	l := newLab(t, committed+"echo mine >>b; git add b")
	l.shellTurn("git mv a moved; echo bad >c; git add -A; echo 1 >>b; echo 1 >loose")
	undo := l.undo(0)
	if len(undo.Notes) != 1 || !strings.HasSuffix(undo.Notes[0], ": a, c, moved") || !strings.Contains(undo.Notice(), "before any commit: a, c, moved.") {
		t.Errorf("the notes are %q, and the notice is %q", undo.Notes, undo.Notice())
	}
}

func TestUndoDoesOnlyWhatWasShown(t *testing.T) {
	l := newLab(t, committed)
	l.shellTurn("echo 21 >>a; echo 131 >>b")
	shown, prepared := l.prepare(0)
	l.sh("echo mine >>b")
	if _, err := l.PrepareUndo(t.Context(), l.session(), 0, shown.Fingerprint()); err == nil {
		t.Error("an undo other than the one shown was prepared")
	}
	if err := prepared.CarryOut(t.Context(), l.session()); err == nil || !strings.Contains(err.Error(), "not put back: b") {
		t.Errorf("got %v", err)
	}
	l.wantOutput("tail -qn1 a b", "20\nmine\n")
}

func TestUndoIsFinishedAfterAKill(t *testing.T) {
	l := newLab(t, committed)
	l.launch()
	want := l.files()
	l.shellTurn("echo 21 >>a; rm b; echo 1 >c")
	_, prepared := l.prepare(0)
	l.sh("git update-ref " + prepared.Ref + " " + prepared.Commit + "; rm c; seq 20 >a; echo half >.reins-undo")
	l.must(prepared.CarryOut(t.Context(), l.session()))
	if got := l.files(); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// scramble makes random edits, deletions, renames, changes of mode and new files, among names that
// begin with a prefix. A name can be a file, a link and a folder by turns.
func (l *lab) scramble(random *rand.Rand, prefix string, steps int) {
	names := []string{"a", "b c", "d", "d/e", "d/f/g", "new\nline", `"quo\te`, "-dash", "é*[x]", "crlf.txt", ":(top)x"}
	pick := func() string { return filepath.Join(l.dir, prefix+names[random.IntN(len(names))]) }
	for range steps {
		path := pick()
		if parent, err := os.Lstat(filepath.Join(l.dir, prefix+"d")); err == nil && !parent.IsDir() && strings.Contains(path, prefix+"d/") {
			l.must(os.Remove(filepath.Join(l.dir, prefix+"d")))
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o755) // a step that cannot be taken is skipped
		old, _ := os.ReadFile(path)
		switch random.IntN(8) {
		case 0:
			_ = os.RemoveAll(path)
		case 1:
			_ = os.Rename(path, pick())
		case 2:
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				l.must(os.Chmod(path, info.Mode()^0o111))
			}
		case 3:
			_ = os.RemoveAll(path)
			_ = os.Symlink("/nowhere/"+fmt.Sprint(random.Int()), path)
		case 4:
			_ = os.WriteFile(path, fmt.Appendf(nil, "\x00\xff%d", random.Int()), 0o644)
		default:
			_ = os.WriteFile(path, fmt.Appendf(old, "%d\r\n%d", random.Int(), random.Int()), 0o644)
		}
	}
}

func TestUndoLosesNoByte(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			l := newLab(t, "echo 'ignored-*' >.gitignore; echo '*.txt text' >.gitattributes")
			l.scramble(random, "", 20)
			l.sh("git add -A 2>/dev/null; git commit -qm start")
			l.scramble(random, "", 5)
			var before []map[string]string
			for turn := range 3 {
				l.scramble(random, "mine-", 3)
				before = append(before, l.files())
				l.turn(func() {
					l.call("Bash", `{"command":"work"}`, func() {
						l.scramble(random, "", 8)
						l.scramble(random, "ignored-", 2)
						l.sh(fmt.Sprint("echo ", turn, " >counter"))
					})
				})
			}
			l.scramble(random, "mine-", 5)
			afterTurns := l.files()
			if seed%2 == 1 { // the operator also edits the agent's files
				l.scramble(random, "", 4)
			}
			last, state, to := l.files(), l.sh(repositoryState), 1+random.IntN(3)

			undo := l.undo(to)
			got := l.files()
			for _, name := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(last)), slices.Collect(maps.Keys(before[to-1]))) {
				want := before[to-1][name]
				switch edited := last[name] != afterTurns[name]; {
				case strings.HasPrefix(name, "mine-"), strings.HasPrefix(name, "ignored-"), undo.Kept[name] != "" && seed%2 == 1:
					want = last[name]
				case edited: // what the operator wrote must be in it, unless they only changed its mode
					_, mine, _ := strings.Cut(last[name], " ")
					_, agents, _ := strings.Cut(afterTurns[name], " ")
					if mine == agents || strings.HasSuffix(got[name], strings.TrimPrefix(mine, agents)) {
						continue
					}
				}
				if got[name] != want {
					t.Errorf("after the undo to turn %d, %q is %q, want %q", to, name, got[name], want)
				}
			}
			l.wantOutput(repositoryState, state)
			l.undo(0)
			if !maps.Equal(l.files(), last) {
				t.Errorf("undoing the undo gave\n%q\nwant\n%q", l.files(), last)
			}
		})
	}
}
