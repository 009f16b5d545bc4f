package claude_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reins/internal/agent/claude"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/price"
	"reins/store"
	"reins/test/need"
)

func readJSON[T any](t *testing.T, path string) (value T) {
	text, err := os.ReadFile(path)
	Must(t, err)
	Must(t, json.Unmarshal(text, &value))
	return value
}

// indexShuffled makes the files appear in a random order, a few at a time.
func indexShuffled(t *testing.T, projects string, seed uint64) *Machine {
	m := New(t)
	var files []string
	Must(t, fs.WalkDir(os.DirFS(projects), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	}))
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	for few := range slices.Chunk(files, 5) {
		for _, name := range few {
			link := filepath.Join(m.Home, ".claude", "projects", name)
			Must(t, os.MkdirAll(filepath.Dir(link), 0o700))
			Must(t, os.Symlink(filepath.Join(projects, name), link))
		}
		m.CatchUp()
	}
	if problems, err := m.Health.Problems(t.Context()); err != nil || len(problems) > 0 {
		t.Errorf("the problems are %+v: %v", problems, err)
	}
	return m
}

func TestPublishedTotalsInAnyOrder(t *testing.T) {
	projects := need.Corpus(t, ".claude", "projects")
	want := readJSON[struct {
		Claude struct {
			ModelCalls  int `json:"model_calls"`
			Tokens      event.Tokens
			ToolCalls   int `json:"tool_calls"`
			ToolErrors  int `json:"tool_errors"`
			Compactions int
			Cost        float64 `json:"cost_usd"`
			Prompts     float64 `json:"prompts_about"`
		}
	}](t, need.Shared(t, "corpus", "expected.json")).Claude
	m := indexShuffled(t, projects, 1)
	sessions, err := m.Sessions.List(t.Context(), store.SessionFilter{})
	Must(t, err)
	var sum event.Session
	for _, s := range sessions {
		sum.Usage.Add(s.Usage)
		sum.Prompts, sum.Compactions = sum.Prompts+s.Prompts, sum.Compactions+s.Compactions
		sum.ToolCalls, sum.ToolErrors = sum.ToolCalls+s.ToolCalls, sum.ToolErrors+s.ToolErrors
	}
	spend, cost := sum.Usage.Total(), price.New(nil).Cost(sum.Usage).USD
	spend.Tokens.CacheWriteHour = 0
	if spend.Calls != want.ModelCalls || spend.Tokens != want.Tokens || sum.ToolCalls != want.ToolCalls || sum.ToolErrors != want.ToolErrors ||
		sum.Compactions != want.Compactions || math.Abs(cost/want.Cost-1) > 0.01 || math.Abs(float64(sum.Prompts)/want.Prompts-1) > 0.05 {
		t.Errorf("got %+v costing %v, in %+v; want %+v", spend, cost, sum, want)
	}
	WantSame(t, indexShuffled(t, projects, 2).Fingerprint(), m.Fingerprint())
}

// truth is what the mock model counted while the real program ran.
type truth struct {
	Scenario    string
	Parent      string `json:"parent_session"`
	ParentKind  string `json:"parent_kind"`
	Calls       int    `json:"api_calls"`
	Tokens      map[string]int64
	ToolCalls   []string `json:"tool_calls"`
	ToolErrors  int      `json:"tool_errors"`
	Prompts     []string `json:"user_prompts"`
	Compactions int
	Subagents   map[string]truth
	Unlogged    map[string]int64 `json:"unlogged_tokens"`
}

func TestRecordedSessions(t *testing.T) {
	folder := need.Shared(t, "logs", "claude-code")
	m := indexShuffled(t, filepath.Join(folder, "projects"), 1)
	for id, want := range readJSON[struct{ Sessions map[string]truth }](t, filepath.Join(folder, "expected.json")).Sessions {
		if want.Scenario == "steer-stream" {
			want.Parent, want.ParentKind = "", "" // only the process tells
		}
		compare(t, m, id, want)
		for child, wantChild := range want.Subagents {
			wantChild.Parent, wantChild.ParentKind = id, "subagent"
			compare(t, m, child, wantChild)
		}
	}
}

func compare(t *testing.T, m *Machine, id string, want truth) {
	key := event.SessionKey{Agent: claude.Name, ID: id}
	s, err := m.Sessions.Get(t.Context(), key)
	Must(t, err)
	spend, unlogged := s.Usage.Total(), event.Tokens{}
	for model, some := range s.Usage {
		if model.Unlogged {
			unlogged = unlogged.Plus(some.Tokens)
		}
	}
	byName := func(t event.Tokens) map[string]int64 {
		return map[string]int64{"input_tokens": t.Input, "output_tokens": t.Output, "cache_creation_input_tokens": t.CacheWrite, "cache_read_input_tokens": t.CacheRead}
	}
	if want.Unlogged == nil {
		want.Unlogged = byName(event.Tokens{})
	}
	if want.Scenario == "interrupt" {
		want.Unlogged["output_tokens"] = 2 // Claude Code adds its own estimate for a reply that was cut short
	}
	got := truth{Scenario: want.Scenario, Parent: s.Parent, ParentKind: string(s.Relation), Calls: spend.Calls, ToolErrors: s.ToolErrors,
		Compactions: s.Compactions, Subagents: want.Subagents, Tokens: byName(spend.Tokens), Unlogged: byName(unlogged)}
	Must(t, m.Events.Each(t.Context(), key, store.EventFilter{Own: true}, func(e store.Event) error {
		body, err := m.Events.Body(t.Context(), e)
		if e.Kind == event.KindToolCall {
			got.ToolCalls = append(got.ToolCalls, e.Tool)
		} else if e.Kind == event.KindPrompt && e.Tag == "" {
			got.Prompts = append(got.Prompts, body.Text)
		}
		return err
	}))
	want.ParentKind = strings.NewReplacer("clear", "continuation", "branch", "fork").Replace(want.ParentKind)
	if fmt.Sprintf("%+v", got) != fmt.Sprintf("%+v", want) || s.Prompts != len(want.Prompts) || s.ToolCalls != len(want.ToolCalls) {
		t.Errorf("session %s:\n got %+v\nwant %+v", id, got, want)
	}
}
