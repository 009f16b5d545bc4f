package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"reins/internal/event"
	"reins/store"
)

const packedSuffix = ".zst"

// Restoration is what became of one file.
type Restoration struct {
	Session event.SessionKey
	Path    string
	// Written is false for a file that was there, and was left as it is.
	Written bool
}

// withSubagents returns a session and the subagents below it.
func (a *App) withSubagents(ctx context.Context, key event.SessionKey) ([]event.Session, error) {
	return a.Store.Sessions.Descendants(ctx, key, func(r event.Relation) bool { return r == event.RelationSubagent })
}

// Restore puts back the missing files of a session and its subagents. It never overwrites, and
// leaves out what was read from a database. On an error it also returns what it had done.
func (a *App) Restore(ctx context.Context, key event.SessionKey) (done []Restoration, _ error) {
	family, err := a.withSubagents(ctx, key)
	if err != nil {
		return nil, err
	}
	for _, session := range family {
		streams, err := a.Store.Ingest.Streams(ctx, session.Key)
		if err != nil {
			return done, err
		}
		for _, copies := range store.Files(slices.DeleteFunc(streams, func(s store.Stream) bool { return s.Rows })) {
			restoration, err := a.restoreFile(ctx, copies)
			if err != nil {
				return done, fmt.Errorf("restoring %s: %w", restoration.Path, err)
			}
			done = append(done, restoration)
		}
	}
	return done, nil
}

func (a *App) restoreForResume(ctx context.Context, key event.SessionKey) error {
	if _, err := a.Restore(ctx, key); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil // the resume says that there is no log
}

// restoreFile counts a copy outside the agent's own folders only if there never was one inside.
func (a *App) restoreFile(ctx context.Context, copies []store.Stream) (Restoration, error) {
	copies = preferring(copies, a.inOwnFolder)
	for _, stream := range copies {
		plain := strings.TrimSuffix(stream.Path, packedSuffix)
		for _, path := range []string{plain, plain + packedSuffix} {
			if _, err := os.Lstat(path); err == nil {
				return Restoration{Session: stream.Session, Path: path}, nil
			}
		}
	}
	stream := copies[0]
	err := createNew(stream.Path, func(w io.Writer) error {
		if !strings.HasSuffix(stream.Path, packedSuffix) {
			return a.Store.Events.WriteStream(ctx, stream, w)
		}
		packer, err := zstd.NewWriter(w)
		if err != nil {
			return err
		}
		return errors.Join(a.Store.Events.WriteStream(ctx, stream, packer), packer.Close())
	})
	restoration := Restoration{Session: stream.Session, Path: stream.Path, Written: err == nil}
	if link, ok := errors.AsType[*os.LinkError](err); ok && errors.Is(link, fs.ErrExist) {
		err = nil
	}
	return restoration, err
}

func (a *App) inOwnFolder(stream store.Stream) bool {
	for _, known := range a.Agents {
		if known.Name == stream.Session.Agent {
			return slices.ContainsFunc(Roots(known), func(root string) bool { return store.InFolder(stream.Path, root) })
		}
	}
	return false
}

// createNew gives a file its name only when it is whole, by a link, which cannot replace another.
func createNew(path string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".reins-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(fill(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path)
}
