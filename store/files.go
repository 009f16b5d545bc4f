package store

import (
	"context"
	"database/sql"
	"errors"
)

// Stamps returns, by path, how each file looked when it was last read to its end.
func (s Ingest) Stamps(ctx context.Context) (map[string]string, error) {
	stamps := map[string]string{}
	err := eachRow(ctx, s.db, func(row scanner) error {
		var path, stamp string
		err := row.Scan(&path, &stamp)
		stamps[path] = stamp
		return err
	}, `SELECT path, stamp FROM files`)
	return stamps, err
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
