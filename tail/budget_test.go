package tail

import (
	"maps"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

// kqueue stands in for fsnotify on macOS, which opens a folder and everything in it.
type kqueue struct {
	entries, open map[string]int
	limit         int
}

func (k *kqueue) Add(folder string) error {
	k.open[folder] = k.entries[folder] + 1
	total := 0
	for _, descriptors := range k.open {
		total += descriptors
	}
	if total > k.limit {
		return syscall.EMFILE
	}
	return nil
}

func (k *kqueue) Remove(folder string) error {
	delete(k.open, folder)
	return nil
}

func TestWatchesGoToRecentFoldersWithinTheBudget(t *testing.T) {
	system := &kqueue{entries: map[string]int{"huge": 5000, "a": 59, "b": 59, "small": 9}, open: map[string]int{}, limit: 100}
	budget := &watchBudget{notifier: system, descriptors: 100}
	sweep := func(wantAdded bool, newestFirst []string, want ...string) {
		t.Helper()
		var folders []folder
		for age, path := range newestFirst {
			folders = append(folders, folder{path, system.entries[path], time.Unix(int64(100-age), 0)})
		}
		added, short := budget.spendOn(folders)
		if got := slices.Sorted(maps.Keys(system.open)); !slices.Equal(got, want) || added != wantAdded || short != (len(want) < len(folders)) {
			t.Fatalf("it watches %v, want %v; added %t, short %t", got, want, added, short)
		}
	}
	sweep(true, []string{"huge", "a", "b", "small"}, "a", "small")
	sweep(false, []string{"huge", "a", "b", "small"}, "a", "small")
	sweep(true, []string{"b", "huge", "a", "small"}, "b", "small")
	sweep(false, []string{"b", "small"}, "b", "small")
	for file := range 31 {
		if kept := !budget.outdatedBy(fsnotify.Event{Name: "b/new", Op: fsnotify.Create}); kept != (file < 30) || kept != (system.open["b"] > 0) {
			t.Fatalf("after %d new files: kept %t, open %v", file+1, kept, system.open)
		}
	}
	system.limit = 20 // the system runs out before the budget does
	sweep(false, []string{"b"})
}
