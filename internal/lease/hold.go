package lease

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reins/internal/poll"
	"reins/internal/proc"
)

const (
	beatEvery = time.Second
	// staleAfter is how long a holder may go without a heartbeat.
	staleAfter = 5 * time.Second
)

// Hold is one process's tenure of a lease.
type Hold struct {
	path string
	file *os.File
	// lasts ends when the lease is lost or released.
	lasts context.Context
	end   context.CancelFunc
	// overdue counts the pieces of work that have outlasted their Watchdog.
	overdue  atomic.Int32
	released atomic.Bool
}

func newHold(path string, file *os.File) *Hold {
	h := &Hold{path: path, file: file}
	h.lasts, h.end = context.WithCancel(context.Background())
	h.beat()
	go h.keepBeating()
	return h
}

// Release gives the lease up. It may be called again.
func (h *Hold) Release() {
	if h.released.Swap(true) {
		return
	}
	h.end()
	// A child that was just forked shares the lock until it execs, so closing alone may not free it.
	_ = syscall.Flock(int(h.file.Fd()), syscall.LOCK_UN)
	_ = h.file.Close()
}

func (h *Hold) lost() bool { return !isAt(h.file, h.path) }

func (h *Hold) do(ctx context.Context, work func(context.Context) error) error {
	defer h.Release()
	err := work(h.Context(ctx))
	if err != nil && h.lost() {
		return ErrLost
	}
	return err
}

type holdsKey struct{}

// Context returns a context for the work that is done under the lease.
func (h *Hold) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, holdsKey{}, append(slices.Clip(holds(ctx)), h))
}

func holds(ctx context.Context) []*Hold {
	all, _ := ctx.Value(holdsKey{}).([]*Hold)
	return all
}

// Check returns ErrLost if a lease that ctx carries is no longer this process's.
func Check(ctx context.Context) error {
	if slices.ContainsFunc(holds(ctx), (*Hold).lost) {
		return ErrLost
	}
	return nil
}

// Watchdog takes the holder of ctx's leases for hung once limit has passed, until done is called.
// Without it, only a process that does not run at all loses them.
func Watchdog(ctx context.Context, limit time.Duration) (done func()) {
	count := func(change int32) {
		for _, h := range holds(ctx) {
			h.overdue.Add(change)
		}
	}
	timer := time.AfterFunc(limit, func() { count(1) })
	return func() {
		if !timer.Stop() {
			count(-1)
		}
	}
}

func (h *Hold) keepBeating() {
	defer h.end()
	for poll.Sleep(h.lasts, beatEvery) == nil {
		if h.lost() {
			slog.Debug("a lease was lost", "lease", filepath.Base(h.path))
			return
		}
		if h.overdue.Load() <= 0 {
			h.beat()
		}
	}
}

// heartbeat is what a lease's file holds.
type heartbeat struct {
	process proc.ID
	at      time.Duration
}

// beat writes fields of a fixed width, so that each heartbeat covers the last.
func (h *Hold) beat() {
	_, _ = h.file.WriteAt(fmt.Appendf(nil, "%20d %20d %20d\n", proc.Self().PID, proc.Self().Start, uptime()), 0) // one who cannot write loses the lease
}

func readHeartbeat(file *os.File) (b heartbeat) {
	text, _ := io.ReadAll(file)
	_, _ = fmt.Sscan(string(text), &b.process.PID, &b.process.Start, &b.at) // what cannot be read is stale
	return b
}

func (b heartbeat) live() bool {
	info, _ := b.process.Info() // a holder in another container cannot be seen
	return !info.Stopped && (uptime()-b.at).Abs() < staleAfter
}

// uptime is the same in every process, and neither a change of the date nor the machine's sleep moves it.
func uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(uptimeClock, &now) // it fails only for an unknown clock
	return time.Duration(now.Nano())
}
