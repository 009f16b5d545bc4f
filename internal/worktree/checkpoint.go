package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"reins/internal/lease"
)

// Mode is what git keeps of a file's kind and permissions.
type Mode string

// The modes.
const (
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	ModeLink       Mode = "120000"
	ModeSubmodule  Mode = "160000"
)

func (m Mode) regular() bool { return m == ModeFile || m == ModeExecutable }

// Version is one state of a file. The zero value is that of a file which is not there.
type Version struct {
	Mode   Mode
	Object string
}

// Exists reports whether the file is there.
func (v Version) Exists() bool { return v != Version{} }

// Captured is a tree at one moment.
type Captured struct {
	// Files is the tree object.
	Files string
	// LeftOut lists what git ignores, what cannot be read, and the repositories inside this one. A folder's name ends in a slash.
	LeftOut []string
	Layout  Layout
}

// Capture stores the files byte for byte.
func (t Tree) Capture(ctx context.Context) (Captured, error) {
	names, err := t.listed(ctx)
	if err != nil {
		return Captured{}, err
	}
	versions, unreadable, err := t.versions(ctx, names)
	if err != nil {
		return Captured{}, err
	}
	ignored, err := t.ignored(ctx)
	if err != nil {
		return Captured{}, err
	}
	leftOut := slices.Concat(ignored, unreadable)
	for _, name := range names {
		name = filepath.Clean(name)
		if mode := versions[name].Mode; (mode == "" || mode == ModeSubmodule) && Tree(t.Path(name)).isRepository() {
			leftOut = append(leftOut, name+"/")
		}
	}
	files, err := t.Amend(ctx, "", versions)
	return Captured{files, leftOut, t.layout(versions, leftOut)}, err
}

func (t Tree) ignored(ctx context.Context) ([]string, error) {
	out, err := t.git(ctx, call{}, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	names := fields(out)
	slices.Sort(names)
	var ignored []string
	for i, name := range names {
		// Git also lists a folder that is not ignored itself, if all that is in it is.
		if !strings.HasSuffix(name, "/") || i+1 == len(names) || !strings.HasPrefix(names[i+1], name) {
			ignored = append(ignored, name)
		}
	}
	return ignored, err
}

// Amend returns the tree object that is base with some files replaced. An empty base has no files.
func (t Tree) Amend(ctx context.Context, base string, versions map[string]Version) (string, error) {
	scratch, err := os.MkdirTemp("", "reins")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := call{env: []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}}
	if base != "" {
		if _, err := t.git(ctx, index, "read-tree", base); err != nil {
			return "", err
		}
	}
	var entries strings.Builder
	for _, name := range slices.Sorted(maps.Keys(versions)) { // git is slow to take them out of order
		if version := versions[name]; version.Exists() {
			fmt.Fprintf(&entries, "%s %s\t%s\x00", version.Mode, version.Object, name)
		} else if base != "" {
			fmt.Fprintf(&entries, "0 %s\t%s\x00", strings.Repeat("0", len(base)), name)
		}
	}
	if _, err := t.git(ctx, call{stdin: strings.NewReader(entries.String()), env: index.env}, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return t.git(ctx, index, "write-tree")
}

// Commit commits a tree object on top of HEAD, and moves nothing.
func (t Tree) Commit(ctx context.Context, files, message string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", files}
	if head := t.head(ctx); head != "" {
		args = append(args, "-p", head)
	}
	return t.git(ctx, call{stdin: strings.NewReader(message + "\n"), env: identity()}, args...)
}

// identity spares the operator from having told git their name.
func identity() []string {
	return []string{"GIT_AUTHOR_NAME=reins", "GIT_AUTHOR_EMAIL=reins@localhost", "GIT_COMMITTER_NAME=reins", "GIT_COMMITTER_EMAIL=reins@localhost"}
}

// SetRef points a ref at a commit.
func (t Tree) SetRef(ctx context.Context, ref, commit string) error {
	if err := lease.Check(ctx); err != nil {
		return err
	}
	_, err := t.git(ctx, call{env: identity()}, "update-ref", "--no-deref", ref, commit)
	return err
}

// head is "" before the first commit.
func (t Tree) head(ctx context.Context) string {
	head, _ := t.git(ctx, call{}, "rev-parse", "--verify", "--quiet", "HEAD")
	return head
}

// versions stores those of the files that are there as objects.
func (t Tree) versions(ctx context.Context, names []string) (_ map[string]Version, unreadable []string, _ error) {
	versions := map[string]Version{}
	var files []string
	var paths strings.Builder
	obstacle := t.obstacles()
	for _, name := range names {
		name = filepath.Clean(name)
		switch info, err := os.Lstat(t.Path(name)); {
		case errors.Is(err, fs.ErrPermission), err == nil && info.Mode().IsRegular() && unix.Access(t.Path(name), unix.R_OK) != nil:
			unreadable = append(unreadable, name)
		case err != nil || obstacle(name) != "": // deleted, and not yet committed
		case info.Mode().IsRegular():
			versions[name] = Version{Mode: ModeFile}
			if info.Mode()&0o100 != 0 {
				versions[name] = Version{Mode: ModeExecutable}
			}
			files = append(files, name)
			paths.WriteString(quoted(name) + "\n")
		case info.Mode()&os.ModeSymlink != 0:
			object, err := t.storeLink(ctx, name)
			if err != nil {
				return nil, nil, err
			}
			versions[name] = Version{ModeLink, object}
		case info.IsDir():
			if inner := Tree(t.Path(name)); inner.HasGit(ctx) && inner.head(ctx) != "" {
				versions[name] = Version{ModeSubmodule, inner.head(ctx)}
			}
		}
	}
	objects, err := t.git(ctx, call{stdin: strings.NewReader(paths.String())}, "hash-object", "-w", "--no-filters", "--stdin-paths")
	for i, object := range strings.Fields(objects) {
		versions[files[i]] = Version{versions[files[i]].Mode, object}
	}
	return versions, unreadable, err
}

// obstacles returns a function that names the file or link, if any, which stands where one of a
// name's folders should. What lies behind a link is not the tree's.
func (t Tree) obstacles() func(name string) string {
	known := map[string]string{".": ""}
	var obstacle func(string) string
	obstacle = func(name string) string {
		folder := filepath.Dir(name)
		if _, ok := known[folder]; !ok {
			known[folder] = obstacle(folder)
			if info, err := os.Lstat(t.Path(folder)); known[folder] == "" && err == nil && !info.IsDir() {
				known[folder] = folder
			}
		}
		return known[folder]
	}
	return obstacle
}

func (t Tree) storeLink(ctx context.Context, name string) (string, error) {
	target, err := os.Readlink(t.Path(name))
	if err != nil {
		return "", err
	}
	return t.store(ctx, target)
}

func (t Tree) store(ctx context.Context, content string) (string, error) {
	return t.git(ctx, call{stdin: strings.NewReader(content)}, "hash-object", "-w", "--no-filters", "--stdin")
}

func (t Tree) content(ctx context.Context, v Version) (string, error) {
	return t.git(ctx, call{verbatim: true}, "cat-file", "blob", v.Object)
}
