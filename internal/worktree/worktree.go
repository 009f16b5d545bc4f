// Package worktree lists, fingerprints, checkpoints, compares and restores the files of a folder. It
// runs no program that a repository names: no hook, filter, monitor, signer or transport.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"

	"reins/internal/outside"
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

// Repository returns the git working tree that dir belongs to, or says why there is none.
func Repository(ctx context.Context, dir string) (Tree, error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the directory %s is gone", dir)
	}
	if tree := Of(ctx, dir); tree.HasGit(ctx) {
		return tree, nil
	}
	switch _, err := Tree(dir).git(ctx, call{env: []string{"LC_ALL=C"}}, "rev-parse", "--show-toplevel"); {
	case err == nil:
		return "", fmt.Errorf("git ignores the directory %s", dir)
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not installed; install it, or put it on the PATH")
	case strings.Contains(err.Error(), "not a git repository"):
		return "", fmt.Errorf("%s is not in a git repository", dir)
	default:
		return "", err
	}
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
	names := fields(out)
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

// fields divides the output of a git command that was given -z.
func fields(out string) []string { return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }) }

// call is what a git command gets beside its arguments.
type call struct {
	stdin io.Reader
	env   []string
	// settings go before the command's name.
	settings []string
	// verbatim keeps the newline at the end of the output.
	verbatim bool
}

// gitLimit leaves time to read every file of a large tree from a cold disk.
const gitLimit = 5 * time.Minute

type trialKey struct{}

// Trial returns a context in which the objects that are stored go to a scratch folder and not to the
// repository, until end removes them.
func (t Tree) Trial(ctx context.Context) (_ context.Context, end func(), _ error) {
	objects, err := t.git(ctx, call{}, "rev-parse", "--git-path", "objects")
	if err != nil {
		return nil, nil, err
	}
	scratch, err := os.MkdirTemp("", "reins")
	if err != nil {
		return nil, nil, err
	}
	env := []string{"GIT_OBJECT_DIRECTORY=" + scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quoted(t.Path(objects))}
	return context.WithValue(ctx, trialKey{}, env), func() { _ = os.RemoveAll(scratch) }, nil
}

// quoted writes a path so that git reads it back whatever is in it.
func quoted(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(path) + `"`
}

// git runs plumbing only. Commands that compare files with the index, as status and add do, would
// run the repository's filters, and no setting turns those off.
func (t Tree) git(ctx context.Context, with call, args ...string) (string, error) {
	// Variables such as GIT_DIR would point at another repository.
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_") && !strings.HasPrefix(entry, "GIT_CEILING_")
	})
	trial, _ := ctx.Value(trialKey{}).([]string)
	command := slices.Concat([]string{"git", "--no-pager", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=",
		"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.untrackedCache=false"}, with.settings, args)
	out, err := outside.Call{Peer: "git", Name: args[0], Limit: gitLimit}.Run(ctx, command, func(cmd *exec.Cmd) {
		cmd.Env = slices.Concat(inherited, []string{"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"}, trial, with.env)
		cmd.Dir, cmd.Stdin = string(t), with.stdin
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the caller to handle
		// On this signal git removes its lock files.
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	})
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(out.Stderr))
	}
	if with.verbatim {
		return out.Stdout, nil
	}
	return strings.TrimSuffix(out.Stdout, "\n"), nil
}
