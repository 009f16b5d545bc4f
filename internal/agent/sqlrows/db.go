// Package sqlrows reads another program's SQLite database without getting in its way, and writes
// the rows as JSON Lines. Every read is one short statement that ends before its rows are used.
package sqlrows

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

const (
	magic = "SQLite format 3\x00"
	// A page bounds how long a writer with a rollback journal waits for us, and our memory.
	pageRows  = 500
	pageBytes = 4 << 20
)

// Start is the position before every row.
const Start int64 = math.MinInt64

// DB is a database that is open for reading only.
type DB struct {
	path string
	conn *sql.DB
	// atRest is the file as it was when it was opened without locks, or nil.
	atRest fs.FileInfo
}

// Open opens the database at path. It creates no file beside it.
func Open(path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, err
	}
	db := &DB{path: path}
	db.atRest, err = restingWAL(path)
	if err != nil {
		return nil, err
	}
	return db, db.connect()
}

// restingWAL describes a database in WAL mode that nobody has open, and returns nil for any other.
// SQLite would create "-wal" and "-shm" files to read it, and fail in a folder that is read-only.
func restingWAL(path string) (fs.FileInfo, error) {
	if hasWAL(path) {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	const readVersion, wal = 19, 2
	var header [readVersion + 1]byte
	if _, err := io.ReadFull(file, header[:]); err != nil || header[readVersion] != wal {
		return nil, nil //nolint:nilerr // SQLite judges a short file
	}
	return file.Stat()
}

func hasWAL(path string) bool {
	_, err := os.Stat(path + "-wal")
	return err == nil
}

func (db *DB) connect() (err error) {
	options := "mode=ro&_pragma=busy_timeout(5000)"
	if db.atRest != nil {
		options += "&immutable=1"
	}
	db.conn, err = sql.Open("sqlite", (&url.URL{Scheme: "file", Path: db.path, RawQuery: options}).String())
	return err
}

// woke reports whether a writer has come to a database that was opened without locks.
func (db *DB) woke() bool {
	if db.atRest == nil {
		return false
	}
	now, err := os.Stat(db.path)
	return err != nil || hasWAL(db.path) || now.Size() != db.atRest.Size() || !now.ModTime().Equal(db.atRest.ModTime())
}

// Close releases the database.
func (db *DB) Close() { _ = db.conn.Close() } // nothing was written, so nothing can be lost

// All returns every row of a query whose answer is small.
func (db *DB) All(ctx context.Context, query string, args ...any) ([]Row, error) {
	rows, _, err := db.query(ctx, false, query, args)
	return rows, err
}

// One returns the first row of a query, or nil.
func (db *DB) One(ctx context.Context, query string, args ...any) (Row, error) {
	rows, err := db.All(ctx, query+" LIMIT 1", args...)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

// Pages hands use the rows that follow a position, a page at a time. The query's first column is
// the position, by which it is ordered; ?1 is the position to follow, and args start at ?2.
func (db *DB) Pages(ctx context.Context, after int64, use func([]Row) error, query string, args ...any) error {
	for {
		page, full, err := db.query(ctx, true, query, append([]any{after}, args...))
		if err != nil || len(page) == 0 {
			return err
		}
		after = page[len(page)-1].Position()
		if err := use(page); err != nil || !full {
			return err
		}
	}
}

func (db *DB) query(ctx context.Context, paged bool, query string, args []any) (page []Row, full bool, err error) {
	for {
		page, full, err = db.scan(ctx, paged, query, args)
		if !db.woke() {
			break
		}
		db.Close()
		var openErr error
		db.atRest, openErr = restingWAL(db.path)
		if openErr != nil {
			return nil, false, openErr
		}
		if err := errors.Join(ctx.Err(), db.connect()); err != nil {
			return nil, false, err
		}
	}
	if err != nil {
		return nil, false, fmt.Errorf("read the database: %w", err)
	}
	return page, full, nil
}

func (db *DB) scan(ctx context.Context, paged bool, query string, args []any) (page []Row, full bool, err error) {
	rows, err := db.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	if err != nil {
		return nil, false, err
	}
	targets := make([]any, len(names))
	for size := 0; !full && rows.Next(); {
		row := make(Row, len(names))
		for i, name := range names {
			row[i].Name, targets[i] = name, &row[i].Value
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, false, err
		}
		page, size = append(page, row), size+row.size()
		full = paged && (len(page) == pageRows || size >= pageBytes)
	}
	return page, full, rows.Err()
}

// Columns is the set of a table's column names. It is empty if there is no such table.
type Columns map[string]bool

// Has reports whether the table has all of these columns.
func (c Columns) Has(names ...string) bool {
	for _, name := range names {
		if !c[name] {
			return false
		}
	}
	return true
}

// Select lists the named columns of the table called alias, with NULL for those that it lacks.
func (c Columns) Select(alias string, names ...string) string {
	terms := make([]string, len(names))
	for i, name := range names {
		terms[i] = "NULL AS " + Quote(name)
		if c[name] {
			// The plus stops the driver from parsing a column that is declared as a time.
			terms[i] = "+" + alias + "." + Quote(name) + " AS " + Quote(name)
		}
	}
	return strings.Join(terms, ", ")
}

// Quote makes a name safe to use in a query.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Schema holds the columns of each ordinary table.
type Schema map[string]Columns

// Schema probes the tables. It leaves virtual ones alone, which may need the owner's extensions.
func (db *DB) Schema(ctx context.Context) (Schema, error) {
	rows, err := db.All(ctx, `SELECT t.name AS tbl, c.name AS col
		FROM (SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 LIMIT -1) t, pragma_table_info(t.name) c`)
	schema := Schema{}
	for _, row := range rows {
		table := row.Text("tbl")
		if schema[table] == nil {
			schema[table] = Columns{}
		}
		schema[table][row.Text("col")] = true
	}
	return schema, err
}

// Recognises reports whether a file is a SQLite database whose schema fits.
func Recognises(path string, head []byte, fits func(Schema) bool) bool {
	if !bytes.HasPrefix(head, []byte(magic)) {
		return false
	}
	var found bool
	err := Read(context.Background(), path, func(_ *DB, schema Schema) error {
		found = fits(schema)
		return nil
	})
	return err == nil && found
}

// Read opens a database for the length of one call. One with no tables yet is passed over.
func Read(ctx context.Context, path string, use func(*DB, Schema) error) error {
	db, err := Open(path)
	if err != nil {
		return err
	}
	defer db.Close()
	schema, err := db.Schema(ctx)
	if err != nil || len(schema) == 0 {
		return err
	}
	return use(db, schema)
}
