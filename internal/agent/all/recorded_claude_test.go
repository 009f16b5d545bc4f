package all_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"reins/internal/event"
	"reins/store"
	"reins/test/need"
)

// claudeTruth is what the mock model saw of a Claude Code session or subagent.
type claudeTruth struct {
	Scenario    string
	Calls       int `json:"api_calls"`
	Tokens      map[string]int64
	Tools       []string `json:"tool_calls"`
	ToolErrors  int      `json:"tool_errors"`
	Prompts     []string `json:"user_prompts"`
	Compactions int
	Subagents   map[string]claudeTruth
}

func TestRecordedClaudeSessions(t *testing.T) {
	folder := need.Shared(t, "logs", "claude-code")
	archive := suite.Index(t, t.TempDir(), filepath.Join(folder, "projects"))
	checkUnderstood(t, archive, "claude")
	for id, tr := range readJSON[struct{ Sessions map[string]claudeTruth }](t, filepath.Join(folder, "expected.json")).Sessions {
		tr.check(t, archive, id)
		for child, sub := range tr.Subagents {
			sub.check(t, archive, child)
		}
	}
}

func (tr claudeTruth) check(t *testing.T, archive *store.Store, id string) {
	want := outcome{Calls: tr.Calls, ToolErrors: tr.ToolErrors, Compactions: tr.Compactions, Prompts: tr.Prompts, Tools: tr.Tools,
		Tokens: event.Tokens{Input: tr.Tokens["input_tokens"], Output: tr.Tokens["output_tokens"],
			CacheRead: tr.Tokens["cache_read_input_tokens"], CacheWrite: tr.Tokens["cache_creation_input_tokens"]}}
	got := outcomeOf(t, archive, event.SessionKey{Agent: "claude", ID: id}, func(e store.Event, _ string) bool { return e.Tag != event.TagTask })
	for i := range min(len(got.Prompts), len(want.Prompts)) {
		if strings.Contains(got.Prompts[i], want.Prompts[i]) { // the log adds a paste's wrapper, and images
			got.Prompts[i] = want.Prompts[i]
		}
	}
	// The mock does not tell caches apart, and a /clear is linked by the live process, not by the log.
	unchecked := cmp.Options{cmpopts.IgnoreFields(outcome{}, "Parent", "Relation", "Tokens.CacheWriteHour"), cmpopts.EquateEmpty()}
	if diff := cmp.Diff(want, got, unchecked); diff != "" {
		t.Errorf("%s, session %s (-want +got):\n%s", tr.Scenario, id, diff)
	}
}
