// Package repository says which git repository a directory belongs to. It reads a few files, and runs no program.
package repository

import (
	"os"
	"path/filepath"
	"strings"

	"reins/internal/event"
)

// Worktrees is the folder of a repository in which reins makes worktrees.
const Worktrees = ".reins/worktrees"

// Of returns where a directory lies, or the zero value outside any repository. A directory that is gone
// belongs to the repository around its place. For a session, use its own Checkout: the archive has kept
// that from when the directory was there.
func Of(dir string) event.Checkout {
	if !filepath.IsAbs(dir) {
		return event.Checkout{}
	}
	dir = filepath.Clean(dir)
	home, _ := os.UserHomeDir()
	// A repository of dotfiles in the home folder does not hold every project.
	for root := dir; root != filepath.Dir(root) && (root != home || root == dir); root = filepath.Dir(root) {
		if info, err := os.Stat(filepath.Join(root, ".git")); err == nil && info.IsDir() {
			return event.Checkout{Repository: root}
		} else if err == nil && info.Mode().IsRegular() {
			return linkedFrom(root)
		}
		for _, folder := range []string{Worktrees, ".claude/worktrees"} {
			if main, found := strings.CutSuffix(filepath.Dir(root), "/"+folder); found {
				return event.Checkout{Repository: main, Worktree: root}
			}
		}
	}
	return event.Checkout{}
}

// linkedFrom follows a .git that is a file. A submodule has one too, and is a repository of its own.
func linkedFrom(root string) event.Checkout {
	text, _ := os.ReadFile(filepath.Join(root, ".git"))
	own := strings.TrimRight(strings.TrimPrefix(string(text), "gitdir: "), "\r\n")
	if !filepath.IsAbs(own) {
		own = filepath.Join(root, own)
	}
	if filepath.Base(filepath.Dir(own)) != "worktrees" {
		return event.Checkout{Repository: root}
	}
	main := strings.TrimSuffix(filepath.Dir(filepath.Dir(own)), "/.git") // a bare repository has no such folder
	return event.Checkout{Repository: main, Worktree: root}
}
