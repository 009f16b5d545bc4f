package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

//go:embed schema
var schema embed.FS

// applicationID marks the file as an archive: "rein" in ASCII.
const applicationID = 0x7265696e

// The reasons for which a file is refused. It is left as it is.
var (
	ErrNewerArchive = errors.New("written by a newer reins")
	ErrNotAnArchive = errors.New("this database is not a reins archive; name another file with --db")
)

// A migration takes an archive from the version that is its index to the next. A released one is
// never edited.
type migration func(*tx) error

func migrations() []migration { return []migration{createSchema, upgradeTo2} }

// SchemaVersion is the version of the archives that this program writes.
func SchemaVersion() int { return len(migrations()) }

func createSchema(t *tx) error {
	if err := runScripts(t, "schema/*.sql"); err != nil {
		return err
	}
	return t.script(fmt.Sprintf("PRAGMA application_id = %d", applicationID))
}

func upgradeTo2(t *tx) error { return runScripts(t, "schema/v2/*.sql") }

// runScripts runs the schema's files that match a pattern, in the order of their names.
func runScripts(t *tx, pattern string) error {
	names, err := fs.Glob(schema, pattern)
	if err != nil {
		return err
	}
	for _, name := range names {
		script, err := schema.ReadFile(name)
		if err != nil {
			return err
		}
		if err := t.script(string(script)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// migrate applies all missing steps in one transaction, so that a kill leaves the old version whole.
func (s *database) migrate(ctx context.Context, steps []migration) error {
	s.writer.version = len(steps)
	if version, err := versionOf(ctx, s.db, len(steps)); err != nil || version == len(steps) {
		return err
	}
	return s.writer.transact(ctx, durable, func(t *tx) error {
		version, err := versionOf(ctx, t, len(steps))
		if err != nil {
			return err
		}
		for ; version < len(steps); version++ {
			if err := steps[version](t); err != nil {
				return fmt.Errorf("migrating to version %d: %w", version+1, err)
			}
		}
		return t.script(fmt.Sprintf("PRAGMA user_version = %d", version))
	})
}

func versionOf(ctx context.Context, db querier, newestKnown int) (int, error) {
	var version, application, tables int
	err := db.QueryRowContext(ctx, `SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`).Scan(&version, &application, &tables)
	switch {
	case err != nil:
		return 0, err
	case application != applicationID && tables+version > 0:
		return 0, ErrNotAnArchive
	}
	return version, refuseNewer(version, newestKnown)
}

func refuseNewer(version, newestKnown int) error {
	if version > newestKnown {
		return fmt.Errorf("%w (schema version %d, and this one knows up to %d): upgrade reins, or choose another archive with --db",
			ErrNewerArchive, version, newestKnown)
	}
	return nil
}
