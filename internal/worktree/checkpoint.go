package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"reins/internal/lease"
)

// Checkpoint commits the files as they are on disk, on top of HEAD, and points ref at that commit.
// The branch, the index and the files stay as they were.
func (t Tree) Checkpoint(ctx context.Context, ref, message string) error {
	scratch, err := os.MkdirTemp("", "reins")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	entries, err := t.indexEntries(ctx)
	if err != nil {
		return err
	}
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index"),
		"GIT_AUTHOR_NAME=reins", "GIT_AUTHOR_EMAIL=reins@localhost", "GIT_COMMITTER_NAME=reins", "GIT_COMMITTER_EMAIL=reins@localhost"}
	if _, err := t.git(ctx, call{strings.NewReader(entries), env}, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	tree, err := t.git(ctx, call{env: env}, "write-tree")
	if err != nil {
		return err
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	if head := t.head(ctx); head != "" {
		args = append(args, "-p", head)
	}
	commit, err := t.git(ctx, call{env: env}, args...)
	if err = cmp.Or(err, lease.Check(ctx)); err != nil {
		return err
	}
	_, err = t.git(ctx, call{env: env}, "update-ref", "--no-deref", ref, commit)
	return err
}

// head is "" before the first commit.
func (t Tree) head(ctx context.Context) string {
	head, _ := t.git(ctx, call{}, "rev-parse", "--verify", "--quiet", "HEAD")
	return head
}

// indexEntries stores the files as objects, and lists them for `git update-index --index-info`.
func (t Tree) indexEntries(ctx context.Context) (string, error) {
	names, err := t.listed(ctx)
	if err != nil {
		return "", err
	}
	var entries, paths strings.Builder
	add := func(mode, object, name string) {
		fmt.Fprintf(&entries, "%s %s\t%s\x00", mode, object, filepath.Clean(name))
	}
	var files, modes []string
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	for _, name := range names {
		switch info, err := os.Lstat(t.Path(name)); {
		case err != nil: // deleted, and not yet committed
		case info.Mode().IsRegular():
			mode := "100644"
			if info.Mode()&0o100 != 0 {
				mode = "100755"
			}
			files, modes = append(files, name), append(modes, mode)
			paths.WriteString(`"` + quote.Replace(name) + "\"\n")
		case info.Mode()&os.ModeSymlink != 0:
			object, err := t.storeLink(ctx, name)
			if err != nil {
				return "", err
			}
			add("120000", object, name)
		case info.IsDir():
			if inner := Tree(t.Path(name)); inner.HasGit(ctx) && inner.head(ctx) != "" {
				add("160000", inner.head(ctx), name)
			}
		}
	}
	objects, err := t.git(ctx, call{stdin: strings.NewReader(paths.String())}, "hash-object", "-w", "--no-filters", "--stdin-paths")
	for i, object := range strings.Fields(objects) {
		add(modes[i], object, files[i])
	}
	return entries.String(), err
}

func (t Tree) storeLink(ctx context.Context, name string) (string, error) {
	target, err := os.Readlink(t.Path(name))
	if err != nil {
		return "", err
	}
	return t.git(ctx, call{stdin: strings.NewReader(target)}, "hash-object", "-w", "--no-filters", "--stdin")
}
