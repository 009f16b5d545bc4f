package worktree

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"reins/internal/human"
)

// Unsaved is the work that only a worktree and its branch have.
type Unsaved struct {
	// Files are changed or untracked. Ignored are those that git ignores, and that the main tree does not have as they are.
	Files, Ignored []string
	// Commits are in no other branch.
	Commits int
	// Submodules have commits that no remote has. A worktree has its own clone of each, which goes with it.
	Submodules []string
}

// String is empty if there is none.
func (u Unsaved) String() string {
	const mostNamed = 3
	var parts []string
	add := func(names []string, noun string) {
		if len(names) == 0 {
			return
		}
		list := strings.Join(names[:min(len(names), mostNamed)], ", ")
		if len(names) > mostNamed {
			list += ", …"
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", human.Plural(len(names), noun), list))
	}
	add(u.Files, "uncommitted file")
	add(u.Ignored, "ignored file")
	add(u.Submodules, "unpushed submodule")
	if u.Commits > 0 {
		parts = append(parts, human.Plural(u.Commits, "unmerged commit"))
	}
	return strings.Join(parts, ", ")
}

func (w Linked) exists() bool {
	_, err := os.Lstat(string(w.Root))
	return err == nil
}

// Unsaved looks for work that is nowhere else.
func (w Linked) Unsaved(ctx context.Context) (u Unsaved, err error) {
	if w.exists() && !w.Root.hasGit() { // git would answer for a repository further up
		return u, fmt.Errorf("its .git file is missing; `git worktree repair` in %s restores it", w.Repository)
	}
	u.Commits, err = w.unmerged(ctx)
	if err != nil || !w.exists() {
		return u, err
	}
	status, err := w.Root.git(ctx, call{}, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return u, err
	}
	for _, line := range fields(status) {
		u.Files = append(u.Files, line[len("XY "):])
	}
	err = w.addUnlisted(ctx, &u, "")
	return u, err
}

func (t Tree) hasGit() bool {
	_, err := os.Lstat(t.Path(".git"))
	return err == nil
}

// addUnlisted adds what `git status` does not tell of the worktree, or of a submodule in one of its folders.
func (w Linked) addUnlisted(ctx context.Context, u *Unsaved, folder string) error {
	tree := Tree(w.Root.Path(folder))
	ignored, err := tree.ignoredFiles(ctx)
	if err != nil {
		return err
	}
	for _, name := range ignored {
		name = path.Join(folder, name)
		if !slices.ContainsFunc(strings.Split(name, "/"), Generated) && !sameFile(w.Root.Path(name), w.Repository.Path(name)) {
			u.Ignored = append(u.Ignored, name)
		}
	}
	index, err := tree.git(ctx, call{}, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return err
	}
	for _, entry := range fields(index) {
		about, name, _ := strings.Cut(entry, "\t")
		facts := strings.Fields(about)
		tag, mode, object := facts[0], facts[1], facts[2]
		if mode == "160000" {
			err = w.addSubmodule(ctx, u, path.Join(folder, name))
		} else if isHidden := tag == "S" || tag == strings.ToLower(tag); isHidden { // by skip-worktree or assume-unchanged
			if now, err := tree.git(ctx, call{}, "hash-object", "--", name); err == nil && now != object {
				u.Files = append(u.Files, path.Join(folder, name))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w Linked) addSubmodule(ctx context.Context, u *Unsaved, folder string) error {
	submodule := Tree(w.Root.Path(folder))
	if !submodule.hasGit() {
		return nil
	}
	unpushed, err := submodule.countCommits(ctx, "HEAD", "--branches", "refs/stash", "--not", "--remotes", "--tags")
	if err != nil {
		return err
	}
	if unpushed > 0 {
		u.Submodules = append(u.Submodules, folder)
	}
	return w.addUnlisted(ctx, u, folder)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	if errA != nil || errB != nil || infoA.Mode().Type() != infoB.Mode().Type() || infoA.Size() != infoB.Size() {
		return false
	}
	read := os.ReadFile
	if !infoA.Mode().IsRegular() {
		read = func(path string) ([]byte, error) {
			target, err := os.Readlink(path)
			return []byte(target), err
		}
	}
	contentA, errA := read(a)
	contentB, errB := read(b)
	return errA == nil && errB == nil && bytes.Equal(contentA, contentB)
}

func (w Linked) unmerged(ctx context.Context) (int, error) {
	in, tips := w.Repository, []string{}
	if w.exists() {
		in, tips = w.Root, append(tips, "HEAD")
	}
	others := []string{"--not", "--branches"}
	if w.Branch != "" {
		tips, others = append(tips, "refs/heads/"+w.Branch), []string{"--not", "--exclude=" + w.Branch, "--branches"}
	}
	if w.Base != "" {
		others = append(others, w.Base)
	}
	return in.countCommits(ctx, append(tips, others...)...)
}

func (t Tree) countCommits(ctx context.Context, revisions ...string) (int, error) {
	count, err := t.git(ctx, call{}, slices.Concat([]string{"rev-list", "--count", "--ignore-missing"}, revisions, []string{"--"})...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// Remove removes the worktree, unless it has unsaved work other than what the operator has agreed to.
// Its branch goes too if reins made it and all its commits are in another.
func (w Linked) Remove(ctx context.Context, agreed Unsaved) (branchKept bool, _ error) {
	unsaved, err := w.Unsaved(ctx)
	if err != nil {
		return false, err
	}
	if unsaved.String() != "" && unsaved.String() != agreed.String() {
		return false, fmt.Errorf("the worktree %s is kept, because it has %s", w.Root, unsaved)
	}
	if w.Branch != "" && unsaved.Commits == 0 && w.Root == w.Repository.placeFor(w.Branch) {
		return false, w.discard(ctx)
	}
	_, err = w.Repository.git(ctx, call{}, "worktree", "remove", "--force", string(w.Root))
	return w.Branch != "", err
}

// discard removes the worktree with its branch, and the folders that held nothing else.
func (w Linked) discard(ctx context.Context) error {
	if _, err := w.Repository.git(ctx, call{}, "worktree", "remove", "--force", string(w.Root)); err != nil && w.exists() {
		return err
	}
	folder := filepath.Dir(string(w.Root))
	for _, dir := range []string{folder, filepath.Dir(folder)} {
		entries, _ := os.ReadDir(dir)
		if ignore, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); len(entries) == 1 && string(ignore) == "*\n" {
			_ = os.Remove(filepath.Join(dir, ".gitignore"))
		}
		_ = syscall.Rmdir(dir) // which fails, as it should, while there is more in it
	}
	_, err := w.Repository.git(ctx, call{}, "branch", "-D", w.Branch)
	return err
}
