package all_test

import (
	"io/fs"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"reins/internal/event"
	"reins/internal/price"
	"reins/store"
	"reins/test/need"
)

// The corpus is logs that people published, with totals that another program counted.
func TestPublishedLogs(t *testing.T) {
	home := need.Corpus(t)
	want := readJSON[struct {
		Codex struct {
			Tokens event.Tokens
			USD    float64 `json:"cost_usd"`
		}
	}](t, need.Shared(t, "corpus", "expected.json")).Codex
	folders := []string{filepath.Join(home, ".codex"), filepath.Join(home, ".pi"), filepath.Join(home, ".gemini")}
	archive := suite.Index(t, t.TempDir(), folders...)
	checkUnderstood(t, archive, "codex", "pi", "gemini")
	for _, folder := range folders {
		for _, path := range filesIn(t, folder) {
			checkOpens(t, archive, path, event.Agent(strings.TrimPrefix(filepath.Base(folder), ".")))
		}
	}
	sessions, err := archive.Sessions.List(t.Context(), store.SessionFilter{Agent: "codex"})
	must(t, err)
	var usage event.Usage
	for _, session := range sessions {
		usage.Add(session.Usage)
	}
	if got := usage.Total().Tokens; got != want.Tokens {
		t.Errorf("Codex used %+v, want %+v", got, want.Tokens)
	}
	want.USD += float64(usage.Total().WebSearches) * event.WebSearchUSD // the other program leaves them out
	if got := price.New(nil).Cost(usage); math.Abs(got.USD-want.USD) > 0.005 {
		t.Errorf("Codex cost %+v, want $%.2f", got, want.USD)
	}
}

func TestSamples(t *testing.T) {
	samples := need.Shared(t, "samples")
	for name, want := range map[string]event.Agent{
		"microsoft-agent-framework/demo-1.jsonl":               "agent-framework",
		"microsoft-agent-framework/~session-dGVhbS9hIGI.jsonl": "agent-framework",
		"google-adk/session.db":                                "adk",
		"google-adk/session-tools.db":                          "adk",
		"openai-agents/sessions.db":                            "openai-agents",
		"muse-code/approval_slice.json":                        "muse",
		"muse-code/approval_slice.jsonl":                       "muse",
		"muse-code/checkout_probe.json":                        "text", // a replay fixture, not a log
		"handoff-files/prd.json":                               "text",
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(samples, name)
			archive := suite.Index(t, t.TempDir(), path)
			checkOpens(t, archive, path, want)
			checkUnderstood(t, archive, want)
		})
	}
}

func filesIn(t *testing.T, folder string) []string {
	var paths []string
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func checkOpens(t *testing.T, archive *store.Store, path string, want event.Agent) {
	stream, found, err := archive.Ingest.LastStream(t.Context(), path, "")
	if must(t, err); !found || stream.Session.Agent != want {
		t.Errorf("%s was read as %q, want %q", path, stream.Session.Agent, want)
		return
	}
	session, err := archive.Sessions.Get(t.Context(), stream.Session)
	if must(t, err); session.LastSeq == 0 {
		t.Errorf("%s has no events", path)
	}
}
