package composer

import (
	"context"
	"errors"
	"slices"
	"testing"

	"reins/actions"
	"reins/internal/event"
	"reins/store"
	"reins/tui/ui"
	"reins/tui/uitest"
)

// journal records what is submitted, unless it refuses.
type journal struct {
	Actions
	refusal error
	texts   []string
}

func (*journal) Check(context.Context, actions.Request) (actions.Plan, error) {
	return actions.Plan{}, nil
}

func (j *journal) Submit(_ context.Context, request actions.Request) (event.Entry, error) {
	if j.refusal == nil {
		j.texts = append(j.texts, request.Session.ID+": "+request.Text)
	}
	return event.Entry{}, j.refusal
}

type noInputs struct{}

func (noInputs) List(context.Context, store.InputKind) ([]string, error) { return nil, nil }
func (noInputs) Add(context.Context, store.InputKind, string) error      { return nil }

func TestADraftLastsUntilItIsSent(t *testing.T) {
	j := &journal{refusal: errors.New("the agent is gone")}
	s := uitest.New(t, func(env *ui.Env) ui.Feature { return New(env, j, noInputs{}) })
	s.Press("s", "up to you", "enter").See("✗ the agent is gone", "up to you").Press("esc")

	j.refusal = nil
	s.Send(ui.Steer{Session: event.SessionKey{ID: "other"}, Text: "a\ttab"})
	s.Press("enter", "s", "enter", "s", "next", "enter")

	if want := []string{"other: a\ttab", "open: up to you", "open: next"}; !slices.Equal(j.texts, want) {
		t.Errorf("sent %q, want %q", j.texts, want)
	}
}
