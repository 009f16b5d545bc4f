package tail

import (
	"context"
	"encoding/gob"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"reins/internal/poll"
)

// A command need not look at every log while a watcher follows them. It makes a file in a folder that
// the watcher also watches. The system reports events in order, so by the time that the watcher hears of
// this file, it has heard of every write before it. It answers with the paths that it has yet to finish.

const (
	// answerWithin is how long a command waits before it looks at every log after all.
	answerWithin = 200 * time.Millisecond
	answerPoll   = 200 * time.Microsecond
	// mostUnread is the most paths that are quicker to look at one by one.
	mostUnread = 500
)

// backlog is a watcher's answer: every log in these roots is archived, except at these paths.
type backlog struct {
	// Roots has the inode of each root that exists, which differs for a process that sees other files.
	Roots map[string]uint64
	// Exclusions differs for a process that excludes other folders.
	Exclusions string
	Paths      []string
}

// coverage is how far a watcher can vouch for the logs.
type coverage struct {
	// gaps counts the times that events may have been missed. closed is what it was when the last
	// whole sweep began, and roots are those of that sweep.
	gaps, closed int
	roots        map[string]uint64
	sweptAt      time.Time
	// folders are watched, and blind are the paths that may change with no event.
	folders, blind map[string]bool
	// taken are the paths that are being read.
	taken []string
}

func (t *Tailer) questionsFolder() string {
	folder, archive := filepath.Split(t.store.Path())
	return folder + "." + archive + "." + t.leaseName()
}

func (t *Tailer) exclusionsName() string { return t.store.Privacy.HashedName("") }

// unreadPaths returns the only paths that can have anything new, if a watcher can tell.
func (t *Tailer) unreadPaths(ctx context.Context, roots []root) (_ []string, known bool) {
	if !t.Watched() {
		return nil, false
	}
	question, err := os.CreateTemp(t.questionsFolder(), "")
	if err != nil {
		return nil, false
	}
	defer question.Close()
	defer os.Remove(question.Name())
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	// The watcher removes the file once it has answered.
	for err == nil && poll.Sleep(ctx, answerPoll) == nil {
		_, err = os.Lstat(question.Name())
	}
	var answer backlog
	known = gob.NewDecoder(question).Decode(&answer) == nil && answer.fits(t, roots)
	slog.Debug("asked the watcher", "answered", known, "unread", len(answer.Paths))
	return answer.Paths, known
}

func (b backlog) fits(t *Tailer, roots []root) bool {
	return b.Exclusions == t.exclusionsName() && maps.Equal(b.Roots, inodesOf(roots))
}

// takeQuestions makes the folder for them. It returns "" where events are not known to come in order and in full.
func (w *watcher) takeQuestions() string {
	folder := w.questionsFolder()
	_ = os.RemoveAll(folder) // what a killed watcher left
	if w.budget != nil || !reportsEveryWrite(filepath.Dir(folder)) || os.Mkdir(folder, 0o700) != nil {
		return ""
	}
	if w.notify.Add(folder) != nil {
		_ = os.Remove(folder) // so that nobody waits for an answer
		return ""
	}
	return folder
}

// answer leaves the file empty if it cannot vouch for the logs.
func (w *watcher) answer(question string) {
	defer os.Remove(question)
	answer, known := w.backlog()
	if !known {
		return
	}
	if file, err := os.OpenFile(question, os.O_WRONLY, 0); err == nil {
		_ = gob.NewEncoder(file).Encode(answer) // half an answer counts as none
		_ = file.Close()
	}
}

func (w *watcher) backlog() (_ backlog, known bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := &w.coverage
	paths := slices.Concat(c.taken, slices.Collect(maps.Keys(w.dirty)), slices.Collect(maps.Keys(w.failing)), slices.Collect(maps.Keys(c.blind)))
	return backlog{c.roots, w.exclusionsName(), paths},
		w.status.Watching && !w.status.Polling && w.status.Err == nil && c.gaps == c.closed && len(paths) <= mostUnread
}

// needSweep says that a change may have gone unnoticed. The caller holds the lock.
func (w *watcher) needSweep() {
	w.coverage.gaps++
	poll.Signal(w.sweepNow)
}

func (w *watcher) lockAndNeedSweep() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.needSweep()
}

func (w *watcher) noteBlind(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.coverage.blind[path] = true
}

// noteGone forgets a path that was removed or renamed.
func (w *watcher) noteGone(change fsnotify.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := &w.coverage
	if _, isRoot := w.swept[change.Name]; isRoot { // one that is made anew may get its old inode again
		delete(w.swept, change.Name)
		w.needSweep()
	}
	if change.Has(fsnotify.Rename) && c.folders[change.Name] {
		// The watches below it would go on reporting under their old names.
		for folder := range c.folders {
			if strings.HasPrefix(folder+"/", change.Name+"/") {
				_ = w.notify.Remove(folder) // it may have lost its watch already
				delete(c.folders, folder)
			}
		}
		w.needSweep()
	}
	delete(c.folders, change.Name)
	delete(c.blind, change.Name)
}
