package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"reins/internal/proc"
)

// ErrBusy says that another process keeps the archive's write lock.
var ErrBusy = errors.New("the archive is locked")

const (
	// writePatience is far above any transaction of ours.
	writePatience = 2 * time.Minute
	// stoppedPatience is for a process that stays stopped although it was woken.
	stoppedPatience = 3 * time.Second
	// readPatience lets a reader wait out one transaction of a reins that is at work.
	readPatience = 8 * time.Second
)

type readingKey struct{}

// ForReading marks work that writes only to catch up with the logs, and can do without. Its writes
// fail with ErrBusy after a second, unless they wait for a reins that is at work.
func ForReading(ctx context.Context) context.Context {
	return context.WithValue(ctx, readingKey{}, true)
}

// whenFree runs a statement that needs the write lock, as soon as it is this process's turn.
func (w *writer) whenFree(ctx context.Context, t *tx, statement string) error {
	defer func() { _ = w.queueLock.Unlock() }()
	reading := ctx.Value(readingKey{}) != nil
	began, nextLook := time.Now(), wakeAfter
	if reading && time.Since(w.gaveUpAt) < wakeAfter {
		began = began.Add(-readPatience) // a reader waits once, not once for each write
	}
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		first, err := w.queueLock.TryLock()
		if err != nil {
			return err
		}
		waited := time.Since(began)
		look := waited >= nextLook
		// A look also tries out of turn, since the queueLock's holder may be frozen.
		if first || look {
			if err := t.script(statement); resultCode(err) != sqlite3.SQLITE_BUSY {
				return err
			}
		}
		if !look {
			continue
		}
		if err := w.reasonToGiveUp(waited, reading); err != nil {
			w.gaveUpAt = time.Now()
			return err
		}
		if !reading {
			w.writers.wakeStopped()
		}
		nextLook = waited + wakeAfter
	}
	return context.Cause(ctx)
}

func (w *writer) reasonToGiveUp(waited time.Duration, reading bool) error {
	holder, err := proc.Find(lockHolder(w.path + "-shm"))
	slog.Debug("waiting for the archive's write lock", "waited", waited, "holder", holder.PID, "stopped", holder.Stopped)
	known, patience := err == nil, writePatience
	switch {
	case reading && known && (holder.Stopped || !slices.Contains(w.writers.between(0, pidLimit), holder.PID)):
		patience = 0
	case reading:
		patience = readPatience
	case holder.Stopped:
		patience = stoppedPatience
	}
	switch {
	case waited < patience:
		return nil
	case holder.Stopped:
		return fmt.Errorf("%w by process %d (%s), which is suspended: continue it with `kill -CONT %[2]d`, or end it", ErrBusy, holder.PID, holder.Name)
	case known:
		return fmt.Errorf("%w by process %d (%s), which is writing to it; try again when it is done", ErrBusy, holder.PID, holder.Name)
	}
	return fmt.Errorf("%w by another process; end any other program that has it open, or try again later", ErrBusy)
}

// lockFiles are never closed, since that would drop the locks that SQLite has on them in this process.
var lockFiles struct {
	sync.Mutex
	open []*os.File
}

// lockHolder asks the system which other process has SQLite's write lock. It returns 0 if none has.
func lockHolder(sharedMemory string) (pid int) {
	const writeLockByte = 120 // https://sqlite.org/walformat.html
	lockFiles.Lock()
	defer lockFiles.Unlock()
	i := slices.IndexFunc(lockFiles.open, func(file *os.File) bool {
		info, err := file.Stat()
		return err == nil && isAt(info, sharedMemory)
	})
	if i < 0 {
		file, err := os.Open(sharedMemory)
		if err != nil {
			return 0
		}
		i, lockFiles.open = len(lockFiles.open), append(lockFiles.open, file)
	}
	lock := syscall.Flock_t{Type: syscall.F_WRLCK, Start: writeLockByte, Len: 1}
	if syscall.FcntlFlock(lockFiles.open[i].Fd(), syscall.F_GETLK, &lock) != nil || lock.Type == syscall.F_UNLCK {
		return 0
	}
	return int(lock.Pid)
}
