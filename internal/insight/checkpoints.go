package insight

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"

	"reins/actions/checkpoint"
	"reins/internal/event"
	"reins/internal/repository"
	"reins/store"
)

// Checkpoints tells which files a session changed from an event on, whatever changed them.
type Checkpoints interface {
	Checkpointed(ctx context.Context, session event.Session, from int) (checkpoint.Diff, error)
}

// WithCheckpoints returns a reader whose digests also list the files that only checkpoints know of.
func (r *Reader) WithCheckpoints(checkpoints Checkpoints) *Reader {
	with := *r
	with.checkpoints = checkpoints
	return &with
}

// addCheckpointed adds the files that checkpoints show to have changed and that no edit tool did, such as a command's.
func (d *digestBuilder) addCheckpointed(ctx context.Context, part stretch) error {
	if d.checkpoints == nil || part.delegated {
		return nil
	}
	diff, err := d.checkpoints.Checkpointed(ctx, part.Session, part.from)
	if err != nil { // the log's edits are still worth reporting
		slog.Debug("checkpoints could not be read", "session", part.Key.ID)
		return ctx.Err()
	}
	for _, file := range diff.Files {
		path := shortPath(loggedPath(diff, file, part.Cwd), d.Cwd)
		earlier := cmp.Or(d.files[path], &FileChange{})
		if earlier.Edits > 0 {
			continue
		}
		at, err := d.archive.Events.List(ctx, part.Key, store.EventFilter{To: file.Seq, Limit: 1, Last: true})
		if err != nil {
			return err
		}
		for _, e := range at {
			d.files[path] = &FileChange{Ref: refOf(e), Path: path, Added: earlier.Added + file.Added, Removed: earlier.Removed + file.Removed}
		}
	}
	return nil
}

// loggedPath names a file as the log would. Git resolves the links in a directory's name, and a log may not.
func loggedPath(diff checkpoint.Diff, file checkpoint.File, cwd string) string {
	path := filepath.Join(diff.Root, file.Path)
	if resolved, err := filepath.EvalSymlinks(cwd); err == nil {
		return repository.FullPath(shortPath(path, resolved), cwd)
	}
	return path
}
