package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"reins/internal/repository"
)

// Linked is a worktree beside a repository's main one. Making and removing one are the operator's own
// git commands, so unlike the rest of the package they run the repository's filters, such as Git LFS.
type Linked struct {
	Repository Tree `json:"repository"`
	Root       Tree `json:"root"`
	// Branch is empty for a detached HEAD.
	Branch string `json:"branch,omitempty"`
	// Base is the commit from which AddLinked made it, which need be on no branch.
	Base string `json:"base,omitempty"`
}

// includeFile names, as a .gitignore would, the ignored files that a new worktree needs.
const includeFile = ".worktreeinclude"

// Name is what the operator calls the worktree.
func (w Linked) Name() string { return filepath.Base(string(w.Root)) }

func (t Tree) main() Tree { return Tree(repository.Of(string(t)).Repository) }

// placeFor returns where reins puts the worktree of a branch.
func (t Tree) placeFor(branch string) Tree {
	return Tree(filepath.Join(string(t), repository.Worktrees, strings.ReplaceAll(branch, "/", "-")))
}

// AddLinked makes a worktree on a new branch from the tree's HEAD. If it fails, it leaves nothing.
func (t Tree) AddLinked(ctx context.Context, branch string) (Linked, error) {
	w := Linked{Repository: t.main(), Root: t.main().placeFor(branch), Branch: branch}
	if err := t.checkNew(ctx, w); err != nil {
		return Linked{}, err
	}
	base, err := t.git(ctx, call{}, "rev-parse", "--verify", "HEAD^{commit}")
	if err != nil {
		return Linked{}, fmt.Errorf("the repository %s has no commit yet; make one first", t)
	}
	w.Base = base
	// Of two starts under one name only one makes the branch, so what follows may be taken back.
	if _, err := t.git(ctx, call{}, "branch", "--no-track", branch, "HEAD"); err != nil {
		return Linked{}, err
	}
	if err := t.fill(ctx, w); err != nil {
		return Linked{}, errors.Join(err, w.discard(context.WithoutCancel(ctx)))
	}
	return w, nil
}

func (t Tree) checkNew(ctx context.Context, w Linked) error {
	if name, err := t.git(ctx, call{}, "check-ref-format", "--branch", w.Branch); err != nil || name != w.Branch {
		return fmt.Errorf("git does not take %q as the name of a branch", w.Branch)
	}
	if _, err := os.Lstat(string(w.Root)); err == nil {
		return fmt.Errorf("the worktree %s already exists; choose another name", w.Root)
	}
	if _, err := t.git(ctx, call{}, "show-ref", "--verify", "refs/heads/"+w.Branch); err == nil {
		return fmt.Errorf("the branch %s already exists; choose another name", w.Branch)
	}
	return nil
}

func (t Tree) fill(ctx context.Context, w Linked) error {
	folder := filepath.Dir(string(w.Root))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	// Handoffs share the folder above, and git is to see neither.
	ignore := filepath.Join(filepath.Dir(folder), ".gitignore")
	if _, err := os.Lstat(ignore); err == nil {
		ignore = filepath.Join(folder, ".gitignore")
	}
	if err := writeNew(ignore, strings.NewReader("*\n"), 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if _, err := t.git(ctx, call{}, "worktree", "add", string(w.Root), w.Branch); err != nil {
		return err
	}
	names, err := t.included(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		// The new branch may have a file where this tree has an ignored one.
		if err := copyFile(t.Path(name), w.Root.Path(name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s names a file that cannot be copied: %w", includeFile, err)
		}
	}
	return nil
}

// included lists the files that both the include file names and git ignores.
func (t Tree) included(ctx context.Context) ([]string, error) {
	if _, err := os.Stat(t.Path(includeFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	named, err := t.git(ctx, call{}, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+includeFile)
	if err != nil {
		return nil, err
	}
	ignored, err := t.ignoredFiles(ctx)
	wanted := map[string]bool{}
	for _, name := range fields(named) {
		wanted[name] = true
	}
	var names []string
	for _, name := range ignored {
		if wanted[name] && !strings.HasPrefix(name, ".reins/") {
			names = append(names, name)
		}
	}
	return names, err
}

func (t Tree) ignoredFiles(ctx context.Context) ([]string, error) {
	out, err := t.git(ctx, call{}, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	return fields(out), err
}

// copyFile copies a file or a link. It passes over anything else, such as a repository inside this one.
func copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return writeNew(to, source, info.Mode().Perm())
}

func writeNew(path string, content io.Reader, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// AllLinked lists the repository's linked worktrees, whoever made them.
func (t Tree) AllLinked(ctx context.Context) ([]Linked, error) {
	out, err := t.git(ctx, call{}, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, err
	}
	var all []Linked
	for line := range strings.SplitSeq(out, "\n") {
		if root, found := strings.CutPrefix(line, "worktree "); found {
			all = append(all, Linked{Root: Tree(root)})
			all[len(all)-1].Repository = all[0].Root
		} else if branch, found := strings.CutPrefix(line, "branch refs/heads/"); found {
			all[len(all)-1].Branch = branch
		}
	}
	return all[1:], nil // the main one comes first
}
