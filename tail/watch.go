package tail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"reins/internal/lease"
	"reins/internal/poll"
)

const (
	// sweepEvery is how late a change is found that no event tells of.
	sweepEvery = time.Minute
	// wholeSweepEvery is how often a sweep looks at every log although the watches seem complete.
	wholeSweepEvery = 30 * time.Minute
	// Without watches, logs that were written lately are polled and the rest swept for.
	pollEvery       = 250 * time.Millisecond
	pollSweepEvery  = 3 * time.Second
	recentFor       = time.Hour
	rootsCheckEvery = 3 * time.Second
)

// Status is how watching stands.
type Status struct {
	// Progress is that of a sweep with much to read, and zero otherwise.
	Progress
	// CaughtUp says that the first sweep is over.
	CaughtUp bool
	// Outdated counts the sessions that have yet to be derived again after an upgrade.
	Outdated int
	// Watching says that this process is the one that follows the files.
	Watching bool
	// Polling says that the watches do not reach to every folder.
	Polling bool
	// Failures are the logs that cannot be read now, by path.
	Failures []Failure
	// Err is why the archive cannot be written now, as on a full disk. It is tried again.
	Err error
}

// watcher is the state of one call to Watch.
type watcher struct {
	*Tailer
	notify *fsnotify.Watcher
	// budget is nil where a watch takes no descriptor.
	budget   *watchBudget
	sweepNow chan struct{}
	readNow  chan struct{}
	live     priority

	mu       sync.Mutex
	status   Status
	onStatus func(Status)
	known    []root
	// swept holds the inode of each root that existed at the last sweep.
	swept map[string]uint64
	// dirty holds the paths to read: true for at once, false for the next revisit.
	dirty map[string]bool
	// recent holds the logs to poll when there are no watches, as they last looked.
	recent   map[string]logFile
	failing  map[string]*backOff
	coverage coverage
}

// Watch keeps the archive up to date until ctx ends. Of the processes that look in the same
// places, one follows the files while the others stand by. Nothing stops it: whatever goes wrong
// is told to onStatus, which must not block, and tried again.
func (t *Tailer) Watch(ctx context.Context, onStatus func(Status)) {
	if onStatus == nil {
		onStatus = func(Status) {}
	}
	w := &watcher{Tailer: t, onStatus: onStatus, sweepNow: make(chan struct{}, 1), readNow: make(chan struct{}, 1),
		dirty: map[string]bool{}, recent: map[string]logFile{}, failing: map[string]*backOff{},
		coverage: coverage{blind: map[string]bool{}}}
	standingBy, elected := context.WithCancel(ctx)
	var sweeping sync.WaitGroup
	watch := func(held context.Context) {
		elected()
		sweeping.Wait()
		w.watch(held)
		if ctx.Err() == nil {
			w.update(func(s *Status) { s.Watching = false })
		}
	}
	var checking sync.WaitGroup
	defer checking.Wait()
	checking.Go(func() {
		for pause(ctx, time.Second, nil) {
			if t.store.Unwritable() != nil {
				w.update(func(*Status) {})
			}
		}
	})
	checking.Go(func() { w.deriveRepeatedly(ctx) })
	role := t.store.Lease(t.leaseName())
	// One that stands by sweeps too, which is how it learns that the archive has caught up.
	delay := time.Second
	if role.Held() {
		delay = 0
	}
	sweeping.Go(func() {
		if pause(standingBy, delay, nil) {
			w.sweepRepeatedly(standingBy)
		}
	})
	if err := role.Serve(ctx, watch); err != nil {
		watch(ctx) // without a working lock, two watchers do no harm and none would
	}
	elected()
	sweeping.Wait()
}

// watch follows the files until ctx ends.
func (w *watcher) watch(ctx context.Context) {
	var err error
	var running sync.WaitGroup
	w.notify, err = fsnotify.NewWatcher()
	if err == nil {
		defer func() { _ = w.notify.Close() }()
		if w.watchDescriptors > 0 {
			w.budget = &watchBudget{notifier: w.notify, descriptors: w.watchDescriptors}
		}
	}
	w.mu.Lock()
	w.coverage = coverage{gaps: w.coverage.gaps + 1, folders: map[string]bool{}, blind: map[string]bool{}}
	w.mu.Unlock()
	if err == nil {
		questions := w.takeQuestions()
		running.Go(func() { w.collectEvents(ctx, questions) })
		defer func() {
			if questions != "" && lease.Check(ctx) == nil { // or else it is the next watcher's
				_ = os.RemoveAll(questions)
			}
		}()
	}
	w.update(func(s *Status) { s.Watching, s.Polling = true, err != nil })
	running.Go(func() { w.sweepRepeatedly(ctx) })
	running.Go(func() { w.checkRepeatedly(ctx) })
	for _, remote := range w.remotes() {
		running.Go(func() { w.followRemote(ctx, remote) })
	}
	w.readDirty(ctx)
	running.Wait()
}

// leaseName differs between processes whose environments point at different logs.
func (t *Tailer) leaseName() string {
	var places []string
	for _, s := range t.sources {
		places = append(places, s.Roots()...)
	}
	for _, remote := range t.remotes() {
		places = append(places, remote.Origin())
	}
	return fmt.Sprintf("watch-%08x", crc32.ChecksumIEEE([]byte(strings.Join(places, "\n"))))
}

// pause waits for the time or the signal, and reports whether ctx lives.
func pause(ctx context.Context, longest time.Duration, signal <-chan struct{}) bool {
	poll.Loop{Changes: signal}.Wait(ctx, longest)
	return ctx.Err() == nil
}

func (w *watcher) update(change func(*Status)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.status
	change(&w.status)
	w.status.Err = cmp.Or(w.store.Unwritable(), w.status.Err)
	w.status.Failures = nil
	for _, path := range slices.Sorted(maps.Keys(w.failing)) {
		w.status.Failures = append(w.status.Failures, w.failing[path].Failure)
	}
	if fmt.Sprint(before) != fmt.Sprint(w.status) {
		w.onStatus(w.status)
	}
}

func (w *watcher) sweepRepeatedly(ctx context.Context) {
	for wait := time.Duration(0); pause(ctx, wait, w.sweepNow); {
		w.sweepOnce(ctx)
		w.mu.Lock()
		wait = sweepEvery
		if w.status.Polling || w.status.Err != nil {
			wait = pollSweepEvery
		}
		w.mu.Unlock()
	}
}

func (w *watcher) sweepOnce(ctx context.Context) {
	const worthShowing = 4 << 20
	roots, err := w.roots(ctx)
	var report Report
	var covered coverage
	var tried []string
	whole := true
	if err == nil {
		w.mu.Lock()
		w.known, w.swept = roots, inodesOf(roots)
		covered = coverage{closed: w.coverage.gaps, roots: maps.Clone(w.swept), sweptAt: time.Now()}
		due := w.status.Watching && time.Since(w.coverage.sweptAt) > wholeSweepEvery
		w.mu.Unlock()
		if !due {
			var known bool
			tried, known = w.unreadPaths(ctx, roots)
			whole = !known
		}
		report, err = w.sweep(ctx, pass{commitSize: liveCommitSize, onBusy: w.markLater, behind: &w.live, progress: func(p Progress) {
			if p.Total > worthShowing {
				w.update(func(s *Status) { s.Progress = p })
			}
		}}, whole, func() *scan {
			if whole {
				return w.noteLogs(w.scanAndWatch(roots))
			}
			return w.noteLogs(w.watchingScan().visitPaths(roots, tried))
		})
	}
	if ctx.Err() != nil {
		return
	}
	w.update(func(s *Status) {
		if whole && err == nil {
			w.coverage.closed, w.coverage.roots, w.coverage.sweptAt = covered.closed, covered.roots, covered.sweptAt
		} else if err != nil {
			w.coverage.gaps++
		}
		maps.DeleteFunc(w.recent, func(_ string, l logFile) bool { return time.Since(l.modified()) > recentFor })
		s.Progress, s.Err, s.CaughtUp = Progress{}, err, s.CaughtUp || err == nil
		w.noteFailures(report.Failures, func(path string) bool {
			return !strings.Contains(path, "://") && (whole || slices.Contains(tried, path))
		})
	})
}

func (w *watcher) scanAndWatch(roots []root) *scan {
	if w.budget == nil {
		return w.watchingScan().visitRoots(roots)
	}
	found := w.newScan().visitRoots(roots)
	added, short := w.budget.spendOn(found.folders())
	if added {
		poll.Signal(w.sweepNow)
	}
	w.update(func(s *Status) { s.Polling = short })
	return found
}

// watchingScan returns a scan that watches the folders which it lists.
func (w *watcher) watchingScan() *scan {
	s := w.newScan()
	s.onFolder, s.onBlind = w.watchFolder, w.noteBlind
	return s
}

func (w *watcher) watchFolder(path string) {
	if w.budget != nil && !w.budget.knows(path) {
		poll.Signal(w.sweepNow)
	}
	if w.notify == nil || w.budget != nil {
		return
	}
	w.mu.Lock()
	w.coverage.folders[path] = true
	w.mu.Unlock()
	if err := w.notify.Add(path); outOfWatches(err) {
		w.update(func(s *Status) { s.Polling = true })
	} else if err != nil || !reportsEveryWrite(path) {
		w.noteBlind(path)
	}
}

func (w *watcher) collectEvents(ctx context.Context, questions string) {
	for {
		select {
		case change := <-w.notify.Events:
			if filepath.Dir(change.Name) == questions {
				if change.Has(fsnotify.Create) {
					w.answer(change.Name)
				}
				continue
			}
			if change.Op == fsnotify.Chmod && strings.HasSuffix(change.Name, walSuffix) {
				continue // our own doing: SQLite sets the file's owner whenever root opens the database
			}
			if change.Has(fsnotify.Remove | fsnotify.Rename) {
				w.noteGone(change)
			}
			if w.budget != nil && w.budget.outdatedBy(change) {
				poll.Signal(w.sweepNow)
			}
			w.mark(strings.TrimSuffix(change.Name, walSuffix))
		case err := <-w.notify.Errors:
			if errors.Is(err, fsnotify.ErrEventOverflow) {
				w.lockAndNeedSweep()
			}
		case <-ctx.Done():
			return
		}
	}
}

// Watched reports whether some process follows these logs, and so keeps the archive current.
func (t *Tailer) Watched() bool { return t.store.Lease(t.leaseName()).Held() }
