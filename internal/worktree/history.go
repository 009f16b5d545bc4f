package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Saved is the commit that a ref points at.
type Saved struct {
	Ref string
	// Files is its tree object.
	Files string
	// Body is its message without the subject.
	Body string
}

// Refs returns the refs that have one of the names, or lie below one.
func (t Tree) Refs(ctx context.Context, name string, more ...string) ([]Saved, error) {
	out, err := t.git(ctx, call{}, append([]string{"for-each-ref", "--format=%(refname) %(tree) %(body)%00", name}, more...)...)
	var refs []Saved
	for _, entry := range fields(out) {
		if parts := strings.SplitN(strings.TrimLeft(entry, "\n"), " ", 3); len(parts) == 3 {
			refs = append(refs, Saved{parts[0], parts[1], parts[2]})
		}
	}
	return refs, err
}

// CheckedOut returns the commit that was checked out when a stretch of time began, or "" if the
// first commit had yet to be made. Of a repository that is younger than the whole stretch, it returns the first.
func (t Tree) CheckedOut(ctx context.Context, began, ended time.Time) (string, error) {
	if t.head(ctx) == "" {
		return "", nil
	}
	moves, err := t.git(ctx, call{}, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd", "HEAD", "--")
	if err != nil {
		return "", err
	}
	var commit string
	var at int64
	for move := range strings.Lines(moves) { // newest first
		if _, err := fmt.Sscanf(move, "%s HEAD@{%d}", &commit, &at); err == nil && at <= began.Unix() {
			return commit, nil
		}
	}
	// The reflog may have expired, or be turned off.
	earlier, err := t.git(ctx, call{}, "rev-list", "-1", "--first-parent", fmt.Sprintf("--min-age=%d", began.Unix()), "HEAD", "--")
	if earlier == "" && at > ended.Unix() {
		return commit, err
	}
	return earlier, err
}

// ChangedAt returns when a file's content, name or mode last changed, which no program can set.
func (t Tree) ChangedAt(name string) (_ time.Time, exists bool) {
	var stat unix.Stat_t
	err := unix.Lstat(t.Path(name), &stat)
	return time.Unix(stat.Ctim.Unix()), err == nil
}

// LastTouched returns when something that Capture left out last changed. For a repository that is
// the latest time of its files. For an ignored folder, which may be vast, it is not known.
func (t Tree) LastTouched(ctx context.Context, name string) (last time.Time) {
	inner := Tree(t.Path(name))
	if info, err := os.Lstat(string(inner)); err != nil || !info.IsDir() {
		// A file's removal changed the nearest folder that is left.
		for _, path := range slices.Concat([]string{name}, Folders(filepath.Clean(name)), []string{"."}) {
			if at, exists := t.ChangedAt(path); exists {
				return at
			}
		}
	}
	if inner == t || !inner.isRepository() {
		return last
	}
	names, _ := inner.listed(ctx) // a broken repository must not keep the checkpoint from being taken
	for _, name := range names {
		if at := inner.LastTouched(ctx, name); at.After(last) {
			last = at
		}
	}
	return last
}

// isRepository is a quick guess at HasGit.
func (t Tree) isRepository() bool {
	_, err := os.Lstat(t.Path(".git"))
	return err == nil
}
