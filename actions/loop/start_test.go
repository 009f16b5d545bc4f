package loop

import (
	"os"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"reins/internal/worktree"
)

func TestALockThatOutlivesItsDriverForAMomentIsWaitedFor(t *testing.T) {
	tree := t.TempDir()
	child := flock.New(tree, flock.SetFlag(os.O_RDONLY))
	if err := child.Lock(); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = child.Close() })

	lock, err := new(Service).holdTree(t.Context(), worktree.Tree(tree))

	if err != nil || !lock.Locked() {
		t.Fatalf("the tree is not held: %v", err)
	}
	_ = lock.Close()
}
