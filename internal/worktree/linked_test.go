package worktree_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reins/internal/worktree"
	"reins/test/need"
)

func inShell(t *testing.T, tree worktree.Tree, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", `commit() { git add -A; git -c user.name=a -c user.email=a@b commit -qm work; }; `+script)
	cmd.Dir, cmd.Env = string(tree), []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func repositoryWith(t *testing.T, script string) worktree.Tree {
	need.Program(t, "git")
	t.Parallel()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	inShell(t, worktree.Tree(dir), "git init -q -b main; "+script)
	return worktree.Tree(dir)
}

const withSecrets = `printf '.env\nconf/\n*.log\nnode_modules\n' >.gitignore; printf '.env\nconf/\nloose\n' >.worktreeinclude; echo a >a; commit
	mkdir conf; echo 1 >.env; chmod 600 .env; ln -s ../.env conf/link; touch x.log loose`

func TestAWorktreeGetsOnlyTheIgnoredFilesThatAreNamed(t *testing.T) {
	tree := repositoryWith(t, withSecrets)
	w, err := tree.AddLinked(t.Context(), "fix/cents")
	if err != nil {
		t.Fatal(err)
	}
	got := inShell(t, w.Root, "LC_ALL=C ls -A; readlink conf/link; ls -l .env | cut -c1-10; git branch --show-current; git -C ../../.. status --short")
	if want := ".env .git .gitignore .worktreeinclude a conf ../.env -rw------- fix/cents ?? loose"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWorktreeThatCannotBeMadeLeavesNothing(t *testing.T) {
	for cause, c := range map[string]struct{ script, name string }{
		"no commit yet":           {":", "new"},
		"branch new already":      {withSecrets + "; git branch new", "new"},
		"worktrees/new already":   {withSecrets + "; mkdir -p .reins/worktrees/new", "new"},
		"as the name of a branch": {withSecrets, "../out"},
		"not a directory":         {withSecrets + "; touch .reins", "new"},
	} {
		t.Run(cause, func(t *testing.T) {
			const state = "git for-each-ref; git worktree list; find . -name .git -prune -o -print | sort"
			tree := repositoryWith(t, c.script)
			before := inShell(t, tree, state)
			if _, err := tree.AddLinked(t.Context(), c.name); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v", err)
			}
			if after := inShell(t, tree, state); after != before {
				t.Errorf("before: %s\nafter: %s", before, after)
			}
		})
	}
}

func TestRemovingAWorktreeLosesNothingUnasked(t *testing.T) {
	const addSubmodule = `git -c protocol.file.allow=always submodule add -q "$PWD/../../.." lib; `
	const merge = "commit; git -C ../../.. merge -q new"
	for _, c := range []struct{ work, unsaved, branches string }{
		{"mkdir node_modules; touch node_modules/x", "", "main"},
		{"echo b >a; commit; git -C ../../.. merge -q new", "", "main"},
		{"echo b >a; touch new", "2 uncommitted files (a, new)", "main"},
		{"echo 2 >.env; touch y.log", "2 ignored files (.env, y.log)", "main"},
		{"echo b >a; commit", "1 unmerged commit", "main new"},
		{"git checkout -q --detach; echo b >a; commit", "1 unmerged commit", "main new"},
		{"git update-index --skip-worktree a; echo b >a", "1 uncommitted file (a)", "main"},
		{"git update-index --assume-unchanged a; echo b >a", "1 uncommitted file (a)", "main"},
		{"git update-index --skip-worktree a .gitignore; rm a", "", "main"},
		{addSubmodule + merge, "", "main"},
		{addSubmodule + "(cd lib; echo b >a; commit); " + merge, "1 unpushed submodule (lib)", "main"},
		{addSubmodule + "touch lib/y.log; " + merge, "1 ignored file (lib/y.log)", "main"},
		{`echo b >a; commit; rm -r "$PWD"`, "1 unmerged commit", "main new"},
	} {
		t.Run(c.work, func(t *testing.T) {
			tree := repositoryWith(t, withSecrets)
			made, err := tree.AddLinked(t.Context(), "new")
			if err != nil {
				t.Fatal(err)
			}
			inShell(t, made.Root, c.work)
			all, err := tree.AllLinked(t.Context())
			if err != nil || len(all) != 1 {
				t.Fatal(all, err)
			}
			unsaved, err := all[0].Unsaved(t.Context())
			if err != nil || unsaved.String() != c.unsaved {
				t.Fatalf("unsaved: got %q (%v), want %q", unsaved, err, c.unsaved)
			}
			if c.unsaved != "" {
				if _, err := all[0].Remove(t.Context(), worktree.Unsaved{}); err == nil {
					t.Fatal("it was removed unasked")
				}
			}
			if _, err := all[0].Remove(t.Context(), unsaved); err != nil {
				t.Fatal(err)
			}
			if got := inShell(t, tree, "test ! -e .reins/worktrees/new; git branch --format='%(refname:short)'"); got != c.branches {
				t.Errorf("branches: got %q, want %q", got, c.branches)
			}
		})
	}
}

func TestAWorktreeFromADetachedHeadIsTakenBackUnasked(t *testing.T) {
	tree := repositoryWith(t, "echo a >a; commit; git checkout -q --detach; echo b >a; commit")
	made, err := tree.AddLinked(t.Context(), "new")
	if err != nil {
		t.Fatal(err)
	}
	if kept, err := made.Remove(t.Context(), worktree.Unsaved{}); kept || err != nil {
		t.Errorf("its branch is kept: %v, %v", kept, err)
	}
}

func TestAWorktreeThatLostItsGitFileIsNotTakenForClean(t *testing.T) {
	tree := repositoryWith(t, "echo a >a; commit")
	made, err := tree.AddLinked(t.Context(), "new")
	if err != nil {
		t.Fatal(err)
	}
	inShell(t, made.Root, "rm .git; echo b >a")
	if _, err := made.Remove(t.Context(), worktree.Unsaved{}); err == nil || !strings.Contains(err.Error(), "git worktree repair") {
		t.Errorf("got %v", err)
	}
	inShell(t, tree, "git worktree repair || true")
	if unsaved, err := made.Unsaved(t.Context()); err != nil || len(unsaved.Files) != 1 {
		t.Errorf("after the repair: %v, %v", unsaved, err)
	}
}
