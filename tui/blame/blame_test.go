package blame

import (
	"context"
	"slices"
	"testing"

	"reins/internal/blame"
	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
	"reins/tui/history"
	"reins/tui/ui"
	"reins/tui/uitest"
)

type files map[string][]blame.Change

func (f files) Changes(_ context.Context, path string, _ int) ([]blame.Change, error) {
	return f[path], nil
}
func (files) LastEdited(context.Context, event.SessionKey, int) (string, error) { return "a.go", nil }
func (files) Row() (history.Row, bool)                                          { return history.Row{}, false }

func (files) Edits(_ context.Context, call store.FileEdit) ([]event.Edit, error) {
	return []event.Edit{{New: call.Summary}}, nil
}

func TestAChangeLeadsToItsEventAndToItsPrompt(t *testing.T) {
	child, parent := event.SessionKey{ID: "child"}, event.SessionKey{ID: "parent"}
	older := blame.Change{Ref: insight.Ref{Seq: 4}, Prompt: "use cents", PromptSession: parent.ID, PromptSeq: 2,
		Edit: store.FileEdit{Event: store.Event{Session: child, Summary: "total *= 100"}}}
	archive := files{"a.go": {{Prompt: "round up"}, older}}
	s := uitest.New(t, func(env *ui.Env) ui.Feature { return New(env, archive, archive) })

	s.Press("B").See("a.go", "round up", "1 of 2").Press("down").See("total *= 100").Press("enter", "tab")

	if got, want := uitest.Sent[ui.VisitEvent](s), []ui.VisitEvent{{Session: child, Seq: 4}, {Session: parent, Seq: 2}}; !slices.Equal(got, want) {
		t.Errorf("went to %v, want %v", got, want)
	}
	s.Press("x").See("No agent's edit tool has changed it.")
}
