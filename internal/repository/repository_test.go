package repository_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"reins/internal/event"
	"reins/internal/repository"
	"reins/test/need"
)

func TestOf(t *testing.T) {
	need.Program(t, "git")
	home, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", home)
	script := exec.Command("sh", "-ec", `git init -q; git init -q shop; cd shop; mkdir -p api ../notes
		git -c user.name=a -c user.email=a@b commit -q --allow-empty -m first; git worktree add -q ../beside
		git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../of-bare
		git init -q --separate-git-dir .git/modules module`)
	script.Dir, script.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	shop := home + "/shop"
	for dir, want := range map[string]event.Checkout{
		"shop":                          {Repository: shop},
		"shop/api":                      {Repository: shop},
		"shop/gone":                     {Repository: shop},
		"shop/module":                   {Repository: shop + "/module"},
		"beside/api":                    {Repository: shop, Worktree: home + "/beside"},
		"of-bare":                       {Repository: home + "/bare.git", Worktree: home + "/of-bare"},
		"shop/.reins/worktrees/gone/a":  {Repository: shop, Worktree: shop + "/.reins/worktrees/gone"},
		"moved/.claude/worktrees/their": {Repository: home + "/moved", Worktree: home + "/moved/.claude/worktrees/their"},
		"notes":                         {},
	} {
		if got := repository.Of(filepath.Join(home, dir)); got != want {
			t.Errorf("%s: got %+v, want %+v", dir, got, want)
		}
	}
}
