package insight

import (
	"context"
	"strings"

	"reins/internal/event"
	"reins/internal/repository"
	"reins/store"
)

// FileChange sums up the edit tools' changes to one file, at the last of them. For a file with no
// Edits, it is what checkpoints show.
type FileChange struct {
	Ref
	// Path is relative to the digest's Cwd if it is below it.
	Path    string `json:"path"`
	Edits   int    `json:"edits"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

func (d *digestBuilder) addFiles(ctx context.Context, part stretch) error {
	if err := d.addCheckpointed(ctx, part); err != nil {
		return err
	}
	return d.eachEdit(ctx, part, func(call store.Event) error {
		if namesOnePath(call) {
			d.addFile(part, call, call.Summary, call.Added, call.Removed)
			return nil
		}
		body, err := d.archive.Events.Body(ctx, call)
		for _, edit := range body.Edits {
			added, removed := edit.LineCounts()
			d.addFile(part, call, edit.Path, added, removed)
		}
		return err
	})
}

func (d *digestBuilder) addFile(part stretch, call store.Event, path string, added, removed int) {
	if part.Cwd != d.Cwd {
		path = repository.FullPath(path, part.Cwd)
	}
	path = shortPath(path, d.Cwd)
	file, ok := d.files[path]
	if !ok || file.Edits == 0 { // the count of its edits takes the place of a checkpoint's
		file = &FileChange{Path: path}
		d.files[path] = file
	}
	if !call.Time.Before(file.Time) {
		file.Ref = refOf(call)
	}
	file.Edits, file.Added, file.Removed = file.Edits+1, file.Added+added, file.Removed+removed
}

// eachEdit visits the calls of edit tools that succeeded.
func (r *Reader) eachEdit(ctx context.Context, part stretch, visit func(store.Event) error) error {
	filter := part.filter(event.KindToolCall)
	filter.Class = event.ToolEdit
	return r.archive.Events.Each(ctx, part.Key, filter, func(call store.Event) error {
		if !succeeded(call) {
			return nil
		}
		return visit(call)
	})
}

// namesOnePath reports whether an edit's summary is exactly its file, so that its body need not be read.
func namesOnePath(call store.Event) bool {
	return call.Added+call.Removed > 0 && !strings.ContainsAny(call.Summary, " …")
}
