package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"

	"reins/internal/lease"
)

const pageSize = 8192

// durability is what a commit survives.
type durability string

const (
	durable  durability = "FULL"   // a power cut
	killSafe durability = "NORMAL" // the death of the process; enough for what can be read again
)

// writer is the process's one writing connection.
type writer struct {
	db   *sql.DB
	path string
	// turn is a mutex that serves its waiters in order and lets them give up.
	turn chan struct{}
	// queueLock is held while waiting for SQLite's lock. SQLite's waiters only poll, so without it
	// a process that is indexing would starve the rest.
	queueLock   *flock.Flock
	writers     *writerList
	checkpoints *checkpointer
	version     int
	conn        *sql.Conn
	statements  map[string]*sql.Stmt
	durability  durability
	// gaveUpAt is when a write last failed with ErrBusy.
	gaveUpAt time.Time
	// refuse says why the archive must not be written, if it must not.
	refuse func() error
}

func newWriter(d *database) *writer {
	return &writer{db: d.db, path: d.path, refuse: d.Unwritable, turn: make(chan struct{}, 1), statements: map[string]*sql.Stmt{},
		queueLock: flock.New(d.lockFile("write"), flock.SetPermissions(0o600)), writers: &writerList{path: d.lockFile("writers")},
		checkpoints: &checkpointer{db: d.db, log: d.path + "-wal"}}
}

// write runs change in one transaction that is on disk when it returns, then signals Changes.
func (s *database) write(ctx context.Context, change func(*tx) error) error {
	return s.writeWith(ctx, durable, change)
}

// writeOne is a transaction of one statement.
func (s *database) writeOne(ctx context.Context, level durability, statement string, args ...any) error {
	return s.writeWith(ctx, level, func(t *tx) error { return t.exec(statement, args...) })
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
		s.changes.announce()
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
	if err := w.refuse(); err != nil {
		return err
	}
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
	w.conn, err = w.db.Conn(ctx)
	if err != nil {
		return err
	}
	err = w.whenFree(ctx, t, `PRAGMA busy_timeout = 5; PRAGMA page_size = `+strconv.Itoa(pageSize)+`; PRAGMA journal_mode = WAL;
		PRAGMA cache_size = -20480; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = `+strconv.Itoa(usualLogSize))
	if err != nil {
		err = errors.Join(err, w.conn.Close())
		w.conn = nil
	}
	return err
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
