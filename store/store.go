// Package store is the SQLite archive: the raw bytes of every log, what is derived from them, and
// the journal. Any number of processes may share one archive, and any may be killed at any moment.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	_ "modernc.org/sqlite" // the driver

	"reins/internal/clock"
	"reins/internal/event"
)

// ErrCorrupt says that the archive's own bytes are damaged.
var ErrCorrupt = errors.New("the archive is corrupt")

// ErrNotFound says that the archive has no such session or event.
var ErrNotFound = errors.New("not in the archive")

// Formats are the decoders that the store is handed, by agent.
type Formats map[event.Agent]event.Format

// Store is an open archive. Its methods are grouped by subject, so that a user can be handed only
// the ones that it needs. It is safe for concurrent use.
type Store struct {
	*database
	Sessions Sessions
	Events   Events
	Index    Index
	Spending Spending
	Journal  Journal
	Live     Live
	Guards   Guards
	Runs     Runs
	Notes    Notes
	Inputs   Inputs
	Ingest   Ingest
	Privacy  Privacy
	Health   Health
	Fleet    Fleet
}

// database is what all subjects share.
type database struct {
	path    string
	formats Formats
	db      *sql.DB
	// often is db for the reads that run for every log.
	often    *preparedReads
	writer   *writer
	changes  *changeSignal
	chunks   *chunkCache
	families familyCache
	bodies   *bodyCache
	clock    clock.Clock
	// excluded are the folders whose sessions are withheld.
	excluded atomic.Pointer[[]string]
	// file is what path named when it was opened.
	file fs.FileInfo
	// readOnly is why the archive was opened only for reading, and scratch the folder of a copy that is read in its place.
	readOnly error
	scratch  string
}

// Open opens the archive at path, making or migrating it as needed.
func Open(ctx context.Context, path string, formats Formats) (*Store, error) {
	s, err := open(ctx, path, formats)
	if err != nil {
		return nil, fmt.Errorf("archive %s: %w", path, err)
	}
	return s, nil
}

func open(ctx context.Context, path string, formats Formats) (*Store, error) {
	path, err := createPrivately(path)
	if err != nil {
		return nil, err
	}
	s, err := openFile(ctx, path, formats, url.Values{"mode": {"rw"}})
	if info, missing := os.Stat(path); CannotWrite(err) && missing == nil && info.Size() > 0 {
		return openReadOnly(ctx, path, formats, err)
	}
	return s, err
}

func openFile(ctx context.Context, path string, formats Formats, settings url.Values) (*Store, error) {
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	db, err := openWith(path, settings)
	if err != nil {
		return nil, err
	}
	s := newStore(&database{path: path, file: file, formats: formats, db: db, often: &preparedReads{db: db}, changes: newChangeSignal(path + ".changed"),
		chunks: &chunkCache{}, bodies: &bodyCache{}})
	s.writer = newWriter(s.database)
	s.excluded.Store(new([]string))
	if settings.Get("mode") == "ro" {
		s.readOnly = syscall.EROFS
	}
	if err := s.migrate(ctx, migrations()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openDatabase(path string, pragmas ...string) (*sql.DB, error) {
	return openWith(path, url.Values{"_pragma": pragmas})
}

func openWith(path string, settings url.Values) (*sql.DB, error) {
	settings["_pragma"] = append(settings["_pragma"], "busy_timeout(30000)", "temp_store(memory)")
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: settings.Encode()}).String())
}

// createPrivately makes the file if it is missing, since SQLite would let others read it, and
// returns its one true name, which the lock files are named after.
func createPrivately(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// Closing a descriptor of an existing archive would drop the locks that this process has on it.
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
		if err != nil {
			return "", err
		}
		if err := file.Close(); err != nil {
			return "", err
		}
	}
	return filepath.EvalSymlinks(path)
}

// Close closes the archive.
func (s *Store) Close() error {
	return errors.Join(s.writer.close(), s.db.Close(), os.RemoveAll(s.scratch))
}

// Path returns the archive's file.
func (s *database) Path() string { return s.path }

// Clock returns the time that the journal is kept in. Whatever compares with the journal goes by it too.
func (s *database) Clock() *clock.Clock { return &s.clock }

// Size returns the bytes that the archive takes once its write-ahead log is folded in.
func (s *database) Size(ctx context.Context) (int64, error) {
	var size int64
	err := s.db.QueryRowContext(ctx, `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(&size)
	return size, err
}
