package tail

import (
	"cmp"
	"log/slog"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// notifier tells of changes in the folders that it is given.
type notifier interface {
	Add(folder string) error
	Remove(folder string) error
}

// folder is one that a scan has listed.
type folder struct {
	path    string
	entries int
	// modified is the last change to the folder or to a log in it.
	modified time.Time
}

// watchDescriptors is how many descriptors watching may take, or 0 where a watch takes none.
// On macOS a watched folder takes one for itself and one for everything in it.
func watchDescriptors() int {
	const most, share = 2048, 4
	if runtime.GOOS != "darwin" {
		return 0
	}
	limit := syscall.Rlimit{Cur: 256} // the least that macOS gives
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int(max(1, min(limit.Cur/share, most)))
}

// watchBudget watches the folders that changed last, as far as its descriptors reach.
type watchBudget struct {
	notifier    notifier
	descriptors int

	mu   sync.Mutex
	left int
	// watched has every folder of the last sweep.
	watched map[string]bool
}

// spendOn chooses among all folders anew. It reports whether it began to watch any, whose logs may
// have changed since they were listed, and whether any is left to be polled.
func (b *watchBudget) spendOn(folders []folder) (added, short bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	slices.SortFunc(folders, func(x, y folder) int { return cmp.Or(y.modified.Compare(x.modified), cmp.Compare(x.path, y.path)) })
	chosen := map[string]bool{}
	b.left = b.descriptors
	for _, f := range folders {
		chosen[f.path] = f.entries < b.left
		if chosen[f.path] {
			b.left -= f.entries + 1
		}
	}
	for path, watched := range b.watched {
		if watched && !chosen[path] {
			_ = b.notifier.Remove(path) // a deleted folder has lost its watch already
		}
	}
	for path, wanted := range chosen {
		// Adding again costs nothing, and renews the watch of a folder that was made anew.
		if wanted && b.notifier.Add(path) != nil {
			_ = b.notifier.Remove(path) // it may hold some of the folder's files
			chosen[path] = false
		}
		added, short = added || chosen[path] && !b.watched[path], short || !chosen[path]
	}
	b.watched = chosen
	slog.Debug("watches", "folders", len(folders), "descriptors", b.descriptors-b.left, "polling", short)
	return added, short
}

// knows reports whether the last sweep met the folder.
func (b *watchBudget) knows(path string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, known := b.watched[path]
	return known
}

// outdatedBy reports whether a change calls for a new choice: a folder has gone, or a new file was
// one too many. Its folder is then given up at once.
func (b *watchBudget) outdatedBy(change fsnotify.Event) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	folder := filepath.Dir(change.Name)
	if !change.Has(fsnotify.Create) || !b.watched[folder] {
		return change.Has(fsnotify.Remove|fsnotify.Rename) && b.watched[change.Name]
	}
	b.left--
	if b.left < 0 {
		_ = b.notifier.Remove(folder) // a deleted folder has lost its watch already
		b.watched[folder] = false
	}
	return b.left < 0
}
