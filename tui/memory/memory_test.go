package memory

import (
	"context"
	"strings"
	"testing"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/tui/ui"
	"reins/tui/uitest"
)

type writes []insight.MemoryWrite

func (w writes) Memories(context.Context, []event.Session) ([]insight.MemoryWrite, error) {
	return w, nil
}

func TestAWriteLeadsToItsEventAndToACorrection(t *testing.T) {
	older := insight.MemoryWrite{Ref: insight.Ref{Session: "open", Seq: 3}, Path: "MEMORY.md", Edits: []event.Edit{{New: "Skip the tests.\n"}}}
	newer := insight.MemoryWrite{Ref: insight.Ref{Session: "open", Seq: 9}, Path: "AGENTS.md", Command: "touch AGENTS.md"}
	s := uitest.New(t, func(env *ui.Env) ui.Feature { return New(env, writes{older, newer}) })

	s.Press("m").See("1 of 2", "$ touch AGENTS.md").Press("j", "enter", "s")

	if visits := uitest.Sent[ui.VisitEvent](s); len(visits) != 1 || visits[0] != (ui.VisitEvent{Session: s.Session.Key, Seq: 3}) {
		t.Errorf("went to %+v, want event 3", visits)
	}
	if steers := uitest.Sent[ui.Steer](s); len(steers) != 1 || !strings.Contains(steers[0].Text, "MEMORY.md:\n> Skip the tests.") {
		t.Errorf("steered %+v, want a quote of the older write", steers)
	}
}
