package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

// RestoreInto is Restore for a session that is to go on in dir, whichever machine it ran on. It writes the files where this
// machine's agent looks for the sessions of dir, reads them in, and makes dir the session's directory.
func (a *App) RestoreInto(ctx context.Context, key event.SessionKey, dir string) (done []Restoration, err error) {
	dir, err = realDirectory(a.Cwd, dir)
	if err != nil {
		return nil, err
	}
	if a.Store.Privacy.Excludes(dir) {
		return nil, fmt.Errorf("the config excludes %s, so reins would not follow the session there: choose another directory", dir)
	}
	family, err := a.Relatives.WithSubagents(ctx, key)
	if err != nil {
		return nil, err
	}
	type placed struct {
		stream store.Stream
		path   string
	}
	var files []placed
	for _, session := range family { // all is checked before anything is written
		streams, err := a.Store.Ingest.AllStreams(ctx, session.Key)
		if err != nil {
			return nil, err
		}
		for _, copies := range store.Files(slices.DeleteFunc(streams, func(s store.Stream) bool { return s.Rows })) {
			path, err := a.placeIn(ctx, dir, copies[0])
			if err != nil {
				return nil, err
			}
			files = append(files, placed{copies[0], path})
		}
	}
	for _, file := range files {
		restoration, err := a.restoreFile(ctx, file.stream, []string{file.path})
		if err != nil {
			return done, fmt.Errorf("restoring %s: %w", restoration.Path, err)
		}
		done = append(done, restoration)
	}
	if len(done) == 0 {
		return nil, nil
	}
	if err := a.Store.Sessions.MoveTo(ctx, family, dir); err != nil {
		return done, err
	}
	_, err = a.Tailer.ReadNew(ctx, nil)
	return done, err
}

// realDirectory follows links, since an agent knows its directory by the name that the system gives it.
func realDirectory(cwd, dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(cwd, dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory: check the session's work out there first", dir)
	}
	return filepath.EvalSymlinks(dir)
}

// placeIn returns where a stream's file belongs here. Its old path may come from another machine, so the result counts only if it
// lies in the agent's own folder, and the agent's source would take that file for this same part of this same session.
func (a *App) placeIn(ctx context.Context, dir string, stream store.Stream) (string, error) {
	head, err := a.Store.Events.StreamHead(ctx, stream, agent.HeadSize)
	if err != nil {
		return "", err
	}
	id, _, _ := strings.Cut(stream.Session.ID, "@") // a namesake's log has only its short id
	for _, source := range a.fileSourcesOf(stream.Session.Agent) {
		path, err := placeBelow(source, dir, stream.PathThere())
		if err != nil {
			return "", err
		}
		if path == "" || !source.Matches(path) {
			continue
		}
		if read, err := source.Describe(path, head); err == nil && (read.Session.ID == id || read.Session == stream.Session) && read.Layout == stream.Layout {
			return path, a.refuseOtherCopy(ctx, stream, path)
		}
	}
	return "", fmt.Errorf("%s has no place among the logs of %s here; `reins export` prints the session", stream.Path, stream.Session.Agent)
}

func (a *App) fileSourcesOf(name event.Agent) (sources []agent.FileSource) {
	for _, known := range a.Agents {
		for _, source := range known.Sources {
			if files, ok := source.(agent.FileSource); ok && known.Name == name && len(files.Roots()) > 0 {
				sources = append(sources, files)
			}
		}
	}
	return sources
}

// placeBelow keeps what followed the agent's folder in the old path, but for the project's folder. It returns "" if that would lead elsewhere.
func placeBelow(source agent.FileSource, dir, old string) (string, error) {
	root := source.Roots()[0]
	below, found := "", false
	for _, ending := range []string{filepath.Join(filepath.Base(filepath.Dir(root)), filepath.Base(root)), filepath.Base(root)} {
		if at := strings.LastIndex(old, "/"+ending+"/"); at >= 0 && !found {
			below, found = old[at+len(ending)+2:], true
		}
	}
	if !found {
		below = filepath.Base(old)
	}
	if projects, ok := source.(agent.ProjectSource); ok {
		folder, err := projects.ProjectFolder(dir)
		if err != nil {
			return "", err
		}
		root, below = filepath.Join(root, folder), below[strings.IndexByte(below, '/')+1:]
	}
	if !filepath.IsLocal(below) || strings.Contains("/"+below, "/.") {
		return "", nil
	}
	return filepath.Join(root, below), nil
}

// refuseOtherCopy keeps a session that comes back to this machine from going on from the log that it left behind.
func (a *App) refuseOtherCopy(ctx context.Context, stream store.Stream, path string) error {
	if stream.Host == "" || stream.Side || strings.HasSuffix(path, packedSuffix) {
		return nil
	}
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if err := a.Store.Events.WriteStream(ctx, stream, sameAs{file}); !errors.Is(err, errDiffers) {
		return err
	}
	return fmt.Errorf("%s lacks what the session did on %s, and reins overwrites no log: delete that file, which is archived, and try again", path, stream.Host)
}

var errDiffers = errors.New("the bytes differ")

// sameAs is a writer that takes only what a file has next.
type sameAs struct{ file io.Reader }

func (s sameAs) Write(want []byte) (int, error) {
	have := make([]byte, len(want))
	if _, err := io.ReadFull(s.file, have); err != nil || !bytes.Equal(have, want) {
		return 0, errDiffers
	}
	return len(want), nil
}
