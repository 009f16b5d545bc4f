package all_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reins/internal/agent"
)

const openCode2Tables = `CREATE TABLE session_v2 (id, directory, title, time_created, time_updated);
	CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);`

func TestAnOpenCodeDatabaseOfAnUnknownLayoutIsAFailure(t *testing.T) {
	const onePrompt = `INSERT INTO session_v2 VALUES ('s', '/', 'Title', 1, 1);
		INSERT INTO session_message VALUES ('m', 's', 'user', 0, 1, 1, '{"text":"say 1"}');`
	for _, c := range []struct{ script, failure, prompts string }{
		{"CREATE TABLE threads (id)", "its tables have an unknown layout", ""},
		{"CREATE TABLE session_v2 (id)", "session_v2 have an unknown layout", ""},
		{openCode2Tables + onePrompt + "CREATE TABLE session_v3 (id)", "session_v3 have an unknown layout", "1"},
	} {
		home := t.TempDir()
		folder := filepath.Join(home, ".local", "share", "opencode")
		must(t, os.MkdirAll(folder, 0o700))
		execute(t, filepath.Join(folder, "opencode.db"), c.script)
		archive, tailer := newTailer(t, agent.Env{Home: home, Getenv: func(string) string { return "" }})
		for range 2 {
			report, err := tailer.CatchUp(t.Context(), nil)
			must(t, err)
			if len(report.Failures) != 1 || !strings.Contains(report.Failures[0].Error(), c.failure) {
				t.Errorf("the failures are %v, want %q", report.Failures, c.failure)
			}
		}
		if got := strings.Join(promptsOf(t, archive, "opencode"), " "); got != c.prompts {
			t.Errorf("beside %q the prompts are %q, want %q", c.failure, got, c.prompts)
		}
	}
}
