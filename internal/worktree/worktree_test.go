package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// repository runs a script in a new repository, and returns that with a way to run more.
func newRepository(t *testing.T, script string) (Tree, func(string) string) {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	sh := func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", "mkdir -p project; cd project\n"+script)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	sh("git config --global user.name a; git config --global user.email a@example.com; git init -q .\n" + script)
	return Tree(filepath.Join(home, "project")), sh
}

func checkpoint(t *testing.T, tree Tree, ref string) error {
	captured, err := tree.Capture(t.Context())
	if err != nil {
		return err
	}
	commit, err := tree.Commit(t.Context(), captured.Files, "message")
	if err != nil {
		return err
	}
	return tree.SetRef(t.Context(), ref, commit)
}

func TestCheckpointLeavesBranchIndexAndFilesAlone(t *testing.T) {
	tree, sh := newRepository(t, `echo 1 >kept; echo 1 >gone; echo secret >.gitignore; git add -A; git commit -qm start
		echo 2 >kept; git add kept; echo 3 >kept; rm gone; echo s >secret; ln -s kept link; echo x >run; chmod +x run
		echo odd >'"a\
é '; git init -q inner; git -C inner commit -q --allow-empty -m inner`)
	const state = "git rev-parse --symbolic-full-name HEAD; git rev-parse HEAD; cksum .git/index; ls -A; cat kept"
	before := sh(state)
	if err := checkpoint(t, tree, "refs/reins/1"); err != nil {
		t.Fatal(err)
	}
	if after := sh(state); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	if got, want := sh("git rev-parse refs/reins/1^{tree} refs/reins/1^"), sh("git add -A 2>/dev/null; git write-tree; git rev-parse HEAD"); got != want {
		t.Errorf("the checkpoint is not what git would commit:\n%s", sh("git ls-tree refs/reins/1; git ls-files -s"))
	}
}

func TestCheckpointBeforeTheFirstCommit(t *testing.T) {
	tree, sh := newRepository(t, "rm ../.gitconfig; echo new >file")
	if err := checkpoint(t, tree, "refs/reins/0"); err != nil {
		t.Fatal(err)
	}
	if got := sh("git show refs/reins/0:file"); got != "new\n" {
		t.Errorf("got %q", got)
	}
}

func TestRunsNothingThatTheRepositoryNames(t *testing.T) {
	tree, sh := newRepository(t, `mkdir sub; echo 1 >sub/file; echo '* filter=f diff=f' >.gitattributes; git add -A; git commit -qm start; echo 2 >sub/file
		printf '#!/bin/sh\necho "$0 $*" >>%s/ran\n' "$HOME" >../trap; chmod +x ../trap; mkdir -p .git/hooks
		for hook in reference-transaction post-index-change pre-commit post-commit; do cp ../trap .git/hooks/$hook; done
		for key in core.fsmonitor core.pager filter.f.clean filter.f.smudge diff.f.textconv gpg.program; do git config $key "$HOME/trap"; done
		git config commit.gpgSign true`)
	t.Setenv("GIT_DIR", "/nowhere")
	if got := Of(t.Context(), tree.Path("sub")); got != tree {
		t.Errorf("the tree of a subfolder is %s", got)
	}
	if _, err := tree.Fingerprint(t.Context(), func(string) bool { return false }); err != nil {
		t.Fatal(err)
	}
	if err := checkpoint(t, tree, "refs/reins/1"); err != nil {
		t.Fatal(err)
	}
	if ran := sh("cat ../ran 2>/dev/null || true"); ran != "" {
		t.Errorf("these ran:\n%s", ran)
	}
	if !strings.Contains(sh("git add -A; cat ../ran"), "post-index-change") {
		t.Error("the traps do not work")
	}
}

func TestFiles(t *testing.T) {
	tree, sh := newRepository(t, `echo out >.gitignore; mkdir out node_modules; touch a out/b node_modules/c; git init -q inner; touch inner/d`)
	check := func(tree Tree, want ...string) {
		t.Helper()
		if got, err := tree.Files(t.Context()); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	check(tree, ".gitignore", "a", "inner/d")
	check(Of(t.Context(), tree.Path("out")), "b")
	sh("rm -rf .git")
	check(tree, ".gitignore", "a", "inner/d", "out/b")
}
