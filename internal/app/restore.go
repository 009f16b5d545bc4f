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

// Restore puts back the missing files of a session and its subagents. It never overwrites, and
// leaves out what was read from a database. On an error it also returns what it had done.
func (a *App) Restore(ctx context.Context, key event.SessionKey) ([]Restoration, error) {
	// A folder within this home that still exists is a second config folder, not a former home.
	return a.restore(ctx, key, func(folder string) bool { return exists(folder) && store.InFolder(folder, a.Env.Home) })
}

// restore takes inUse, which says whether the agent still reads a folder that is not its usual one.
func (a *App) restore(ctx context.Context, key event.SessionKey, inUse func(folder string) bool) (done []Restoration, _ error) {
	named, err := a.Store.Ingest.Paths(ctx)
	if err != nil {
		return nil, err
	}
	family, err := a.Relatives.WithSubagents(ctx, key)
	if err != nil {
		return nil, err
	}
	for _, session := range family {
		streams, err := a.Store.Ingest.Streams(ctx, session.Key)
		if err != nil {
			return done, err
		}
		for _, copies := range store.Files(slices.DeleteFunc(streams, func(s store.Stream) bool { return s.Rows })) {
			// A copy outside the agent's own folders counts only if there never was one inside.
			if slices.ContainsFunc(copies, a.inOwnFolder) {
				copies = slices.DeleteFunc(copies, func(s store.Stream) bool { return !a.inOwnFolder(s) })
			}
			paths := make([]string, len(copies))
			for i, stream := range copies {
				paths[i] = stream.Path
				wasNamed := slices.ContainsFunc(named, func(path string) bool { return store.InFolder(stream.Path, path) })
				if old, now := a.movedFolder(stream); old != "" && !wasNamed && !inUse(old) {
					paths[i] = now + strings.TrimPrefix(stream.Path, old)
				}
			}
			restoration, err := a.restoreFile(ctx, copies[0], paths)
			if err != nil {
				return done, fmt.Errorf("restoring %s: %w", restoration.Path, err)
			}
			done = append(done, restoration)
		}
	}
	return done, nil
}

// restoreForResume keeps to any folder that still exists, since a resumed agent is pointed at the one that it had.
func (a *App) restoreForResume(ctx context.Context, key event.SessionKey, dir string) error {
	if dir != "" {
		_, err := a.RestoreInto(ctx, key, dir)
		return err
	}
	if _, err := a.restore(ctx, key, exists); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil // the resume says that there is no log
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// restoreFile writes a stream to the first of the paths, unless there is a file at any of them.
func (a *App) restoreFile(ctx context.Context, stream store.Stream, paths []string) (Restoration, error) {
	for _, path := range paths {
		plain := strings.TrimSuffix(path, packedSuffix)
		for _, path := range []string{plain, plain + packedSuffix} {
			if exists(path) {
				return Restoration{Session: stream.Session, Path: path}, nil
			}
		}
	}
	err := createNew(paths[0], func(w io.Writer) error {
		if !strings.HasSuffix(stream.Path, packedSuffix) {
			return a.Store.Events.WriteStream(ctx, stream, w)
		}
		packer, err := zstd.NewWriter(w)
		if err != nil {
			return err
		}
		return errors.Join(a.Store.Events.WriteStream(ctx, stream, packer), packer.Close())
	})
	restoration := Restoration{Session: stream.Session, Path: paths[0], Written: err == nil}
	if link, ok := errors.AsType[*os.LinkError](err); ok && errors.Is(link, fs.ErrExist) {
		err = nil
	}
	return restoration, err
}

func (a *App) rootsOf(name event.Agent) []string {
	for _, known := range a.Agents {
		if known.Name == name {
			return Roots(known)
		}
	}
	return nil
}

func (a *App) inOwnFolder(stream store.Stream) bool {
	return slices.ContainsFunc(a.rootsOf(stream.Session.Agent), func(root string) bool { return store.InFolder(stream.Path, root) })
}

// movedFolder finds the folder that a stream was read from, and where that is now. They are taken
// for the same if their paths end alike in two parts or more, as in .claude/projects.
func (a *App) movedFolder(stream store.Stream) (old, now string) {
	if a.inOwnFolder(stream) {
		return "", ""
	}
	longest := 0
	for _, root := range a.rootsOf(stream.Session.Agent) {
		parts := strings.Split(root, "/")
		for n := max(longest+1, 2); n < len(parts); n++ {
			ending := "/" + strings.Join(parts[len(parts)-n:], "/")
			if before, _, found := strings.Cut(stream.Path, ending+"/"); found {
				old, now, longest = before+ending, root, n
			}
		}
	}
	return old, now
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
