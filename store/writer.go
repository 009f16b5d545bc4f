package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"reins/internal/lease"
)

const pageSize = 8192

// writePatience is far above any transaction of ours: only a frozen process waits it out.
const writePatience = 2 * time.Minute

var errWriterStuck = fmt.Errorf("another process has been writing to the archive for %s: is a reins suspended?", writePatience)

// durability is what a commit survives.
type durability string

const (
	durable  durability = "FULL"   // a power cut
	killSafe durability = "NORMAL" // the death of the process; enough for what can be read again
)

// writer is the process's one writing connection.
type writer struct {
	db *sql.DB
	// turn is a mutex that serves its waiters in order and lets them give up.
	turn chan struct{}
	// turnstile is held while waiting for SQLite's lock. SQLite's waiters only poll, so without it
	// a process that is indexing would starve the rest.
	turnstile   *flock.Flock
	writers     *writerList
	checkpoints *checkpointer
	version     int
	conn        *sql.Conn
	statements  map[string]*sql.Stmt
	durability  durability
}

func newWriter(db *sql.DB, path string, turnstile *flock.Flock, writers *writerList) *writer {
	return &writer{db: db, turn: make(chan struct{}, 1), turnstile: turnstile, writers: writers, statements: map[string]*sql.Stmt{},
		checkpoints: &checkpointer{db: db, log: path + "-wal"}}
}

// write runs change in one transaction that is on disk when it returns, then signals Changes.
func (s *database) write(ctx context.Context, change func(*tx) error) error {
	return s.writeWith(ctx, durable, change)
}

func (s *database) writeWith(ctx context.Context, level durability, change func(*tx) error) error {
	err := s.writer.transact(ctx, level, func(t *tx) error {
		var version int
		if err := t.queryRow(`PRAGMA user_version`).Scan(&version); err != nil {
			return err
		}
		if err := refuseNewer(version, s.writer.version); err != nil {
			return err
		}
		if err := lease.Check(ctx); err != nil {
			return err
		}
		return change(t)
	})
	if err == nil {
		s.bell.ring()
	}
	return err
}

func (w *writer) transact(ctx context.Context, level durability, change func(*tx) error) error {
	return w.exclusively(ctx, func(t *tx) error {
		if level != w.durability {
			if err := t.script("PRAGMA synchronous = " + string(level)); err != nil {
				return err
			}
			w.durability = level
		}
		if err := w.whenFree(ctx, t, "BEGIN IMMEDIATE"); err != nil {
			return err
		}
		err := change(t)
		if err == nil {
			err = t.exec("COMMIT")
		}
		if err != nil {
			_ = t.exec("ROLLBACK") // fails only when SQLite has rolled back already, as on a full disk
			return err
		}
		w.checkpoints.afterCommit(t.ctx)
		return nil
	})
}

// exclusively lends out the connection, outside any transaction.
func (w *writer) exclusively(ctx context.Context, use func(*tx) error) error {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	defer w.writers.join()()
	// The driver starts a goroutine for each statement that can be cancelled.
	t := &tx{ctx: context.WithoutCancel(ctx), writer: w}
	if w.conn == nil {
		if err := w.connect(ctx, t); err != nil {
			return err
		}
	}
	return use(t)
}

// connect also sets the file's own format, which a new archive and a backup both lack.
func (w *writer) connect(ctx context.Context, t *tx) (err error) {
	if w.conn, err = w.db.Conn(ctx); err != nil {
		return err
	}
	err = w.whenFree(ctx, t, `PRAGMA busy_timeout = 5; PRAGMA page_size = `+strconv.Itoa(pageSize)+`; PRAGMA journal_mode = WAL;
		PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = `+strconv.Itoa(usualLogSize))
	if err != nil {
		err = errors.Join(err, w.conn.Close())
		w.conn = nil
	}
	return err
}

// whenFree runs a statement that needs the write lock, as soon as it is this process's turn.
func (w *writer) whenFree(ctx context.Context, t *tx, statement string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, writePatience, errWriterStuck)
	defer cancel()
	defer func() { _ = w.turnstile.Unlock() }()
	for woken := time.Now(); ctx.Err() == nil; time.Sleep(time.Millisecond) {
		first, err := w.turnstile.TryLock()
		if err != nil {
			return err
		}
		if first {
			if err := t.script(statement); resultCode(err) != sqlite3.SQLITE_BUSY {
				return err
			}
		}
		if time.Since(woken) > wakeAfter {
			w.writers.wakeStopped()
			woken = time.Now()
		}
	}
	return context.Cause(ctx)
}

func (w *writer) close() error {
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	w.writers.close()
	if w.conn == nil {
		return nil
	}
	var errs []error
	for _, statement := range w.statements {
		errs = append(errs, statement.Close())
	}
	errs = append(errs, w.checkpoints.exclude(w.conn.Close))
	clear(w.statements)
	w.conn = nil
	return errors.Join(errs...)
}

// resultCode returns SQLite's primary result code, or zero for any other error.
func resultCode(err error) int {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		return cause.Code() & 0xff
	}
	return 0
}
