package notify

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/agent/claude"
	"reins/internal/archivetest"
	"reins/internal/config"
	"reins/internal/event"
	"reins/internal/loggen"
	"reins/store"
	"reins/test/ntfytest"
)

// pocket is an agent with a channel that takes everything, and a phone.
type pocket struct {
	*ntfytest.Server
	process
	t   *testing.T
	m   *archivetest.Machine
	log *loggen.Session
	// got has a line for each thing that reached the agent.
	got      []string
	reported []string
}

func newPocket(t *testing.T) *pocket {
	t.Parallel()
	p := &pocket{t: t, Server: ntfytest.Start(t), m: archivetest.New(t), log: archivetest.NewLog(1)}
	p.instance = agent.Instance{Session: p.log.ID, State: event.StateWorking}
	p.m.Append(p.log, p.log.Prompt("billing"))
	p.m.CatchUp()
	t.Cleanup(func() { t.Log("reins reported: ", p.reported) })
	return p
}

func (p *pocket) Routes(context.Context, agent.Target) []agent.Route {
	note := func(line string) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.got, p.instance.State, p.instance.Ask = append(p.got, line), event.StateWorking, agent.Ask{}
		return nil
	}
	return []agent.Route{{Channel: "test", AsUser: true, Receipt: true, Carries: agent.AnswerParts{Always: true, Reason: true, Choices: true},
		Answer: func(_ context.Context, answer agent.Answer) error { return note(fmt.Sprint(answer)) },
		Steer: func(_ context.Context, text, mark string) error {
			return note(strings.TrimSpace(strings.TrimSuffix(text, mark)))
		}}}
}

// run starts a reins on a machine's archive.
func (p *pocket) run(m *archivetest.Machine) (stop func()) {
	service := actions.New(actions.Options{Store: m.Store,
		Agents: []agent.Agent{{Name: claude.Name, Controller: agent.Controller{Finder: &p.process, Routers: []agent.Router{p}}}}})
	n := New(m.Store, service, config.Notify{Ntfy: p.Settings})
	n.settle = 20 * time.Millisecond
	report := func(err error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.reported = append(p.reported, err.Error())
	}
	ctx, cancel := context.WithCancel(p.t.Context())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx, report) })
	running.Go(func() { service.Work(ctx, report) })
	stop = func() { cancel(); running.Wait() }
	p.t.Cleanup(stop)
	return stop
}

func (p *pocket) ask(ask agent.Ask) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.instance.State, p.instance.Ask = event.StateBlocked, ask
}

func (p *pocket) wantGot(want ...string) {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if strings.Join(p.got, "\n") != strings.Join(want, "\n") {
		p.t.Errorf("the agent got %q, want %q", p.got, want)
	}
}

func TestATapAnswersOnceWhileTwoReinsListen(t *testing.T) {
	p := newPocket(t)
	p.run(p.m)
	p.run(archivetest.Open(t, p.m.Home, p.m.Path()))
	key := "ghp_" + strings.Repeat("Zx9k", 9)
	p.set(event.StateBlocked, "deploy --key "+key+" "+string(p.Token))
	asked := p.Next("billing needs you", "Bash: deploy --key [REDACTED]")
	if strings.Contains(asked.Raw, key) || strings.Contains(asked.Raw, string(p.Token)) {
		t.Errorf("a secret was sent: %s", asked.Raw)
	}
	p.Type("yes")
	p.Next("must begin with the code")
	p.Type("aaaaaaaaaa yes")
	p.Tap(asked, "Deny")
	p.Next("Your denial is delivered")
	p.Tap(asked, "Approve")
	p.Next("has had its reply")
	p.wantGot("{false false  []}")

	entries, err := p.m.Journal.List(t.Context(), store.EntryFilter{})
	if err != nil || len(entries) != 1 || entries[0].Verb != event.VerbDeny || entries[0].Evidence != "a reply from the phone" {
		t.Errorf("the journal has %+v: %v", entries, err)
	}
	files, _ := filepath.Glob(p.m.Path() + "*")
	for _, file := range files {
		if bytes, _ := os.ReadFile(file); strings.Contains(string(bytes), asked.Code()) {
			t.Errorf("%s has the code itself", file)
		}
	}
}

func TestQuestionsComeOneAtATimeWithAButtonForEachOption(t *testing.T) {
	p := newPocket(t)
	p.ask(agent.Ask{ID: "q", Kind: agent.AskQuestion, Text: "Three", QuestionsJSON: `[{"question":"How many?","options":["4","3","2","1"]},
		{"question":"Which checks?","multiSelect":true,"options":[{"label":"Lint","description":"quick"},"Unit","Fuzz"]},{"question":"Its name?","options":["A"]}]`})
	p.run(p.m)
	p.Next("Question 1 of 3: How many?", "4. 1")
	p.Tap(p.Next("More options"), "1")
	p.Type(p.Next("Question 2 of 3", "1. Lint: quick").Code())
	p.Type(strings.ToUpper(p.Next("only the code", "Question 2 of 3").Code()) + " 3, lint")
	p.Type(p.Next("Question 3 of 3").Code() + " call it\nLedger")
	p.Next("Your answer is delivered")
	p.wantGot("{false false  [1 Lint, Fuzz call it\nLedger]}")
}

func TestAReplyWaitsForReinsButNotForAnotherRequestOrAnotherDay(t *testing.T) {
	p := newPocket(t)
	p.set(event.StateBlocked, "ls")
	stop := p.run(p.m)
	first := p.Next("Bash: ls")
	p.ask(agent.Ask{ID: "ls", Kind: agent.AskPermission, Tool: "Bash", Text: "rm -r src"}) // the next dialog keeps the id
	second := p.Next("Bash: rm -r src")
	p.Tap(first, "Approve")
	p.Next("That request has closed")

	p.m.Clock().Advance(25 * time.Hour)
	p.Tap(second, "Approve")
	third := p.Next("over a day old", "Bash: rm -r src")
	p.wantGot()

	stop()
	p.Type(third.Code() + " yes, if it is backed up")
	p.run(p.m)
	archivetest.Eventually(t, "the outcome is told", func() bool { return strings.Contains(fmt.Sprint(p.Unread()), "Your denial is delivered") })
	p.wantGot("{false false yes, if it is backed up []}")
}

func TestAFinishedTurnOutlastsAnOutageAndItsReplyIsASteer(t *testing.T) {
	p := newPocket(t)
	p.Down.Store(true)
	p.log.Now = time.Now().Add(time.Minute)
	p.m.Append(p.log, p.log.Reply(strings.Repeat("It is done. ", 100)+"Shall I push?"))
	p.m.CatchUp()
	p.set(event.StateIdle, "")
	stop := p.run(p.m)
	archivetest.Eventually(t, "the outage is reported", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return strings.Contains(fmt.Sprint(p.reported), "notify.ntfy: a notification was not sent: the server answers 502")
	})
	stop()
	p.Down.Store(false)
	p.run(p.m)
	p.Type(p.Next("billing finished", "Shall I push?").Code() + " Push it")
	p.Next("Your steer is delivered")
	p.wantGot("Push it")
}

func TestALongRequestArrivesWholeOrCannotBeApproved(t *testing.T) {
	p := newPocket(t)
	plan := strings.Repeat(`"<é\`, 1200)
	p.FailAt.Store(3) // the parts that have arrived do not come again
	p.ask(agent.Ask{ID: "1", Kind: agent.AskPlan, Tool: "plan", Text: plan})
	p.run(p.m)
	start := p.Next("(1 of 3)").Message + p.Next("(2 of 3)").Message
	if last := p.Next("(3 of 3)"); !strings.Contains(start+last.Message, plan) || len(last.Actions) != 2 {
		t.Errorf("the plan arrived as %s and %s", start, last.Raw)
	}
	p.ask(agent.Ask{ID: "2", Kind: agent.AskPlan, Tool: "plan", Text: strings.Repeat(plan, 10)})
	for range 9 {
		p.Next(" of 10)")
	}
	if last := p.Next("too long for a phone"); last.Code() != "" || len(last.Actions) > 0 {
		t.Errorf("a plan that was cut can be approved: %s", last.Raw)
	}
}

func TestRepliesAreOffUntilConfiguredAndTheServerIsChecked(t *testing.T) {
	p := newPocket(t)
	good := p.Settings
	wrongToken, noButtons, open, wide := good, good, good, good
	wrongToken.Token, noButtons.ReplyToken, open.Topic, wide.ReplyToken = "tk_"+good.Token[4:]+"c", "", "open-agents", good.Token
	for want, problems := range map[string][]string{"[]": good.Check(t.Context()), "answers 401": wrongToken.Check(t.Context()),
		"buttons cannot publish": noButtons.Check(t.Context()), "without a token": open.Check(t.Context()), "also opens topic": wide.Check(t.Context())} {
		if got := fmt.Sprint(problems); !strings.Contains(got, want) || len(problems) > 1 || strings.Contains(got, "tk_") {
			t.Errorf("the check says %s, want %q", got, want)
		}
	}
	p.ReplyTopic, p.ReplyToken = "", ""
	p.set(event.StateBlocked, "ls")
	p.run(p.m)
	if asked := p.Next("Bash: ls"); asked.Code() != "" || len(asked.Actions) > 0 {
		t.Errorf("a reply is offered: %s", asked.Raw)
	}
}
