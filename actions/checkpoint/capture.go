package checkpoint

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"reins/internal/worktree"
)

// checkpoint is one copy of the files. As JSON it is the body of its commit's message.
type checkpoint struct {
	files string
	// Seq and SeqTime are those of the last prompt or step of the agent's that was logged by then.
	Seq     int       `json:"seq"`
	SeqTime time.Time `json:"seq_time,omitzero"`
	Taken   time.Time `json:"taken"`
	// Busy says that a turn was under way.
	Busy bool `json:"busy,omitempty"`
	// Undo says that an undo put the files in this state.
	Undo bool `json:"undo,omitempty"`
	// LeftOut lists what git ignored, what could not be read, and the repositories inside this one.
	LeftOut []name `json:"left_out,omitempty"`
	// Changed holds when each file that differs from the checkpoint before was last changed.
	Changed []stamp `json:"changed,omitempty"`
	// Touched holds the same for what is left out.
	Touched []stamp `json:"touched,omitempty"`
	Layout  layout  `json:"layout,omitzero"`
}

type stamp struct {
	Name name      `json:"name"`
	At   time.Time `json:"at"`
}

// name is a path, which JSON would spoil if it is not UTF-8.
type name string

func (n name) MarshalText() ([]byte, error) {
	return []byte((&url.URL{Path: string(n)}).EscapedPath()), nil
}

func (n *name) UnmarshalText(text []byte) error {
	path, err := url.PathUnescape(string(text))
	*n = name(path)
	return err
}

// leavesOut reports whether a file, or a folder that it is in, was left out.
func (c checkpoint) leavesOut(path string) bool {
	return slices.ContainsFunc(c.LeftOut, func(n name) bool {
		return string(n) == path || strings.HasSuffix(string(n), "/") && strings.HasPrefix(path, string(n))
	})
}

// sameAs reports whether two checkpoints would put back the same.
func (c checkpoint) sameAs(other checkpoint) bool {
	return c.files == other.files && slices.Equal(c.LeftOut, other.LeftOut) &&
		slices.Equal(c.Layout.Permissions, other.Layout.Permissions) && slices.Equal(c.Layout.Bare, other.Layout.Bare)
}

// changedAt has the times of Changed by path.
func (c checkpoint) changedAt() map[string]time.Time {
	times := map[string]time.Time{}
	for _, file := range c.Changed {
		times[string(file.Name)] = file.At
	}
	return times
}

// capture stores the files as they are now. Earlier is the checkpoints that came before.
func capture(ctx context.Context, tree worktree.Tree, earlier []checkpoint) (checkpoint, error) {
	captured, err := tree.Capture(ctx)
	c := checkpoint{files: captured.Files, Taken: time.Now(), LeftOut: convert[name](captured.LeftOut), Layout: layoutOf(captured.Layout)}
	if err != nil || len(earlier) == 0 {
		return c, err
	}
	previous := earlier[len(earlier)-1]
	for _, path := range captured.LeftOut {
		if at := tree.LastTouched(ctx, path); at.After(previous.Taken) {
			c.Touched = append(c.Touched, stamp{name(path), at})
		}
	}
	changes, err := tree.Changes(ctx, previous.files, c.files)
	for _, change := range changes {
		if at, exists := tree.ChangedAt(change.Path); exists {
			c.Changed = append(c.Changed, stamp{name(change.Path), at})
		}
	}
	return c, err
}

func (c checkpoint) commit(ctx context.Context, tree worktree.Tree, subject string) (string, error) {
	body, err := json.Marshal(c)
	if err != nil {
		return "", err
	}
	return tree.Commit(ctx, c.files, subject+"\n\n"+string(body))
}

func (c checkpoint) save(ctx context.Context, tree worktree.Tree, ref, subject string) error {
	commit, err := c.commit(ctx, tree, subject)
	if err != nil {
		return err
	}
	return tree.SetRef(ctx, ref, commit)
}

// layout is a worktree.Layout as JSON.
type layout struct {
	Permissions []permission `json:"permissions,omitempty"`
	Bare        []name       `json:"bare,omitempty"`
}

type permission struct {
	Name name        `json:"name"`
	Bits fs.FileMode `json:"bits"`
}

func layoutOf(of worktree.Layout) (l layout) {
	for _, path := range slices.Sorted(maps.Keys(of.Permissions)) {
		l.Permissions = append(l.Permissions, permission{name(path), of.Permissions[path]})
	}
	l.Bare = convert[name](of.Bare)
	return l
}

func (l layout) unpack() worktree.Layout {
	unpacked := worktree.Layout{Permissions: map[string]fs.FileMode{}, Bare: convert[string](l.Bare)}
	for _, p := range l.Permissions {
		unpacked.Permissions[string(p.Name)] = p.Bits
	}
	return unpacked
}

func convert[To, From ~string](texts []From) (converted []To) {
	for _, text := range texts {
		converted = append(converted, To(text))
	}
	return converted
}
