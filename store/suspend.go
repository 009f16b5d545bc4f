package store

import (
	"context"
	"log/slog"
	"net/url"
	"os"
	"syscall"
	"time"

	"reins/internal/lease"
	"reins/internal/proc"
)

// SQLite's write lock is the one lock that cannot be taken from a suspended process. So a reins
// suspends itself between transactions, and one that was stopped inside a transaction is woken for
// long enough to end it.

// wakeAfter is how long a write waits before it looks for a stopped writer.
const wakeAfter = time.Second

// pidLimit is above every pid.
const pidLimit = 1 << 22

// Lease returns the named role among the users of this archive. A write fails with lease.ErrLost if
// its context carries a lease that has been lost.
func (s *database) Lease(name string) lease.Lease {
	return lease.Lease{Path: s.lockFile(name), AfterTakeover: func(ctx context.Context) error {
		return s.write(ctx, func(*tx) error { return nil })
	}}
}

func (s *database) lockFile(name string) string { return s.path + "." + url.PathEscape(name) + ".lock" }

// BetweenWrites calls do once this process is in no transaction, or else when ctx ends, and begins
// none meanwhile.
func (s *database) BetweenWrites(ctx context.Context, do func()) {
	select {
	case s.writer.turn <- struct{}{}:
		defer func() { <-s.writer.turn }()
	case <-ctx.Done():
	}
	do()
}

// writerList names the processes that write or wait to. Each locks the byte at its own pid, since the
// system says who holds such a lock, and forgets it when that process dies. The list is only an
// aid, so writing goes on without it.
type writerList struct {
	path string
	file *os.File
}

func (l *writerList) join() (leave func()) {
	if l.file == nil {
		l.file, _ = os.OpenFile(l.path, os.O_CREATE|os.O_RDWR, 0o600)
	}
	set := func(kind int16) {
		_ = syscall.FcntlFlock(l.file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: kind, Start: int64(os.Getpid()), Len: 1})
	}
	set(syscall.F_RDLCK)
	return func() { set(syscall.F_UNLCK) }
}

func (l *writerList) close() {
	_ = l.file.Close() // nothing was written to it
	l.file = nil
}

// wakeStopped continues each stopped writer, and asks it to suspend itself again.
func (l *writerList) wakeStopped() {
	for _, pid := range l.between(0, pidLimit) {
		if info, err := proc.Find(pid); err == nil && info.Stopped {
			slog.Debug("waking a stopped process, so that it ends its write", "pid", pid)
			_, _ = info.Signal(syscall.SIGCONT), info.Signal(syscall.SIGTSTP) // one that has ended holds nothing
		}
	}
}

// between lists the other writers in a range of pids. The system names only one at a time.
func (l *writerList) between(from, to int64) []int {
	lock := syscall.Flock_t{Type: syscall.F_WRLCK, Start: from, Len: to - from}
	if from >= to || syscall.FcntlFlock(l.file.Fd(), syscall.F_GETLK, &lock) != nil || lock.Type == syscall.F_UNLCK {
		return nil
	}
	return append(append(l.between(from, lock.Start), int(lock.Pid)), l.between(lock.Start+1, to)...)
}
