package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "reins/internal/archivetest"
	"reins/store"
)

func openDirectly(t *testing.T, path string) *sql.DB {
	db, err := sql.Open("sqlite", path)
	Must(t, err)
	t.Cleanup(func() { Must(t, db.Close()) })
	return db
}

func TestTheArchiveIsPrivate(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "données ?#%")
	m, log := Open(t, t.TempDir(), filepath.Join(folder, "reins.db")), NewLog(1)
	m.Append(log, log.Prompt("secret"))
	m.CatchUp()
	entries, err := os.ReadDir(folder)
	if err != nil || len(entries) < 3 {
		t.Fatal(entries, err)
	}
	for _, name := range append(entries, nil) {
		path := folder
		if name != nil {
			path = filepath.Join(folder, name.Name())
		}
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v", path, err)
		}
	}
}

func TestANewerArchiveIsRefusedAlsoWhileOpen(t *testing.T) {
	t.Parallel()
	m := New(t)
	_, err := openDirectly(t, m.Path()).Exec(`PRAGMA user_version = 99`)
	Must(t, err)
	if err := m.Ingest.RememberPath(t.Context(), "/x"); !errors.Is(err, store.ErrNewerArchive) {
		t.Errorf("a write gave %v", err)
	}
	if _, err := store.Open(t.Context(), m.Path(), nil); !errors.Is(err, store.ErrNewerArchive) {
		t.Errorf("opening gave %v", err)
	}
}

func TestAnotherProgramsFileIsLeftAlone(t *testing.T) {
	t.Parallel()
	database, notes := filepath.Join(t.TempDir(), "theirs.db"), filepath.Join(t.TempDir(), "notes.txt")
	_, err := openDirectly(t, database).Exec(`CREATE TABLE sessions (x)`)
	Must(t, err)
	Must(t, os.WriteFile(notes, bytes.Repeat([]byte("not a database\n"), 100), 0o600))
	for _, path := range []string{database, notes} {
		before, _ := os.ReadFile(path)
		_, err := store.Open(t.Context(), path, nil)
		after, _ := os.ReadFile(path)
		if !errors.Is(err, store.ErrNotAnArchive) && !store.IsCorrupt(err) || !bytes.Equal(before, after) {
			t.Errorf("%s: got %v, unchanged: %v", path, err, bytes.Equal(before, after))
		}
	}
}

func TestACommitIsSignalledToAnotherProcess(t *testing.T) {
	t.Parallel()
	m := New(t)
	changes := Open(t, m.Home, m.Path()).Changes(t.Context())
	Must(t, m.Ingest.RememberPath(t.Context(), "/x"))
	Eventually(t, "the change is signalled", func() bool { return len(changes) > 0 })
}
