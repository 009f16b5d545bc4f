// Package worktree lists, fingerprints and checkpoints a folder, with or without git. It runs no
// program that a repository names: no hook, filter, monitor, signer or transport.
package worktree

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cespare/xxhash/v2"
)

// Tree is the root of a working tree.
type Tree string

// Of returns the git working tree that dir belongs to, or else dir itself.
func Of(ctx context.Context, dir string) Tree {
	top, err := Tree(dir).git(ctx, call{}, "rev-parse", "--show-toplevel")
	if err != nil || top == dir {
		return Tree(dir)
	}
	// A folder that its repository ignores, as one of dotfiles does, is a tree of its own.
	if ignored, _ := Tree(dir).git(ctx, call{}, "check-ignore", "--no-index", dir); ignored != "" {
		return Tree(dir)
	}
	return Tree(top)
}

// HasGit reports whether the tree is a git working tree now.
func (t Tree) HasGit(ctx context.Context) bool {
	top, err := t.git(ctx, call{}, "rev-parse", "--show-toplevel")
	return err == nil && top == string(t)
}

// Path returns where a file of the tree is. An absolute name stays as it is.
func (t Tree) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(string(t), name)
}

// Name returns a path relative to the tree if it lies inside, and otherwise as it is.
func (t Tree) Name(path string) string {
	if name, err := filepath.Rel(string(t), path); err == nil && filepath.IsLocal(name) {
		return name
	}
	return path
}

// Generated reports whether a file or folder of this name is kept by a tool for itself.
func Generated(name string) bool {
	return slices.Contains([]string{".git", ".hg", ".jj", "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache",
		".ruff_cache", ".venv", "venv", ".tox", ".gradle", ".DS_Store"}, name)
}

// Files lists the tree's files in order, without those that git ignores or that tools generate.
func (t Tree) Files(ctx context.Context) ([]string, error) {
	if !t.HasGit(ctx) {
		return t.Walk()
	}
	listed, err := t.listed(ctx)
	var names []string
	for _, name := range listed {
		info, err := os.Lstat(t.Path(name))
		switch {
		case err != nil || slices.ContainsFunc(strings.Split(name, "/"), Generated):
		case info.IsDir(): // a submodule, or another repository inside this one
			inner, err := Tree(t.Path(name)).Files(ctx)
			if err != nil {
				return nil, err
			}
			for _, file := range inner {
				names = append(names, filepath.Join(name, file))
			}
		default:
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Walk lists the files below the root in order, whatever git thinks of them.
func (t Tree) Walk() ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(string(t)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case err != nil: // what cannot be read, such as a database's folder, is not the agent's work
		case entry.IsDir() && name != "." && Generated(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && !Generated(entry.Name()):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func (t Tree) listed(ctx context.Context) ([]string, error) {
	out, err := t.git(ctx, call{}, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	names := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	slices.Sort(names)
	return slices.Compact(names), err
}

// Fingerprint changes whenever the content of the tree's files does, committed or not.
func (t Tree) Fingerprint(ctx context.Context, leaveOut func(name string) bool) (string, error) {
	const mostRead = 8 << 20
	names, err := t.Files(ctx)
	sum := xxhash.New()
	for _, name := range slices.DeleteFunc(names, leaveOut) {
		info, err := os.Lstat(t.Path(name))
		if err != nil {
			continue
		}
		target, _ := os.Readlink(t.Path(name))
		_, _ = fmt.Fprintln(sum, name, info.Mode(), info.Size(), target)
		if info.Size() > mostRead {
			_, _ = fmt.Fprintln(sum, info.ModTime().UnixNano())
		} else if info.Mode().IsRegular() {
			content, _ := os.ReadFile(t.Path(name)) // an unreadable file counts by its size
			_, _ = sum.Write(content)
		}
	}
	return fmt.Sprintf("%016x", sum.Sum64()), err
}

// call is what a git command gets beside its arguments.
type call struct {
	stdin io.Reader
	env   []string
}

// git runs plumbing only. Commands that compare files with the index, as status and add do, would
// run the repository's filters, and no setting turns those off.
func (t Tree) git(ctx context.Context, with call, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-pager", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=",
		"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.untrackedCache=false"}, args...)...)
	// Variables such as GIT_DIR would point at another repository.
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_") && !strings.HasPrefix(entry, "GIT_CEILING_")
	})
	cmd.Env = slices.Concat(inherited, []string{"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"}, with.env)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = string(t), with.stdin, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the caller to handle
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
