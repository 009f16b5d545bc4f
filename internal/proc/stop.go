package proc

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"reins/internal/poll"
)

// Signal signals the process, unless it has ended.
func (id ID) Signal(signal syscall.Signal) error {
	// The handle is taken first: on Linux it is a pidfd, which a reused pid cannot redirect.
	handle, err := os.FindProcess(id.PID)
	if err != nil {
		return ErrGone
	}
	defer func() { _ = handle.Release() }()
	if !id.Alive() {
		return ErrGone
	}
	return handle.Signal(signal)
}

// Descendants returns everything below the roots, leaving out the spared processes, the calling
// process, and all that is below those.
func Descendants(roots, spare []ID) ([]ID, error) {
	all, err := All()
	if err != nil {
		return nil, err
	}
	children := map[int][]ID{}
	for _, info := range all {
		if info.PID != os.Getpid() && !slices.Contains(spare, info.ID) {
			children[info.Parent] = append(children[info.Parent], info.ID)
		}
	}
	family := slices.DeleteFunc(slices.Clone(roots), func(id ID) bool { return !id.Alive() })
	living := len(family)
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i].PID]...)
	}
	return family[living:], nil
}

// Stop ends the roots and then their descendants, except the spared ones. Each gets SIGTERM, and
// SIGKILL if it still runs after the grace period. The roots go first, so that they can log an exit.
func Stop(ctx context.Context, grace time.Duration, roots, spare []ID) error {
	below, err := Descendants(roots, spare)
	if err != nil {
		return err
	}
	if err := end(ctx, grace, roots); err != nil {
		return err
	}
	later, err := Descendants(below, spare)
	if err != nil {
		return err
	}
	return end(ctx, grace, append(below, later...))
}

func end(ctx context.Context, grace time.Duration, ids []ID) error {
	const every, afterKill = 20 * time.Millisecond, 10 * time.Second
	for _, attempt := range []struct {
		signal syscall.Signal
		wait   time.Duration
	}{{syscall.SIGTERM, grace}, {syscall.SIGKILL, afterKill}} {
		for _, id := range ids {
			_ = id.Signal(attempt.signal)  // one that cannot be signalled is reported below
			_ = id.Signal(syscall.SIGCONT) // a suspended one would not hear it
		}
		for deadline := time.Now().Add(attempt.wait); slices.ContainsFunc(ids, ID.Alive) && time.Now().Before(deadline); {
			if err := poll.Sleep(ctx, every); err != nil {
				return err
			}
		}
	}
	if i := slices.IndexFunc(ids, ID.Alive); i >= 0 {
		return fmt.Errorf("process %d would not stop", ids[i].PID)
	}
	return nil
}
