package sqlrows

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reins/internal/agent"
)

// write runs a script as the agent would, but fails at once if a reader is in its way.
func write(t *testing.T, path, script string) {
	t.Helper()
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=synchronous(off)"}).String())
	must(t, err)
	_, err = db.ExecContext(t.Context(), script)
	must(t, err)
	must(t, db.Close())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(path)
	must(t, err)
	t.Cleanup(db.Close)
	return db
}

func fill(rows int, value string) string {
	return fmt.Sprintf(`CREATE TABLE t (v); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO t SELECT %s FROM n;`, rows, value)
}

const everyRow = "SELECT rowid, v FROM t WHERE rowid > ?1 ORDER BY rowid"

func TestAWriterCommitsBetweenPages(t *testing.T) {
	for _, mode := range []string{"DELETE", "WAL"} {
		t.Run(mode, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "agent.db")
			write(t, path, "PRAGMA journal_mode = "+mode+";"+fill(pageRows+1, "i"))
			var sizes []int
			must(t, open(t, path).Pages(t.Context(), Start, func(page []Row) error {
				sizes = append(sizes, len(page))
				write(t, path, "INSERT INTO t VALUES (zeroblob(10000))")
				return nil
			}, everyRow))
			if want := []int{pageRows, 2}; !slices.Equal(sizes, want) {
				t.Errorf("pages of %v rows, want %v", sizes, want)
			}
		})
	}
}

func TestLargeRowsMakeShortPages(t *testing.T) {
	path := filepath.Join(t.TempDir(), "agent.db")
	write(t, path, fill(3, fmt.Sprintf("zeroblob(%d)", pageBytes/2)))
	var sizes []int
	must(t, open(t, path).Pages(t.Context(), Start, func(page []Row) error {
		sizes = append(sizes, len(page))
		return nil
	}, everyRow))
	if !slices.Equal(sizes, []int{2, 1}) {
		t.Errorf("pages of %v rows, want 2 and 1", sizes)
	}
}

func TestReadingLeavesNoTrace(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my app? #1 100%20 日志")
	must(t, os.Mkdir(dir, 0o700))
	path := filepath.Join(dir, "a?mode=rwc#.db")
	write(t, path, "PRAGMA journal_mode = WAL;"+fill(1, "'kept'"))
	db := open(t, path)
	if row, err := db.One(t.Context(), "SELECT v FROM t"); row.Text("v") != "kept" {
		t.Errorf("read %v, %v", row, err)
	}
	if _, err := db.All(t.Context(), "DELETE FROM t"); err == nil {
		t.Error("the database can be written")
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the folder now holds %v", files)
	}
}

func TestRowsBecomeSingleLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "agent.db")
	write(t, path, `CREATE TABLE t (at TIMESTAMP, nul, good, bad, none, huge);
		INSERT INTO t VALUES ('2026-03-01 10:00:00', char(0) || 'json:', '{"a":' || char(10) || '1}', '{"cut', NULL, 9e999)`)
	db := open(t, path)
	schema, err := db.Schema(t.Context())
	must(t, err)
	row, err := db.One(t.Context(), "SELECT "+schema["t"].Select("t", "at", "nul", "good", "bad", "none", "huge", "absent")+" FROM t")
	must(t, err)
	want := JSON(`{"at":"2026-03-01 10:00:00","nul":"\u0000json:","good":{"a": 1},"bad":"{\"cut","huge":null}`)
	if got := row.Embed("good", "bad", "none").JSON(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAVirtualTableOfAnUnknownKindIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "agent.db")
	write(t, path, fill(1, "i")+`PRAGMA writable_schema = ON;
		INSERT INTO sqlite_master VALUES ('table', 'fts', 'fts', 0, 'CREATE VIRTUAL TABLE fts USING own_module(v)')`)
	if schema, err := open(t, path).Schema(t.Context()); err != nil || len(schema) != 1 || !schema["t"].Has("v") {
		t.Errorf("schema %v, %v", schema, err)
	}
}

func TestAnotherKindOfFileIsNamedAsSuch(t *testing.T) {
	path := filepath.Join(t.TempDir(), "agent.db")
	must(t, os.WriteFile(path, []byte(strings.Repeat("text ", 100)), 0o600))
	if _, err := open(t, path).Schema(t.Context()); err == nil || !strings.Contains(err.Error(), "not a database") {
		t.Errorf("got %v", err)
	}
}

// checkpoints is a feed that only keeps its checkpoint.
type checkpoints struct {
	agent.Feed
	saved string
}

func (c *checkpoints) Checkpoint(context.Context) (string, error) { return c.saved, nil }

func (c *checkpoints) SetCheckpoint(_ context.Context, checkpoint string) error {
	c.saved = checkpoint
	return nil
}

func TestOnlyChangedSessionsAreRead(t *testing.T) {
	path, feed := filepath.Join(t.TempDir(), "agent.db"), &checkpoints{}
	watches := []Watch{{Table: "log", Session: "session", Columns: "t.text"}, {Table: "titles", Session: "session", Columns: "t.title", Updated: true}}
	for _, step := range []struct{ script, want string }{
		{`CREATE TABLE log (session, text); CREATE TABLE titles (session, title);
			INSERT INTO log VALUES ('a', 1), ('b', 2); INSERT INTO titles VALUES ('a', ''), ('b', ''), ('c', '')`, "abc"},
		{"SELECT 1", ""},
		{"INSERT INTO log VALUES ('a', 3)", "a"},
		{"UPDATE titles SET title = 'new' WHERE session = 'b'", "b"},
		{"DELETE FROM log WHERE text = 3; INSERT INTO log VALUES ('d', 'the same rowid')", "abd"},
	} {
		write(t, path, step.script)
		var got string
		must(t, open(t, path).EachChanged(t.Context(), feed, watches, func(session string) error {
			got += session
			return nil
		}))
		if got != step.want {
			t.Errorf("after %s: read %q, want %q", step.script, got, step.want)
		}
	}
}
