package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
)

// Stamps returns, by path, how each file looked when it was last read to its end.
func (s Ingest) Stamps(ctx context.Context) (map[string]string, error) {
	return s.stamps(ctx, ``)
}

// StampsOf is Stamps for some paths.
func (s Ingest) StampsOf(ctx context.Context, paths []string) (map[string]string, error) {
	list, err := toJSON(paths)
	if err != nil {
		return nil, err
	}
	return s.stamps(ctx, ` WHERE path IN (SELECT value FROM json_each(?))`, list)
}

// stamps reads a list in one row, which costs a fraction of a row for each.
func (s Ingest) stamps(ctx context.Context, where string, args ...any) (map[string]string, error) {
	var count int
	var paths, stamps string
	err := s.db.QueryRowContext(ctx, `SELECT count(*), coalesce(group_concat(path, x'00'), ''), coalesce(group_concat(stamp, x'00'), '')
		FROM files`+where, args...).Scan(&count, &paths, &stamps)
	byPath := make(map[string]string, count)
	for range count {
		var path, stamp string
		path, paths, _ = strings.Cut(paths, "\x00")
		stamp, stamps, _ = strings.Cut(stamps, "\x00")
		byPath[path] = stamp
	}
	return byPath, err
}

// SetStamp records how a file looked when it was read to its end.
func (s Ingest) SetStamp(ctx context.Context, path, stamp string) error {
	return s.writeWith(ctx, killSafe, func(t *tx) error { return setStamp(t, path, stamp) })
}

func setStamp(t *tx, path, stamp string) error {
	return t.exec(`INSERT INTO files (path, stamp) VALUES (?, ?) ON CONFLICT DO UPDATE SET stamp = excluded.stamp`, path, stamp)
}

// Checkpoint returns what a row source last saved for a path, or "".
func (s Ingest) Checkpoint(ctx context.Context, path string) (string, error) {
	checkpoint, err := scanValue[string](s.db.QueryRowContext(ctx, `SELECT checkpoint FROM files WHERE path = ?`, path))
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return checkpoint, err
}

// SetCheckpoint saves a row source's note for a path.
func (s Ingest) SetCheckpoint(ctx context.Context, path, checkpoint string) error {
	return s.writeOne(ctx, killSafe, `INSERT INTO files (path, checkpoint) VALUES (?, ?) ON CONFLICT DO UPDATE SET checkpoint = excluded.checkpoint`,
		path, checkpoint)
}

// Paths returns the files and folders that the operator has named.
func (s Ingest) Paths(ctx context.Context) ([]string, error) {
	return collect(ctx, s.db, scanValue[string], `SELECT path FROM paths ORDER BY path`)
}

// RememberPath adds a path to Paths.
func (s Ingest) RememberPath(ctx context.Context, path string) error {
	return s.writeOne(ctx, durable, `INSERT OR IGNORE INTO paths (path) VALUES (?)`, path)
}

// DropPath takes a path out of Paths, and reports whether it was there. What was archived stays.
func (s Ingest) DropPath(ctx context.Context, path string) (dropped bool, err error) {
	err = s.write(ctx, func(t *tx) (err error) {
		dropped, err = t.affect(`DELETE FROM paths WHERE path = ?`, path)
		return err
	})
	return dropped, err
}
