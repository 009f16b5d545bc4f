package recovery

import (
	"context"
	"testing"

	"reins/actions"
	"reins/actions/observe"
	"reins/internal/event"
	"reins/tui/ui"
	"reins/tui/uitest"
)

type oneLost struct {
	offered bool
	plan    actions.Plan
}

func (o *oneLost) Check(context.Context, actions.Request) (actions.Plan, error) { return o.plan, nil }

func (o *oneLost) Lost(context.Context) ([]observe.Lost, error) {
	return []observe.Lost{{Session: event.Session{Key: event.SessionKey{Agent: "test", ID: "lost"}, Facts: event.Facts{Title: "billing"}}, News: !o.offered}}, nil
}

func (o *oneLost) Offered(context.Context, event.SessionKey) error {
	o.offered = true
	return nil
}

func TestItOffersOnceAndThenOnlyWhenAsked(t *testing.T) {
	sessions := &oneLost{}
	open := func() *uitest.Shell {
		s := uitest.New(t, func(env *ui.Env) ui.Feature { return New(env, sessions) })
		s.Send(ui.StatesChanged{})
		return s.See()
	}
	if first := open().See("Resume 1 session?", "billing").Press("enter", "n"); len(uitest.Sent[ui.Submit](first)) > 0 {
		t.Error("it acted without a choice")
	}
	second := open()
	if ui.Is(second.Focused(), ui.Dialog) {
		t.Fatal("it was offered again")
	}
	sent := uitest.Sent[ui.Submit](second.Press("V").See("billing").Press("V"))
	if len(sent) != 1 || sent[0].Request.Verb != event.VerbResume || sent[0].Request.Session.ID != "lost" {
		t.Errorf("got %+v", sent)
	}
}

func TestFlagsAreDroppedOnlyIfTheMenuSaidSo(t *testing.T) {
	for _, warning := range []string{"", "it hides its flags"} {
		s := uitest.New(t, func(env *ui.Env) ui.Feature { return New(env, &oneLost{plan: actions.Plan{LostFlags: warning}}) })
		sent := uitest.Sent[ui.Submit](s.Press("V").See("billing", warning).Press("V"))
		if len(sent) != 1 || sent[0].Request.DropFlags != (warning != "") {
			t.Errorf("after the warning %q: got %+v", warning, sent)
		}
	}
}
