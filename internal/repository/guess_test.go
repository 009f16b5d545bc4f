package repository

import (
	"slices"
	"testing"

	"reins/internal/event"
)

func TestDirectoriesThatAreNotHereArePlacedByTheirLogs(t *testing.T) {
	const remote = "example.com/acme/shop"
	cases := []struct {
		Directory
		want string
	}{
		{Directory{Path: "/home/ann", InGit: true}, ""},
		{Directory{Path: "/home/ann/code"}, ""},
		{Directory{Path: "/home/ann/code/shop", InGit: true, Remote: remote}, ""},
		{Directory{Path: "/home/ann/code/shopping", InGit: true}, ""},
		{Directory{Path: "/home/ann/code/shop/api", InGit: true}, "/home/ann/code/shop"},
		{Directory{Path: "/home/ann/code/shop/api/v2"}, "/home/ann/code/shop"},
		{Directory{Path: "/home/ann/code/shop.worktrees/x/api"}, "/home/ann/code/shop"},
		{Directory{Path: "/home/ann/code/shop/.worktrees/x"}, "/home/ann/code/shop"},
		{Directory{Path: "/home/ann/.codex/worktrees/1f/shop", InGit: true, Remote: remote}, "/home/ann/code/shop"},
		{Directory{Path: "/home/ann/.codex/worktrees/2e/bank", InGit: true}, ""},
		{Directory{Path: "/home/ann/code/shop/vendor", Found: event.Checkout{Repository: "/home/ann/code/shop/vendor"}}, "/home/ann/code/shop/vendor"},
		{Directory{Path: `D:\bank\.claude\worktrees\x\src`}, `D:\bank`},
		{Directory{Path: `D:\mill`, InGit: true}, ""},
		{Directory{Path: `D:\mill\src`}, `D:\mill`},
	}
	var directories []Directory
	for _, c := range slices.Backward(cases) {
		directories = append(directories, c.Directory)
	}
	guesses := Guess(directories)
	for _, c := range cases {
		if got := guesses[c.Path].Repository; got != c.want {
			t.Errorf("%s is placed in %q, want %q", c.Path, got, c.want)
		}
	}
	for _, address := range []string{"https://ann:secret@example.com/Acme/shop.git", "git@example.com:acme/shop.git"} {
		if got := RemoteName(address); got != remote {
			t.Errorf("%s is named %q", address, got)
		}
	}
}
