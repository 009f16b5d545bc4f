// Package tail finds the agents' logs, follows them, and hands their bytes to the store.
package tail

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"reins/internal/agent"
	"reins/store"
)

// Tailer reads logs into one archive. It is safe for concurrent use, also with other processes.
type Tailer struct {
	// nextRemotePoll is when Poll may read the APIs again, in Unix nanoseconds.
	nextRemotePoll atomic.Int64
	store          archive
	sources        []source
	// reading holds the paths that a goroutine of this process is at.
	reading sync.Map
	// watchDescriptors is 0 where a watch takes none.
	watchDescriptors int
}

// source is one agent's source with its agent.
type source struct {
	agent.Source
	agent agent.Agent
}

// New returns a tailer for the agents, which are asked in order whose a named file is.
func New(s *store.Store, agents []agent.Agent) *Tailer {
	t := &Tailer{store: archive{file: s, Ingest: s.Ingest, Sessions: s.Sessions, Privacy: s.Privacy}, watchDescriptors: watchDescriptors()}
	for _, a := range agents {
		for _, each := range a.Sources {
			t.sources = append(t.sources, source{each, a})
		}
	}
	return t
}

// Failure is a file, folder or API that could not be read.
type Failure struct {
	Path string
	Err  error
}

func (f Failure) Error() string {
	cause := f.Err
	if pathError, ok := errors.AsType[*fs.PathError](cause); ok && pathError.Path == f.Path {
		cause = pathError.Err
	}
	return fmt.Sprintf("%s: %v", f.Path, cause)
}

func (f Failure) Unwrap() error { return f.Err }

// Report says what one pass over the logs found.
type Report struct {
	// Files were looked at, Changed of them had to be read, and Bytes of those were new.
	Files, Changed int
	Bytes          int64
	Failures       []Failure
	// Outdated counts the sessions that CatchUp has left to be derived again after an upgrade.
	Outdated int
}

// Progress counts the bytes of the files that a pass has to read.
type Progress struct {
	Done, Total int64
	// Files is how many logs are being read.
	Files int
}

// Remember makes paths part of every later pass, in any process, and returns their true names.
// A file must be one that can be read.
func (t *Tailer) Remember(ctx context.Context, paths ...string) ([]string, error) {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		var err error
		resolved[i], err = t.admit(path)
		if err != nil {
			return nil, Failure{path, err}
		}
	}
	for _, path := range resolved {
		if err := t.store.Ingest.RememberPath(ctx, path); err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

func (t *Tailer) admit(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	switch {
	case info.IsDir():
		return path, nil
	case !info.Mode().IsRegular():
		return "", errNotRegular
	case t.isArchive(path):
		return "", errors.New("this is the archive itself")
	}
	if err := t.checkReadable(path); err != nil && !errors.Is(err, agent.ErrNotYet) {
		return "", err
	}
	return path, nil
}

// ReadNew reads everything that is new, the newest logs first. A log that cannot be read is in the
// report; an error means that the archive could not be written. Progress may be nil.
func (t *Tailer) ReadNew(ctx context.Context, progress func(Progress)) (Report, error) {
	return t.catchUp(ctx, progress, t.remotes(), t.unreadPaths)
}

// ReadAll is ReadNew without a watcher's help, so that its report counts every log.
func (t *Tailer) ReadAll(ctx context.Context, progress func(Progress)) (Report, error) {
	return t.catchUp(ctx, progress, t.remotes(), func(context.Context, []root) ([]string, bool) { return nil, false })
}

// CatchUp is ReadNew, and after an upgrade also derives a few sessions again.
func (t *Tailer) CatchUp(ctx context.Context, progress func(Progress)) (Report, error) {
	report, err := t.ReadNew(ctx, progress)
	if err == nil {
		report.Outdated, err = t.deriveSome(ctx)
	}
	return report, err
}

// Poll is ReadNew for a caller that repeats it several times a second. It lets an API rest between
// two reads, the longer the slower it was.
func (t *Tailer) Poll(ctx context.Context) (Report, error) {
	if time.Now().UnixNano() < t.nextRemotePoll.Load() {
		return t.catchUp(ctx, nil, nil, t.unreadPaths)
	}
	return t.ReadNew(ctx, nil)
}

func (t *Tailer) catchUp(ctx context.Context, progress func(Progress), remotes []agent.RemoteSource,
	unread func(context.Context, []root) ([]string, bool)) (Report, error) {
	if err := t.store.Unwritable(); err != nil {
		return Report{}, err
	}
	roots, err := t.roots(ctx)
	if err != nil {
		return Report{}, err
	}
	paths, partial := unread(ctx, roots)
	report, err := t.sweep(ctx, pass{commitSize: bulkCommitSize, gather: bulkGather, progress: progress}, !partial, func() *scan {
		if partial {
			return t.newScan().visitPaths(roots, paths)
		}
		return t.newScan().visitRoots(roots)
	})
	if err != nil {
		return report, err
	}
	for _, remote := range remotes {
		began, rows := time.Now(), t.feed(remote.Origin())
		err := store.ErrConflict
		for errors.Is(err, store.ErrConflict) { // another process was ahead on one session
			err = remote.Read(ctx, remote.Origin(), rows)
		}
		if err != nil {
			report.Failures = append(report.Failures, Failure{remote.Origin(), err})
		}
		report.Bytes += rows.archived
		t.nextRemotePoll.Store(time.Now().Add(time.Second + 4*time.Since(began)).UnixNano())
	}
	return report, ctx.Err()
}

// sweep reads the files of a scan whose stamps have changed. For a whole one, it loads all stamps meanwhile.
func (t *Tailer) sweep(ctx context.Context, p pass, whole bool, findLogs func() *scan) (Report, error) {
	scanned := make(chan *scan, 1)
	go func() { scanned <- findLogs() }()
	err := t.store.Ingest.Derive(ctx)
	var stamps map[string]string
	if err == nil && whole {
		stamps, err = t.store.Ingest.Stamps(ctx)
	}
	found := <-scanned
	if err == nil && !whole && len(found.logs) > 0 {
		var names []string
		for _, l := range found.logs {
			names = append(names, l.path, t.store.Privacy.HashedName(l.path))
		}
		stamps, err = t.store.Ingest.StampsOf(ctx, names)
	}
	if err != nil {
		return Report{}, err
	}
	slices.SortFunc(found.failures, func(a, b Failure) int { return strings.Compare(a.Path, b.Path) })
	files := len(found.logs)
	changed := slices.DeleteFunc(found.logs, func(l logFile) bool {
		return stamps[l.path] == l.stamp() || stamps[t.store.Privacy.HashedName(l.path)] == l.stamp()
	})
	report, err := t.readAll(ctx, p, changed)
	report.Files, report.Failures = files, append(found.failures, report.Failures...)
	return report, err
}

func (t *Tailer) remotes() []agent.RemoteSource {
	var remotes []agent.RemoteSource
	for _, s := range t.sources {
		if remote, ok := s.Source.(agent.RemoteSource); ok && remote.Origin() != "" {
			remotes = append(remotes, remote)
		}
	}
	return remotes
}
