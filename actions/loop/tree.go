package loop

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"reins/internal/lease"
	"reins/internal/proc"
	"reins/internal/worktree"
	"reins/store"
)

var errTreeHeld = errors.New("a run is going on in this working tree")

// treeHold is the right to change a working tree's run. The lease grants it among the users of one
// archive. A lock on the folder itself, which writes nothing there, keeps other archives' runs out.
type treeHold struct {
	*lease.Hold
	folder *flock.Flock
	// locker has the folder's lock. It is an earlier driver for as long as that one is suspended.
	locker proc.ID
}

func (s *Service) treeLease(tree worktree.Tree) lease.Lease {
	return s.store.Lease(fmt.Sprintf("run-%.8x", sha256.Sum256([]byte(tree))))
}

// holdTree waits a moment: a child that a killed driver had just forked shares its locks until it execs.
func (s *Service) holdTree(ctx context.Context, tree worktree.Tree) (*treeHold, error) {
	const moment, retry = 2 * time.Second, 10 * time.Millisecond
	for deadline := time.Now().Add(moment); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(retry) {
		if hold, err := s.tryTree(ctx, tree); hold != nil || err != nil {
			return hold, err
		}
	}
	run, found, err := s.newest(ctx, store.RunFilter{Tree: string(tree)})
	if found && !run.State.Ended() {
		return nil, fmt.Errorf("%w: run %d, driven by process %d; `reins runs show` says how it stands", errTreeHeld, run.ID, run.Driver.PID)
	}
	return nil, cmp.Or(err, errTreeHeld)
}

// tryTree returns nil if the tree is held.
func (s *Service) tryTree(ctx context.Context, tree worktree.Tree) (*treeHold, error) {
	held, err := s.treeLease(tree).Try(ctx)
	if held == nil {
		return nil, err
	}
	last, _, err := s.newest(ctx, store.RunFilter{Tree: string(tree)})
	hold := &treeHold{held, flock.New(string(tree), flock.SetFlag(os.O_RDONLY)), last.Locker}
	if err != nil || !hold.lockFolder() && (!hold.locker.Alive() || hold.locker == proc.Self()) {
		hold.Release()
		return nil, err
	}
	return hold, nil
}

// lockFolder reports false if another process has the folder's lock.
func (h *treeHold) lockFolder() bool {
	locked, err := h.folder.TryLock()
	if locked {
		h.locker = proc.Self()
	}
	return locked || err != nil // NFS locks only what is open for writing, so there the lease must do
}

// Release lets go of the tree.
func (h *treeHold) Release() {
	_ = h.folder.Close() // nothing was written to it
	h.Hold.Release()
}
