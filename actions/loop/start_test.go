package loop

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"reins/internal/worktree"
	"reins/store"
)

func TestALockThatOutlivesItsDriverForAMomentIsWaitedFor(t *testing.T) {
	archive, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "reins.db"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	tree := t.TempDir()
	child := flock.New(tree, flock.SetFlag(os.O_RDONLY))
	if err := child.Lock(); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = child.Close() })

	hold, err := (&Service{store: archive}).holdTree(t.Context(), worktree.Tree(tree))

	if err != nil || !hold.folder.Locked() {
		t.Fatalf("the tree is not held: %v", err)
	}
	hold.Release()
}
