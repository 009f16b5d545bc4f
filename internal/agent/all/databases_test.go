package all_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/internal/agent/opencode"
	"reins/internal/event"
	"reins/store"
	"reins/tail"
)

// database is the least that an agent's database needs in order to hold prompts.
type database struct {
	agent  event.Agent
	schema string
	// prompt adds the prompt "say <n>" to the session "s", with <n> for the number.
	prompt string
	clear  string
}

func databases() []database {
	return []database{
		{"opencode", `CREATE TABLE session (id, directory, title, time_created, time_updated);
			CREATE TABLE message (id, session_id, time_created, time_updated, data);
			CREATE TABLE part (id, message_id, session_id, time_updated, data);
			CREATE TABLE event (id, aggregate_id, seq, type, data);
			INSERT INTO session VALUES ('s', '/', 'Title', 1, 1); INSERT INTO event VALUES ('e', 's', 0, 'session.created.1', '{}')`,
			`INSERT INTO event SELECT 'a<n>', 's', max(seq) + 1, 'message.updated.1', '{"info":{"id":"m<n>","role":"user"}}' FROM event;
			INSERT INTO event SELECT 'b<n>', 's', max(seq) + 1, 'message.part.updated.1',
				'{"part":{"id":"p<n>","messageID":"m<n>","type":"text","text":"say <n>"}}' FROM event`,
			"DELETE FROM event; DELETE FROM session"},
		{"opencode", openCode2Tables + "INSERT INTO session_v2 VALUES ('s', '/', 'Title', 1, 1)",
			`INSERT INTO session_message SELECT 'm<n>', 's', 'user', count(*), <n>, <n>, '{"text":"say <n>"}' FROM session_message`,
			"DELETE FROM session_message; DELETE FROM session_v2"},
		{"openclaw", "CREATE TABLE transcript_events (session_id, seq, event_json, created_at)",
			`INSERT INTO transcript_events SELECT 's', count(*),
				'{"type":"message","id":"<n>","message":{"role":"user","content":"say <n>"}}', <n> FROM transcript_events`,
			"DELETE FROM transcript_events"},
		{"hermes", `CREATE TABLE sessions (id, source, started_at); INSERT INTO sessions VALUES ('s', 'cli', 1);
			CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp)`,
			"INSERT INTO messages VALUES (NULL, 's', 'user', 'say <n>', 1772359200 + <n>)", "DELETE FROM messages; DELETE FROM sessions"},
		{"adk", "CREATE TABLE events (id, app_name, user_id, session_id, invocation_id, event_data)",
			`INSERT INTO events VALUES ('<n>', 'a', 'u', 's', '', '{"author":"user","content":{"parts":[{"text":"say <n>"}]}}')`,
			"DELETE FROM events"},
		{"openai-agents", "CREATE TABLE agent_messages (id INTEGER PRIMARY KEY, session_id, message_data, created_at)",
			`INSERT INTO agent_messages VALUES (NULL, 's', '{"role":"user","content":"say <n>"}', datetime(1772359200 + <n>, 'unixepoch'))`,
			"DELETE FROM agent_messages"},
	}
}

func (d database) prompts(numbers ...int) (script string) {
	for _, n := range numbers {
		script += ";" + strings.ReplaceAll(d.prompt, "<n>", fmt.Sprint(n))
	}
	return script
}

// connect never waits for a lock, so that a reader in the way is an error.
func connect(t *testing.T, path string) *sql.DB {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=synchronous(off)"}).String())
	must(t, err)
	return db
}

func execute(t *testing.T, path, script string) {
	db := connect(t, path)
	_, err := db.ExecContext(t.Context(), script)
	must(t, err)
	must(t, db.Close())
}

func newTailer(t *testing.T, env agent.Env) (*store.Store, *tail.Tailer) {
	agents, formats := all.Agents(env), store.Formats{}
	for _, a := range agents {
		formats[a.Name] = a.Format
	}
	archive, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "reins.db"), formats)
	must(t, err)
	t.Cleanup(func() { must(t, archive.Close()) })
	return archive, tail.New(archive, agents)
}

func tailerOf(t *testing.T, path string) (*store.Store, *tail.Tailer) {
	archive, tailer := newTailer(t, agent.Env{Home: t.TempDir(), Getenv: func(string) string { return "" }})
	_, err := tailer.Remember(t.Context(), path)
	must(t, err)
	return archive, tailer
}

func promptsOf(t *testing.T, archive *store.Store, name event.Agent) (said []string) {
	events, err := archive.Events.List(t.Context(), event.SessionKey{Agent: name, ID: "s"}, store.EventFilter{Kinds: []event.Kind{event.KindPrompt}})
	if !errors.Is(err, store.ErrNotFound) {
		must(t, err)
	}
	for _, e := range events {
		said = append(said, strings.TrimPrefix(e.Summary, "say "))
	}
	return said
}

func TestAReplacedDatabaseNeitherLosesNorDoubles(t *testing.T) {
	for _, d := range databases() {
		t.Run(string(d.agent), func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "what? #1.db")
			execute(t, path, d.schema)
			archive, tailer := tailerOf(t, path)
			for i, step := range []struct{ what, script, want string }{
				{"the first", d.prompts(1, 2, 3), "1 2 3"},
				{"a copy that is ahead", d.prompts(1, 2, 3, 4), "1 2 3 4"},
				{"a backup", d.prompts(1, 2), "1 2 3 4"},
				{"a backup that went another way", d.prompts(1, 2, 5, 6, 7), "1 2 3 4 5 6 7"},
				{"another of the same length", d.prompts(11, 12, 13, 14, 15), "1 2 3 4 5 6 7 11 12 13 14 15"},
				{"one whose history is deleted", ";" + d.clear, "1 2 3 4 5 6 7 11 12 13 14 15"},
			} {
				execute(t, path+".new", d.schema+step.script)
				must(t, os.Chtimes(path+".new", time.Time{}, time.Unix(int64(i), 0)))
				must(t, os.Rename(path+".new", path))
				report, err := tailer.CatchUp(t.Context(), nil)
				must(t, err)
				if i == 0 && report.Bytes == 0 {
					t.Error("the report counts no bytes")
				}
				if got := strings.Join(promptsOf(t, archive, d.agent), " "); got != step.want || len(report.Failures) > 0 {
					t.Fatalf("after %s: prompts %q, want %q; failures %v", step.what, got, step.want, report.Failures)
				}
			}
		})
	}
}

func TestALiveDatabaseIsFollowedAndItsWriterNeverWaits(t *testing.T) {
	for _, d := range databases() {
		t.Run(string(d.agent), func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "live.db")
			writer := connect(t, path)
			defer writer.Close()
			write := func(script string) {
				_, err := writer.ExecContext(t.Context(), script)
				must(t, err)
			}
			write("PRAGMA journal_mode = WAL;" + d.schema)
			archive, tailer := tailerOf(t, path)
			ctx, stop := context.WithCancel(t.Context())
			var watching sync.WaitGroup
			defer watching.Wait()
			defer stop()
			watching.Go(func() { tailer.Watch(ctx, nil) })
			var want []string
			for n := range 30 {
				write(d.prompts(n))
				want = append(want, fmt.Sprint(n))
				if n%10 != 9 {
					continue
				}
				for deadline := time.Now().Add(50 * time.Second); !slices.Equal(promptsOf(t, archive, d.agent), want); time.Sleep(10 * time.Millisecond) {
					if time.Now().After(deadline) {
						t.Fatalf("prompts %v, want %v", promptsOf(t, archive, d.agent), want)
					}
				}
			}
		})
	}
}

// countedSource counts the reads of a database.
type countedSource struct {
	agent.RowSource
	reads *atomic.Int64
}

func (s countedSource) Read(ctx context.Context, path string, feed agent.Feed) error {
	defer s.reads.Add(1)
	// SQLite does the like whenever root opens a database.
	return errors.Join(os.Chmod(path+"-wal", 0o600), s.RowSource.Read(ctx, path, feed))
}

func TestReadingADatabaseDoesNotWakeItsWatcher(t *testing.T) {
	t.Parallel()
	home, d := t.TempDir(), databases()[0]
	path := filepath.Join(home, "opencode.db")
	writer := connect(t, path)
	defer writer.Close()
	_, err := writer.ExecContext(t.Context(), "PRAGMA journal_mode = WAL;"+d.schema+d.prompts(1))
	must(t, err)
	env := agent.Env{Home: home, Getenv: func(name string) string { return map[string]string{"OPENCODE_DB": path}[name] }}
	archive, _ := newTailer(t, env)
	var reads atomic.Int64
	watched := opencode.New(env)
	watched.Sources = []agent.Source{countedSource{watched.Sources[0].(agent.RowSource), &reads}}
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Second)
	defer stop()
	tail.New(archive, []agent.Agent{watched}).Watch(ctx, nil)
	if reads.Load() > 20 { // a fresh write is looked at again a few times
		t.Errorf("a database that did not change was read %d times", reads.Load())
	}
}
