package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Salvage says what Repair got out of an archive.
type Salvage struct {
	// Rows counts what was copied, by table.
	Rows map[string]int
	// Damaged names the tables that could not be read whole.
	Damaged []string
	// Bytes of the logs were saved. LostBytes are NULs in the new archive, until their logs are read again.
	Bytes, LostBytes int64
	// Orphans are files that hold the bytes of logs whose session was lost.
	Orphans []string
}

// derivedTables are remade, not salvaged. Without its stamps, every log is compared again.
func derivedTables() []string {
	return []string{"events", "model_calls", "spending", "running_totals", "overlaps", "repeats", "problems", "files", "counters"}
}

// Repair salvages the chunks and the journal of a damaged archive into a new file, and derives the
// rest again. It only reads the damaged one.
func Repair(ctx context.Context, damaged, repaired string, formats Formats) (Salvage, error) {
	salvage := Salvage{Rows: map[string]int{}}
	err := createWhole(repaired, func(draft string) error {
		source, err := openDamagedCopy(ctx, damaged, filepath.Dir(draft))
		if err != nil {
			return err
		}
		defer func() { _ = source.Close() }()
		s, err := Open(ctx, draft, formats)
		if err != nil {
			return err
		}
		err = s.salvageTables(ctx, source, &salvage)
		if err == nil {
			err = s.mendStreams(ctx, repaired+".orphans", &salvage)
		}
		if err == nil {
			err = s.ingest().Rebuild(ctx)
		}
		return errors.Join(err, s.Close())
	})
	return salvage, err
}

// openDamagedCopy opens a copy, since SQLite would write to the file that it opens. If its header or
// its first page is lost, an empty archive's stands in: the tables start on the same pages in both,
// provided that both or neither have been vacuumed, as a backup and a scrubbed archive have.
func openDamagedCopy(ctx context.Context, damaged, folder string) (*sql.DB, error) {
	path := filepath.Join(folder, "source")
	if err := copyFile(damaged, path); err != nil {
		return nil, err
	}
	if err := copyFile(damaged+"-wal", path+"-wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	const headerSize = 100
	source, err := openLeniently(ctx, path)
	for _, start := range []emptyStart{{headerSize, false}, {pageSize, false}, {pageSize, true}} {
		if !IsCorrupt(err) {
			return source, err
		}
		if err := replaceStart(ctx, path, filepath.Join(folder, "empty"), start); err != nil {
			return nil, err
		}
		source, err = openLeniently(ctx, path)
	}
	if err != nil {
		return nil, fmt.Errorf("nothing in %s can be read as an archive: %s", damaged, err.Error())
	}
	return source, nil
}

func openLeniently(ctx context.Context, path string) (*sql.DB, error) {
	// A writable schema also makes SQLite read a file that is shorter than its header says.
	db, err := openDatabase(path, "writable_schema(on)")
	if err != nil {
		return nil, err
	}
	var tables int
	_, err = versionOf(ctx, db, SchemaVersion())
	if err == nil {
		err = db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema WHERE name = 'chunks'`).Scan(&tables)
	}
	if err == nil && tables == 0 {
		err = ErrCorrupt
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// emptyStart is how much of an empty archive's start replaces that of a damaged one.
type emptyStart struct {
	size     int
	vacuumed bool
}

func replaceStart(ctx context.Context, damaged, scratch string, start emptyStart) error {
	const pageCountAt = 28 // zero there means "as long as the file is"
	empty, err := Open(ctx, scratch, nil)
	if err != nil {
		return err
	}
	if start.vacuumed {
		err = empty.vacuum(ctx)
	}
	if err := errors.Join(err, empty.Close()); err != nil {
		return err
	}
	pages, err := os.ReadFile(scratch)
	if err != nil {
		return err
	}
	clear(pages[pageCountAt : pageCountAt+4])
	file, err := os.OpenFile(damaged, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(pages[:start.size], 0)
	return errors.Join(err, file.Close())
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func (s *database) salvageTables(ctx context.Context, source *sql.DB, salvage *Salvage) error {
	tables, err := collect(ctx, s.db, func(row scanner) (tableSalvage, error) {
		rescue := tableSalvage{source: source}
		err := row.Scan(&rescue.table, &rescue.withoutRowID, &rescue.columns, &rescue.width, &rescue.keyDescending)
		return rescue, err
	}, `SELECT l.name, l.wr, (SELECT group_concat('"' || name || '"') FROM pragma_table_info(l.name)), l.ncol,
			coalesce((SELECT group_concat('"' || name || '" DESC' ORDER BY pk) FROM pragma_table_info(l.name) WHERE pk), '')
		FROM pragma_table_list l WHERE l.type = 'table' AND l.name NOT LIKE 'sqlite%' ORDER BY l.name`)
	for _, rescue := range tables {
		if err != nil || slices.Contains(derivedTables(), rescue.table) {
			continue
		}
		err = s.writeWith(ctx, killSafe, rescue.run)
		salvage.Rows[rescue.table] = rescue.copied
		if rescue.damaged {
			salvage.Damaged = append(salvage.Damaged, rescue.table)
		}
	}
	return err
}
