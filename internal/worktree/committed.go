package worktree

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"
)

// AsCommitted puts changes from a commit to captured files on one footing, so that a tree which git
// calls clean has none. A file gets the text and the mode that a commit would give it. One that git
// would not read, or only through a filter, counts if it has changed since a time.
func (t Tree) AsCommitted(ctx context.Context, changes []Change, since time.Time) ([]Change, error) {
	listing, err := t.git(ctx, call{}, "ls-files", "-z", "-v")
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	sparse, assumed := map[string]bool{}, map[string]bool{}
	for _, entry := range fields(listing) {
		sparse[entry[2:]], assumed[entry[2:]] = entry[0] == 'S' || entry[0] == 's', entry[0] == 'h'
	}
	filters, filterErr := t.withAttribute(ctx, Paths(changes), "filter")
	recoded, recodedErr := t.withAttribute(ctx, Paths(changes), "ident", "working-tree-encoding")
	if err := cmp.Or(filterErr, recodedErr); err != nil {
		return nil, err
	}
	noModes, noLinks := t.turnedOff(ctx, "core.fileMode"), t.turnedOff(ctx, "core.symlinks")
	var kept []Change
	for _, change := range changes {
		filtered := filters[change.Path] != "" && filters[change.Path] != "unset"
		unread := filtered || sparse[change.Path] || assumed[change.Path]
		changedAt, exists := t.ChangedAt(change.Path)
		if !exists && sparse[change.Path] || exists && unread && change.Old.Exists() && changedAt.Before(since) || t.notCheckedOut(change) {
			continue
		}
		if change.New.Mode.regular() && (noModes && change.Old.Mode.regular() || noLinks && change.Old.Mode == ModeLink) {
			change.New.Mode = change.Old.Mode
		}
		if !filtered && change.Old.Mode.regular() && change.New.Mode.regular() {
			change.New.Object, err = t.converted(ctx, change, recoded[change.Path] != "")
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

// notCheckedOut reports whether a submodule only seems deleted. Git leaves a folder for one that is not initialised.
func (t Tree) notCheckedOut(change Change) bool {
	if change.Old.Mode != ModeSubmodule || change.New.Exists() {
		return false
	}
	inside, err := os.ReadDir(t.Path(change.Path))
	return err == nil && len(inside) == 0
}

func (t Tree) turnedOff(ctx context.Context, setting string) bool {
	value, _ := t.git(ctx, call{}, "config", "--type=bool", "--get", setting) // it fails if nothing is set
	return value == "false"
}

// withAttribute returns, for the files that .gitattributes gives one of some attributes, its value.
func (t Tree) withAttribute(ctx context.Context, names []string, attributes ...string) (map[string]string, error) {
	values := map[string]string{}
	if len(names) == 0 {
		return values, nil
	}
	with := call{stdin: strings.NewReader(strings.Join(names, "\x00") + "\x00")}
	out, err := t.git(ctx, with, append([]string{"check-attr", "-z", "--stdin"}, attributes...)...)
	for answer := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(answer) == 3 && answer[2] != "unspecified" {
			values[answer[0]] = answer[2]
		}
	}
	return values, err
}

// converted stores a file as a commit would have it. The file must have no filter, or git would run that.
func (t Tree) converted(ctx context.Context, change Change, recoded bool) (string, error) {
	content, err := t.content(ctx, change.New)
	if err != nil || !recoded && !strings.Contains(content, "\r\n") {
		return change.New.Object, err
	}
	with := call{stdin: strings.NewReader(content), settings: []string{"-c", "core.safecrlf=false"}}
	object, err := t.git(ctx, with, "hash-object", "-w", "--stdin", "--path="+change.Path)
	if err != nil && recoded { // it is not in the encoding that it should have
		return change.New.Object, ctx.Err()
	}
	return object, err
}

// Staged returns, by path, the versions that the index has and HEAD has not.
func (t Tree) Staged(ctx context.Context) (_ map[string]Version, err error) {
	base := t.head(ctx)
	if base == "" {
		base, err = t.Amend(ctx, "", nil)
	}
	if err != nil {
		return nil, err
	}
	out, err := t.git(ctx, call{}, "diff-index", "--cached", "-z", "--no-renames", "--ita-invisible-in-index", base, "--")
	files, _ := parseRaw(out)
	staged := map[string]Version{}
	for _, file := range files {
		staged[file.Path] = file.New
	}
	return staged, err
}
