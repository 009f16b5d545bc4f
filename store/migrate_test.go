package store

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// widen stands for a later release's migration. It outgrows the page cache, so that it has
// written to the disk before it calls midway.
func widen(midway func()) migration {
	return func(t *tx) error {
		err := t.script(`PRAGMA cache_size = 4; ALTER TABLE paths ADD COLUMN note TEXT; UPDATE paths SET note = hex(zeroblob(200000))`)
		midway()
		return err
	}
}

func TestAMigrationThatIsKilledIsDoneAgainWhole(t *testing.T) {
	path, inChild := os.LookupEnv("REINS_TEST_MIGRATE")
	if !inChild {
		path = filepath.Join(t.TempDir(), "reins.db")
	}
	s, err := Open(t.Context(), path, nil)
	if err == nil {
		defer s.Close()
		err = s.ingest().RememberPath(t.Context(), "/kept")
	}
	if err != nil {
		t.Fatal(err)
	}
	if inChild {
		t.Fatal(s.migrate(t.Context(), append(migrations(), widen(func() {
			fmt.Println("midway")
			_, _ = io.Copy(io.Discard, os.Stdin)
		}))))
	}

	child := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	child.Env = []string{"REINS_TEST_MIGRATE=" + path}
	_, _ = child.StdinPipe()
	out, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	_, _ = child.Process.Kill(), child.Wait()
	if version, err := versionOf(t.Context(), s.db, SchemaVersion()); line != "midway\n" || err != nil || version != SchemaVersion() {
		t.Fatalf("the child said %q and left version %d: %v", line, version, err)
	}

	if err := s.migrate(t.Context(), append(migrations(), widen(func() {}))); err != nil {
		t.Fatal(err)
	}
	var kept string
	if err := s.db.QueryRow(`SELECT path || length(note) FROM paths`).Scan(&kept); err != nil || kept != "/kept400000" {
		t.Errorf("got %q, %v", kept, err)
	}
	if err := s.health().Check(t.Context()); err != nil {
		t.Error(err)
	}
}
