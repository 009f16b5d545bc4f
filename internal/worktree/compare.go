package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// HugeFile is the size in bytes above which a file's lines are not compared.
const HugeFile = 1 << 20

// Change is one file's move from one version to another.
type Change struct {
	Path     string
	Old, New Version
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

// Describe gives changes their hunks, and finds the renames among them.
func (t Tree) Describe(ctx context.Context, changes []Change) ([]FileDiff, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	before, after := map[string]Version{}, map[string]Version{}
	for _, change := range changes {
		before[change.Path], after[change.Path] = change.Old, change.New
	}
	from, fromErr := t.Amend(ctx, "", before)
	to, toErr := t.Amend(ctx, "", after)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	with := call{verbatim: true, settings: []string{"-c", fmt.Sprint("core.bigFileThreshold=", HugeFile), "-c", "diff.suppressBlankEmpty=false"}}
	out, err := t.git(ctx, with, "diff-tree", "-r", "-z", "-M", "--raw", "--patch", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", from, to, "--")
	if err != nil {
		return nil, err
	}
	files, patches := parseRaw(out)
	sections := strings.Split("\n"+strings.TrimSuffix(patches, "\n"), "\ndiff --git ")[1:]
	for i := range files {
		own := min(files[i].sections(), len(sections))
		for _, section := range sections[:own] {
			files[i].read(section + "\n")
		}
		sections = sections[own:]
	}
	return files, t.markHuge(ctx, files)
}

// sections is how many parts git's patch has for the file. One that changed its kind is deleted and added.
func (f FileDiff) sections() int {
	if f.Status == Modified && f.Old.Mode != f.New.Mode && (!f.Old.Mode.regular() || !f.New.Mode.regular()) {
		return 2
	}
	return 1
}

func (f *FileDiff) read(section string) {
	at := strings.Index(section, "\n@@ ")
	if at < 0 {
		f.Binary = f.Binary || strings.Contains(section, "\nBinary files ")
		return
	}
	f.Patch += section[at+1:]
	f.Added, f.Removed = f.Added+strings.Count(section[at:], "\n+"), f.Removed+strings.Count(section[at:], "\n-")
}

// markHuge tells the files that git skipped for their size from those that it found to be binary.
func (t Tree) markHuge(ctx context.Context, files []FileDiff) error {
	var objects strings.Builder
	var skipped []*FileDiff
	for i, file := range files {
		for _, version := range []Version{file.Old, file.New} {
			if file.Binary && version.Mode.regular() {
				skipped = append(skipped, &files[i])
				objects.WriteString(version.Object + "\n")
			}
		}
	}
	if len(skipped) == 0 {
		return nil
	}
	sizes, err := t.git(ctx, call{stdin: strings.NewReader(objects.String())}, "cat-file", "--batch-check=%(objectsize)")
	for i, text := range strings.SplitN(sizes, "\n", len(skipped)) {
		if size, _ := strconv.Atoi(text); size > HugeFile {
			skipped[i].Binary, skipped[i].Huge = false, true
		}
	}
	return err
}

// AsCommitted puts changes from a commit to captured files on one footing. A commit holds what
// git's conversions made of a file, so lines get its line endings. Files that a sparse checkout
// lacks are dropped, and so are those behind a filter that have not changed since a time.
func (t Tree) AsCommitted(ctx context.Context, changes []Change, since time.Time) ([]Change, error) {
	listing, err := t.git(ctx, call{}, "ls-files", "-z", "-t")
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	var names strings.Builder
	for _, change := range changes {
		names.WriteString(change.Path + "\x00")
	}
	attributes, err := t.git(ctx, call{stdin: strings.NewReader(names.String())}, "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return nil, err
	}
	sparse, filters := map[string]bool{}, strings.Split(attributes, "\x00")
	for _, entry := range fields(listing) {
		sparse[entry[2:]] = entry[0] == 'S'
	}
	var kept []Change
	for i, change := range changes {
		filtered := !slices.Contains([]string{"unspecified", "unset"}, filters[3*i+2])
		changedAt, exists := t.ChangedAt(change.Path)
		if !exists && sparse[change.Path] || exists && filtered && change.Old.Exists() && changedAt.Before(since) {
			continue
		}
		if !filtered && change.Old.Mode.regular() && change.New.Mode.regular() {
			change.New.Object, err = t.converted(ctx, change)
			if err != nil {
				return nil, err
			}
		}
		if change.Old != change.New {
			kept = append(kept, change)
		}
	}
	return kept, nil
}

// converted stores a file as a commit would have it. The file must have no filter, or git would run that.
func (t Tree) converted(ctx context.Context, change Change) (string, error) {
	content, err := t.content(ctx, change.New)
	if err != nil || !strings.Contains(content, "\r\n") {
		return change.New.Object, err
	}
	with := call{stdin: strings.NewReader(content), settings: []string{"-c", "core.safecrlf=false"}}
	return t.git(ctx, with, "hash-object", "-w", "--stdin", "--path="+change.Path)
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
