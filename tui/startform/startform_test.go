package startform

import (
	"context"
	"errors"
	"slices"
	"testing"

	"reins/actions"
	"reins/internal/event"
	"reins/tui/ui"
	"reins/tui/uitest"
)

type starter struct {
	Actions
	refusal error
	got     actions.StartRequest
}

func (*starter) Startable() []event.Agent { return []event.Agent{"claude", "codex"} }

func (s *starter) Start(_ context.Context, request actions.StartRequest) (event.Entry, error) {
	s.got = request
	return event.Entry{}, s.refusal
}

func (*starter) Wait(context.Context, int64, func(event.Entry)) (event.Entry, error) {
	return event.Entry{Session: event.SessionKey{Agent: "codex", ID: "new"}, Status: event.StatusDelivered}, nil
}

func TestTheFormKeepsItsPromptUntilTheAgentHasStarted(t *testing.T) {
	acting := &starter{refusal: errors.New("tmux is not installed")}
	s := uitest.New(t, func(env *ui.Env) ui.Feature { return New(env, acting, "/work/shop") })
	s.Env.Cwd = "/work/shop"
	s.Press("N", "Use cents", "down", "tab", "down", "down", "tab", "down", "--search", "down", "lots", "enter").See("budget takes dollars")
	s.Press("ctrl+u", "9", "enter").See("tmux is not installed").Press("esc", "N").See("Use cents")
	acting.refusal = nil
	s.Press("enter")
	got := acting.got
	if got.Prompt != "Use cents" || got.Agent != "codex" || got.Dir != "/work/shop" || !got.Worktree || got.Guard["budget"] != "9" ||
		!slices.Equal(got.Flags, []string{"--search"}) {
		t.Errorf("got %+v", got)
	}
	if opened := uitest.Sent[ui.OpenSession](s); len(opened) != 1 || opened[0].Session.ID != "new" {
		t.Errorf("opened %v", opened)
	}
}
