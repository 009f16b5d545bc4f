package asks

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/tui/ui"
	"reins/tui/uitest"
)

type showsWhole bool

func (s showsWhole) ShowsWholeRequest() bool { return bool(s) }

func newShell(t *testing.T) *uitest.Shell {
	return uitest.New(t, func(env *ui.Env) ui.Feature { return New(env, showsWhole(false), Sources{}) })
}

func block(s *uitest.Shell, id string, minutes int, ask agent.Ask) {
	key := event.SessionKey{Agent: "test", ID: id}
	s.Env.Catalog.Put(event.Session{Key: key, Facts: event.Facts{Title: id}, LastSeq: 1})
	session := s.Env.Catalog.Get(key)
	session.Status = observe.Status{State: event.StateBlocked, Since: s.Env.Now.Add(-time.Duration(minutes) * time.Minute), Ask: ask}
	s.Env.Catalog.Active[key] = session
	s.Send(ui.StatesChanged{})
}

func wantSent(t *testing.T, s *uitest.Shell, want ...string) {
	t.Helper()
	var got []string
	for _, sent := range uitest.Sent[ui.Submit](s) {
		r := sent.Request
		got = append(got, strings.TrimSpace(fmt.Sprint(r.Verb, " ", r.Ask, " ", r.Choices, " ", r.Text)))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("submitted %q, want %q", got, want)
	}
}

func TestOneKeyAnswersAndGoesToTheNextOldest(t *testing.T) {
	s := newShell(t)
	block(s, "young", 1, agent.Ask{ID: "p", Kind: agent.AskPermission, Text: "make deploy"})
	block(s, "odd", 0, agent.Ask{ID: "d", Kind: agent.AskDialog, Text: "❯ 1. Keep worktree"})
	block(s, "middle", 5, agent.Ask{ID: "plan", Kind: agent.AskPlan, Text: strings.Repeat("- a step\n", 25) + "- the last step"})
	block(s, "old", 9, agent.Ask{ID: "q", Kind: agent.AskQuestion, QuestionsJSON: `[
		{"question":"Which checks?","multiSelect":true,"options":[{"label":"Lint"},{"label":"Unit"},{"label":"Fuzz"}]},
		{"question":"Which database?","options":[{"label":"Postgres","description":"a server"}]}]`})

	s.Press("!").See("1 of 4", "Which checks?").Press("a", "9", "3", "2", "1", "2").See("[x] Lint", "[ ] Unit", "[x] Fuzz")
	s.Press("enter").See("Question 2 of 2", "a server").Press("t", "a file", "enter")
	s.See("answer sent", "carry out this plan", "lines 1–15 of 28").Press(" ").See("the last step").Press("A", "a")
	s.See("make deploy").Press("t", "not today", "enter")
	s.See("does not know this dialog", "❯ 1. Keep worktree").Press("a", "d", "1", "t")

	wantSent(t, s, "answer q [Lint, Fuzz a file]", "approve plan []", "deny p [] not today")
}

func TestAKeyMeantForOneRequestDoesNotAnswerTheNext(t *testing.T) {
	s := newShell(t)
	block(s, "open", 1, agent.Ask{ID: "first", Kind: agent.AskPermission, Tool: "Bash", Text: "make test"})
	s.Press("a").See("Asks for permission · Bash", "make test")

	block(s, "open", 0, agent.Ask{ID: "second", Kind: agent.AskPermission, Text: "make deploy"})
	s.Press("a").See("no longer open")
	wantSent(t, s)

	s.Press("down").See("1 of 1").Press("a")
	wantSent(t, s, "approve second []")
}

func TestFinishedTurnsAreCountedApart(t *testing.T) {
	p := &page{}
	p.Items = []item{{}, {}, {reply: 1}, {reply: 1}, {reply: 1}}
	for cursor, want := range map[int]string{1: "2 of 2, then 3 finished turns", 2: "finished turn 1 of 3"} {
		if p.Cursor = cursor; p.position() != want {
			t.Errorf("at row %d: %q, want %q", cursor, p.position(), want)
		}
	}
}
