package all_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"reins/internal/event"
	"reins/store"
	"reins/test/need"
)

func readJSON[T any](t *testing.T, path string) T {
	var value T
	content, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(content, &value))
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// truth is what the mock model saw of a session that a real agent ran against it.
type truth struct {
	ID          string
	Files       []string
	Parent      string
	Relation    event.Relation `json:"parent_relation"`
	Calls       int            `json:"api_calls_completed"`
	Tokens      sent
	Compacting  sent                    `json:"tokens_of_compaction"`
	Prompts     []string                `json:"user_prompts"`
	NeverSent   []string                `json:"prompts_never_sent_to_model"`
	ToolCalls   []struct{ Name string } `json:"tool_calls"`
	ToolErrors  int                     `json:"tool_errors"`
	Compactions int
}

// sent counts tokens as the API does, with the cached ones inside the input.
type sent struct{ Input, Cached, Output int64 }

func (s sent) tokens() event.Tokens {
	return event.Tokens{Input: s.Input - s.Cached, CacheRead: s.Cached, Output: s.Output}
}

type outcome struct {
	Parent                         string
	Relation                       event.Relation
	Calls, ToolErrors, Compactions int
	Tokens                         event.Tokens
	Prompts, Tools                 []string
}

// logged is as much of the truth as the agent writes down.
func (tr truth) logged(agent event.Agent) outcome {
	want := outcome{Parent: tr.Parent, Relation: tr.Relation, Calls: tr.Calls, ToolErrors: tr.ToolErrors,
		Compactions: tr.Compactions, Tokens: tr.Tokens.tokens(), Prompts: tr.Prompts}
	for _, call := range tr.ToolCalls {
		want.Tools = append(want.Tools, strings.TrimPrefix(call.Name, "collaboration."))
	}
	switch {
	case tr.Relation == "new_session":
		want.Relation = event.RelationContinuation
	case agent == "codex" && strings.HasPrefix(tr.Files[0], "0.29.0"):
		want.Calls, want.Tokens = 0, event.Tokens{}
	case agent == "codex" && tr.Relation == event.RelationSubagent:
		want.Prompts = []string{"Message Type: NEW_TASK\nTask name: /root/scout\nSender: /root\nPayload:\n\n[encrypted]"}
	case agent == "gemini":
		const callsPerCompaction = 2 // a summary and its review
		want.Calls -= callsPerCompaction * tr.Compactions
		want.Tokens = want.Tokens.Minus(tr.Compacting.tokens())
	}
	return want
}

func TestRecordedSessions(t *testing.T) {
	logs := need.Shared(t, "logs")
	for folder, name := range map[string]event.Agent{"codex": "codex", "pi": "pi", "gemini-cli": "gemini"} {
		byVersion := map[string][]truth{}
		for _, tr := range readJSON[struct{ Sessions []truth }](t, filepath.Join(logs, folder, "expected.json")).Sessions {
			version, _, _ := strings.Cut(tr.Files[0], "/")
			byVersion[version] = append(byVersion[version], tr)
		}
		for version, sessions := range byVersion {
			t.Run(folder+"/"+version, func(t *testing.T) {
				archive := suite.Index(t, t.TempDir(), filepath.Join(logs, folder, version))
				checkUnderstood(t, archive, name)
				for _, tr := range sessions {
					checkTruth(t, archive, name, tr)
				}
			})
		}
	}
}

// OpenCode's databases are kept as scripts. The JSON folders of 1.1 are not read.
func TestRecordedOpenCode(t *testing.T) {
	folder := need.Shared(t, "logs", "opencode")
	dir := t.TempDir()
	for _, version := range []string{"1.19.5", "1.19.5-api-engine"} {
		script, err := os.ReadFile(filepath.Join(folder, version, "opencode.db.sql"))
		must(t, err)
		execute(t, filepath.Join(dir, version+".db"), string(script))
	}
	archive := suite.Index(t, t.TempDir(), dir)
	checkUnderstood(t, archive, "opencode")
	for _, tr := range readJSON[struct{ Sessions []truth }](t, filepath.Join(folder, "expected.json")).Sessions {
		if !strings.HasPrefix(tr.Files[0], "1.1.") {
			checkTruth(t, archive, "opencode", tr)
		}
	}
}

// A migration or a compression leaves the same sessions in other files, which must add nothing.
func TestRecordedCodexVersionsTogether(t *testing.T) {
	folder := need.Shared(t, "logs", "codex")
	archive := suite.Index(t, t.TempDir(), folder)
	for _, tr := range readJSON[struct{ Sessions []truth }](t, filepath.Join(folder, "expected.json")).Sessions {
		checkTruth(t, archive, "codex", tr)
	}
}

func checkTruth(t *testing.T, archive *store.Store, name event.Agent, tr truth) {
	got := outcomeOf(t, archive, event.SessionKey{Agent: name, ID: tr.ID}, func(e store.Event, text string) bool {
		return !e.Retracted || !slices.Contains(tr.NeverSent, text)
	})
	if diff := cmp.Diff(tr.logged(name), got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("session %s (-want +got):\n%s", tr.ID, diff)
	}
}

func outcomeOf(t *testing.T, archive *store.Store, key event.SessionKey, wasSent func(prompt store.Event, text string) bool) outcome {
	session, err := archive.Sessions.Get(t.Context(), key)
	must(t, err)
	spend := session.Usage.Total()
	got := outcome{Parent: session.Parent, Relation: session.Relation, Calls: spend.Calls, ToolErrors: session.ToolErrors,
		Compactions: session.Compactions, Tokens: spend.Tokens}
	events, err := archive.Events.List(t.Context(), key, store.EventFilter{Own: true})
	must(t, err)
	for _, e := range events {
		body, err := archive.Events.Body(t.Context(), e)
		must(t, err)
		switch {
		case e.Kind == event.KindToolCall:
			got.Tools = append(got.Tools, e.Tool)
		case e.Kind == event.KindPrompt && wasSent(e, body.Text):
			got.Prompts = append(got.Prompts, body.Text)
		}
	}
	return got
}

func checkUnderstood(t *testing.T, archive *store.Store, names ...event.Agent) {
	problems, err := archive.Health.Problems(t.Context())
	must(t, err)
	for _, p := range problems {
		if slices.Contains(names, p.Session.Agent) {
			t.Errorf("%s:%d: %s: %s", p.Path, p.Line, p.Kind, p.Detail)
		}
	}
}
