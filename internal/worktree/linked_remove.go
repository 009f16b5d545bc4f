package worktree

import (
	"bytes"
	"context"
	"fmt"
	"os"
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
	ignored, err := w.Root.ignoredFiles(ctx)
	u.Ignored = slices.DeleteFunc(ignored, func(name string) bool {
		return slices.ContainsFunc(strings.Split(name, "/"), Generated) || sameFile(w.Root.Path(name), w.Repository.Path(name))
	})
	return u, err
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
	count, err := in.git(ctx, call{}, slices.Concat([]string{"rev-list", "--count", "--ignore-missing"}, tips, others, []string{"--"})...)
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
