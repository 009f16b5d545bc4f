package permission

import (
	"testing"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/tui/ui"
	"reins/tui/uitest"
)

type showsWhole bool

func (s showsWhole) ShowsWholeRequest() bool { return bool(s) }

func block(s *uitest.Shell, id, command string) {
	s.Env.Session().Status = observe.Status{State: event.StateBlocked, Ask: agent.Ask{ID: id, Kind: agent.AskPermission, Tool: "Bash", Text: command}}
}

func TestAnApprovalNamesTheRequestThatWasRead(t *testing.T) {
	s := uitest.New(t, func(env *ui.Env) ui.Feature { return New(env, showsWhole(false)) })
	block(s, "first", "make test")
	s.Press("a").See("Asks for permission · Bash", "make test")
	if sent := uitest.Sent[ui.Submit](s); len(sent) > 0 {
		t.Fatalf("approved before it was read: %+v", sent)
	}

	block(s, "second", "make deploy")
	s.Press("a")

	if sent := uitest.Sent[ui.Submit](s); len(sent) != 1 || sent[0].Request.Verb != event.VerbApprove || sent[0].Request.Ask != "first" {
		t.Errorf("submitted %+v, want one approval of the first request", sent)
	}
}
