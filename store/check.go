package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"
)

// IsCorrupt reports whether err means that the archive's own bytes are damaged.
func IsCorrupt(err error) bool {
	code := resultCode(err)
	return errors.Is(err, ErrCorrupt) || code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
}

// Check reads the whole archive: SQLite's structures, and the checksum of every chunk.
func (s Health) Check(ctx context.Context) error {
	faults, err := collect(ctx, s.db, scanValue[string], `PRAGMA integrity_check(1)`)
	if err == nil && len(faults) > 0 && faults[0] != "ok" {
		err = fmt.Errorf("%w: %s", ErrCorrupt, strings.TrimPrefix(faults[0], "*** in database main ***\n"))
	}
	if err == nil {
		err = eachRow(ctx, s.db, func(row scanner) error {
			have, data, err := scanChunk(row)
			if err == nil {
				_, err = unpack(have, data)
			}
			return err
		}, `SELECT stream, start, size, data FROM chunks`)
	}
	if err != nil {
		return fmt.Errorf("archive %s: %w", s.path, err)
	}
	return nil
}

func scanChunk(row scanner) (have extent, data []byte, err error) {
	err = row.Scan(&have.stream, &have.start, &have.size, &data)
	return have, data, err
}

// Backup writes a consistent copy of the archive to a new file, while others go on writing.
func (s Health) Backup(ctx context.Context, path string) error {
	return createWhole(path, func(draft string) error {
		_, err := s.db.ExecContext(ctx, `VACUUM INTO ?`, draft)
		return err
	})
}

// createWhole has fill write a private file, and gives it its name only when it is complete.
func createWhole(path string, fill func(draft string) error) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err == nil {
		folder, err = os.MkdirTemp(folder, ".reins-")
	}
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	draft, err := createPrivately(filepath.Join(folder, "draft"))
	if err != nil {
		return err
	}
	if err := fill(draft); err != nil {
		return err
	}
	file, err := os.OpenFile(draft, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
