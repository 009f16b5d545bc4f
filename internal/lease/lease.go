// Package lease grants a role to one process at a time. It is a file lock that a holder also loses
// by being stopped or hung.
//
// A holder may wake after another has taken its place. Its context therefore carries the lease, and
// whatever acts under that context calls [Check] first, as every write to the archive does.
package lease

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"reins/internal/poll"
	"reins/internal/proc"
)

const (
	// retryEvery is for work that waits its turn, and standByEvery for a role that is held for hours.
	retryEvery   = 10 * time.Millisecond
	standByEvery = 250 * time.Millisecond
	// secondLook lets a process that has only just locked the file write its first heartbeat.
	secondLook = 100 * time.Millisecond
)

// ErrLost says that another process has taken the lease.
var ErrLost = errors.New("another reins took over while this one was suspended or hung")

// Lease is a role, which the processes that name the same file compete for.
type Lease struct {
	Path string
	// AfterTakeover, if set, runs when the lease is taken from a process that still lives. It waits
	// for what that process had begun after its last Check.
	AfterTakeover func(context.Context) error
}

// Holder returns the process that has the lease, unless none has or that one is stopped or hung.
func (l Lease) Holder() (_ proc.ID, held bool) {
	file, err := os.Open(l.Path)
	if err != nil {
		return proc.ID{}, false
	}
	defer file.Close()
	if free, err := tryLock(file, syscall.LOCK_SH); free || err != nil {
		return proc.ID{}, false
	}
	if beat := readHeartbeat(file); beat.live() {
		return beat.process, true
	}
	return proc.ID{}, false
}

// Held reports whether a process has the lease and is at work.
func (l Lease) Held() bool {
	_, held := l.Holder()
	return held
}

// Try takes the lease. It returns nil if another process has it and is at work.
func (l Lease) Try(ctx context.Context) (*Hold, error) {
	for look := 1; ; look++ {
		hold, stuck, err := l.lock()
		switch {
		case !stuck:
			return hold, err
		case look == 2:
			return l.takeOver(ctx)
		}
		time.Sleep(secondLook)
	}
}

// lock takes the lease if it is free, and otherwise reports whether its holder seems stuck.
func (l Lease) lock() (_ *Hold, stuck bool, _ error) {
	file, err := os.OpenFile(l.Path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, false, err
	}
	free, err := tryLock(file, syscall.LOCK_EX)
	if free && isAt(file, l.Path) {
		return newHold(l.Path, file), false, nil
	}
	defer file.Close()
	return nil, err == nil && !readHeartbeat(file).live() && isAt(file, l.Path), err
}

// takeOver puts a new file in the place of the locked one, which is all that its holder then locks.
func (l Lease) takeOver(ctx context.Context) (*Hold, error) {
	slog.Debug("taking a lease from a process that is stopped or hung", "lease", filepath.Base(l.Path))
	file, err := os.CreateTemp(filepath.Dir(l.Path), filepath.Base(l.Path)+".")
	if err != nil {
		return nil, err
	}
	hold := newHold(l.Path, file)
	_, err = tryLock(file, syscall.LOCK_EX)
	if err == nil {
		err = os.Rename(file.Name(), l.Path)
	}
	if err == nil && l.AfterTakeover != nil {
		err = l.AfterTakeover(ctx)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // it is gone if it was renamed
		hold.Release()
		return nil, err
	}
	return hold, nil
}

// Acquire waits for the lease.
func (l Lease) Acquire(ctx context.Context) (*Hold, error) { return l.await(ctx, retryEvery) }

func (l Lease) await(ctx context.Context, every time.Duration) (*Hold, error) {
	for ctx.Err() == nil {
		if hold, err := l.Try(ctx); hold != nil || err != nil {
			return hold, err
		}
		poll.Loop{}.Wait(ctx, every)
	}
	return nil, ctx.Err()
}

// Do waits for the lease, and does one piece of work under it. Work that fails after the lease was
// lost gives ErrLost.
func (l Lease) Do(ctx context.Context, work func(context.Context) error) error {
	hold, err := l.Acquire(ctx)
	if err != nil {
		return err
	}
	return hold.do(ctx, work)
}

// DoIfFree is Do for work that any holder would do. It returns nil if another has or takes the lease.
func (l Lease) DoIfFree(ctx context.Context, work func(context.Context) error) error {
	hold, err := l.Try(ctx)
	if hold == nil {
		return err
	}
	if err := hold.do(ctx, work); !errors.Is(err, ErrLost) {
		return err
	}
	return nil
}

// Serve stands by for the lease, and plays the role until ctx ends. If the lease is lost, the
// role's context ends and Serve stands by again. An error means that the file cannot be locked.
func (l Lease) Serve(ctx context.Context, role func(context.Context)) error {
	for {
		hold, err := l.await(ctx, standByEvery)
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return err
		}
		held, cancel := context.WithCancel(hold.Context(ctx))
		context.AfterFunc(hold.lasts, cancel)
		role(held)
		hold.Release()
	}
}

func tryLock(file *os.File, how int) (locked bool, _ error) {
	err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

func isAt(file *os.File, path string) bool {
	own, ownErr := file.Stat()
	named, err := os.Stat(path)
	return ownErr == nil && err == nil && os.SameFile(own, named)
}
