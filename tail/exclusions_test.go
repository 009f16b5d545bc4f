package tail_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "reins/internal/archivetest"
)

func TestAnExcludedProjectStaysOutUntilItIsLetIn(t *testing.T) {
	t.Parallel()
	m, secret, neighbour := New(t), NewLog(1), NewLog(10) // project-1 and project-10
	m.Privacy.Exclude([]string{secret.Cwd})
	held := func() []string {
		holdings, err := m.Health.Holdings(t.Context())
		Must(t, err)
		if texts := m.Find(""); holdings["claude"].Files == len(texts) {
			return texts
		}
		return []string{"side files"}
	}
	// A log may open with a record that quotes the prompt and names no directory.
	beside := strings.TrimSuffix(secret.Path(m.Home), ".jsonl")
	m.Append(secret, []byte(`{"type":"queue-operation","operation":"enqueue","content":"secret","sessionId":"`+secret.ID+"\"}\n"))
	m.Write(filepath.Join(beside, "tool-results", "big.txt"), []byte("secret output"))
	m.Write(filepath.Join(beside, "subagents", "agent-a.meta.json"), []byte(`{"description":"secret errand"}`))
	if m.CatchUp(); len(held()) > 0 {
		t.Errorf("before the directory is known, the archive holds %q", held())
	}

	subagent := NewLog(2)
	m.Append(secret, secret.Prompt("secret prompt"))
	m.Append(neighbour, neighbour.Prompt("open prompt"))
	m.Write(filepath.Join(beside, "subagents", "agent-a.jsonl"), subagent.Prompt("secret task, done in another folder"))
	m.Write(filepath.Join(filepath.Dir(beside), "gone", "subagents", "agent-b.jsonl"), NewLog(3).Prompt("open task of a lost parent"))
	if m.CatchUp(); !slices.Equal(held(), []string{"open prompt", "open task of a lost parent"}) {
		t.Errorf("the archive holds %q", held())
	}

	m.Privacy.Exclude(nil)
	m.CatchUp()
	m.WantClean()
}
