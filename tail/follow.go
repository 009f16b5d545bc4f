package tail

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"reins/internal/agent"
	"reins/internal/poll"
)

const (
	// revisitAfter is when a log is looked at again that was busy, or too fresh to be stamped.
	revisitAfter = 300 * time.Millisecond
	firstBackOff = time.Second
	// largeRead is more than an agent writes at once. A sweep reads it, so that live events do not wait.
	largeRead = 8 << 20
	// liveBacklog lets many agents' appends share a commit, since each commit waits for one of a sweep.
	liveBacklog = 32
)

// backOff spaces out the attempts on a log that keeps failing.
type backOff struct {
	Failure
	delay time.Duration
	until time.Time
}

func outOfWatches(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

func (w *watcher) mark(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	failing, ok := w.failing[path]
	w.dirty[path] = !ok || w.store.Clock().Now().After(failing.until)
	poll.Signal(w.readNow)
}

// markLater leaves a path for the next revisit.
func (w *watcher) markLater(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.dirty[path] {
		w.dirty[path] = false
	}
	poll.Signal(w.readNow)
}

// takeDirty returns the paths that are due, and whether any are left for later.
func (w *watcher) takeDirty(revisit bool) (paths []string, roots []root, left bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path, urgent := range w.dirty {
		if failing, ok := w.failing[path]; urgent || revisit && (!ok || w.store.Clock().Now().After(failing.until)) {
			paths = append(paths, path)
			delete(w.dirty, path)
		}
	}
	w.coverage.taken = paths
	return paths, w.known, len(w.dirty) > 0
}

// readDirty reads the logs that events name, beside any sweep, however long that takes.
func (w *watcher) readDirty(ctx context.Context) {
	revisited := time.Now()
	for wait := sweepEvery; pause(ctx, wait, w.readNow); {
		revisit := time.Since(revisited) >= revisitAfter
		if revisit {
			revisited = time.Now()
		}
		paths, roots, left := w.takeDirty(revisit)
		wait = sweepEvery
		if left {
			wait = revisitAfter
		}
		if len(paths) > 0 {
			w.readPaths(ctx, paths, roots)
		}
	}
}

func (w *watcher) readPaths(ctx context.Context, paths []string, roots []root) {
	defer w.live.claim()()
	found := w.watchingScan().visitPaths(roots, paths)
	logs := slices.DeleteFunc(found.logs, w.leaveToSweep)
	w.noteLogs(&scan{logs: logs})
	report, err := w.readAll(ctx, pass{commitSize: liveCommitSize, backlog: liveBacklog, onBusy: w.markLater}, logs)
	if ctx.Err() != nil {
		return
	}
	w.update(func(s *Status) {
		if err != nil {
			s.Err = err
			w.needSweep() // which keeps trying
		}
		w.coverage.taken = nil
		w.noteFailures(append(found.failures, report.Failures...), func(path string) bool { return slices.Contains(paths, path) })
	})
}

// leaveToSweep hands on a large file that has just appeared, such as a copy of an old log.
func (w *watcher) leaveToSweep(l logFile) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if l.state.size-w.recent[l.path].state.size < largeRead {
		return false
	}
	w.recent[l.path] = l
	w.needSweep()
	return true
}

// noteLogs remembers which logs were written lately, and which must be read again once they settle.
func (w *watcher) noteLogs(found *scan) *scan {
	for _, l := range found.logs {
		if !l.settled {
			w.markLater(l.path)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, l := range found.logs {
		if time.Since(l.modified()) < recentFor {
			w.recent[l.path] = l
		}
	}
	return found
}

// noteFailures replaces what is known of the paths that were tried. The caller holds the lock.
func (w *watcher) noteFailures(failures []Failure, tried func(path string) bool) {
	before := maps.Clone(w.failing)
	maps.DeleteFunc(w.failing, func(path string, _ *backOff) bool { return tried(path) })
	for _, failure := range failures {
		delay := firstBackOff
		if earlier, ok := before[failure.Path]; ok {
			delay = min(2*earlier.delay, sweepEvery)
		}
		w.failing[failure.Path] = &backOff{Failure: failure, delay: delay, until: w.store.Clock().Now().Add(delay)}
	}
}

// checkRepeatedly notices what no watch reports: a root that appears, is made anew or is named by
// another process and, when there are no watches, a recent log that changes.
func (w *watcher) checkRepeatedly(ctx context.Context) {
	for wait := pollEvery; pause(ctx, wait, nil); {
		roots, err := w.roots(ctx)
		inodes := inodesOf(roots)
		w.mu.Lock()
		if err == nil && !maps.Equal(inodes, w.swept) {
			w.swept = inodes
			w.needSweep()
		}
		var polled []logFile
		wait = rootsCheckEvery
		if w.status.Polling {
			wait, polled = pollEvery, slices.Collect(maps.Values(w.recent))
		}
		w.mu.Unlock()
		for _, l := range polled {
			if info, err := os.Stat(l.path); err == nil && newLogFile(root{source: l.source}, l.path, stateOf(info)).stamp() != l.stamp() {
				w.mark(l.path)
			}
		}
	}
}

// inodesOf identifies the roots that exist.
func inodesOf(roots []root) map[string]uint64 {
	inodes := map[string]uint64{}
	for _, r := range roots {
		if info, err := os.Stat(r.path); err == nil {
			inodes[r.path] = stateOf(info).inode
		}
	}
	return inodes
}

func (w *watcher) followRemote(ctx context.Context, remote agent.RemoteSource) {
	for delay := firstBackOff; ; delay = min(2*delay, sweepEvery) {
		err := remote.Follow(ctx, w.feed(remote.Origin()))
		if err != nil && ctx.Err() == nil {
			w.update(func(*Status) { w.failing[remote.Origin()] = &backOff{Failure: Failure{remote.Origin(), err}} })
		}
		if !pause(ctx, delay, nil) {
			return
		}
		w.update(func(*Status) { delete(w.failing, remote.Origin()) })
	}
}
