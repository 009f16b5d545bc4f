package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// HugeFile is the size in bytes above which a file's lines are not compared.
const HugeFile = 1 << 20

// Change is one file's move from one version to another.
type Change struct {
	Path     string
	Old, New Version
}

// Paths lists the files of some changes.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// Status is what happened to a file.
type Status string

// The statuses.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
	Renamed  Status = "renamed"
)

// FileDiff is a change as people read it.
type FileDiff struct {
	Change
	Status Status
	// OldPath is set for a file that was renamed.
	OldPath        string
	Added, Removed int
	// Patch is the hunks of a unified diff. A binary or huge file has none.
	Patch        string
	Binary, Huge bool
	// Endings is the line ending that some lines got, "LF" or "CRLF", if nothing else in them changed.
	Endings string
}

// Changes lists the files that differ between two commits or tree objects.
func (t Tree) Changes(ctx context.Context, from, to string) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	out, err := t.git(ctx, call{}, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to, "--")
	files, _ := parseRaw(out)
	changes := make([]Change, len(files))
	for i, file := range files {
		changes[i] = file.Change
	}
	return changes, err
}

// parseRaw reads git's raw list of changed files, and returns what follows it.
func parseRaw(out string) (files []FileDiff, rest string) {
	next := func() (field string) {
		field, out, _ = strings.Cut(out, "\x00")
		return field
	}
	version := func(mode, object string) Version {
		if strings.Trim(mode, "0") == "" {
			return Version{}
		}
		return Version{Mode(mode), object}
	}
	for strings.HasPrefix(out, ":") {
		head := strings.Fields(next()[1:])
		file := FileDiff{Change: Change{next(), version(head[0], head[2]), version(head[1], head[3])}, Status: Modified}
		switch head[4][0] {
		case 'A':
			file.Status = Added
		case 'D':
			file.Status = Deleted
		case 'R':
			file.Status, file.OldPath, file.Path = Renamed, file.Path, next()
		}
		files = append(files, file)
	}
	return files, strings.TrimPrefix(out, "\x00")
}

// Merge makes a change to a file that is no longer at the change's Old, but at onto. It is not clean
// if both touch the same lines, or if there are no lines to go by.
func (t Tree) Merge(ctx context.Context, change Change, onto Version) (merged Version, clean bool, _ error) {
	switch {
	case onto == change.Old || onto == change.New:
		return change.New, true, nil
	case !onto.Mode.regular() || !change.Old.Mode.regular() || !change.New.Mode.regular():
		return onto, false, nil
	}
	merged = change.New
	if change.Old.Mode == change.New.Mode {
		merged.Mode = onto.Mode
	}
	switch {
	case onto.Object == change.Old.Object:
		return merged, true, nil
	case change.Old.Object == change.New.Object:
		return Version{merged.Mode, onto.Object}, true, nil
	}
	text, err := t.mergeLines(ctx, onto, change.Old, change.New)
	if _, conflict := errors.AsType[*exec.ExitError](err); conflict && ctx.Err() == nil {
		return onto, false, nil
	} else if err != nil {
		return onto, false, err
	}
	merged.Object, err = t.store(ctx, text)
	return merged, true, err
}

// Rewrite returns the version that edit makes of a file's text, unless that gives up. A file that is not there has none.
func (t Tree) Rewrite(ctx context.Context, file Version, edit func(text string) (string, bool)) (object string, ok bool, err error) {
	var text string
	if file.Mode.regular() {
		text, err = t.content(ctx, file)
	}
	text, ok = edit(text)
	if err != nil || !ok {
		return "", false, err
	}
	object, err = t.store(ctx, text)
	return object, err == nil, err
}

func (t Tree) mergeLines(ctx context.Context, versions ...Version) (string, error) {
	scratch, err := os.MkdirTemp("", "reins")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	args := []string{"merge-file", "--stdout", "--quiet"}
	for i, version := range versions {
		content, err := t.content(ctx, version)
		path := filepath.Join(scratch, strconv.Itoa(i))
		if err := cmp.Or(err, os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return "", err
		}
		args = append(args, path)
	}
	return t.git(ctx, call{verbatim: true}, args...)
}
