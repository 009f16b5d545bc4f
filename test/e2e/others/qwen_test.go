//go:build e2e

package others

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

func TestQwen(t *testing.T) {
	t.Parallel()
	s := &story{Other: rig.NewQwen(t), channel: "tmux"}
	waiting := rig.Lines[rig.Action](s.Lab, s.Try("start", "--agent", "qwen", "--json", "BEGIN here", "--", "--yolo", "--exclude-tools", "web_fetch").Stdout)[0]
	s.Act("approve", s.AwaitAsk("trust", s.Dir).Session)
	s.session = s.Act("actions", "--wait", fmt.Sprint(waiting.ID)).Session
	s.arrivedOnce("BEGIN here")
	s.pane = s.PaneWithID(s.doctor().Pane.ID)

	s.readQwen()

	s.pane.Keys("BTab")
	s.pane.Await("plan mode")
	s.answerQwen()

	endless, text := unique("THINK"), "/clear is not meant\n"+strings.Repeat("So long that the box shows a placeholder.\n", 30)+unique("last line")
	s.Model.On(endless, rig.Reply{Text: "Never said.", Hold: make(chan struct{})})
	s.act("steer", endless)
	s.Model.Await(endless)
	s.AwaitState(s.session, "working")
	s.act("interrupt")
	s.act("steer", text)
	s.arrivedOnce(text)

	s.reset()
	s.hasFlags("--exclude-tools web_fetch --approval-mode default")
	s.restart()
	s.resumeWithoutAShell()
	s.hasFlags("--exclude-tools web_fetch --approval-mode default")
	s.guard()
	s.run("qwen", "--", "--yolo") // without a terminal it otherwise has no shell
}

// resumeWithoutAShell brings back an agent that reins started, whose pane ends with it.
func (s *story) resumeWithoutAShell() {
	s.Must(s.process().Signal(syscall.SIGKILL))
	s.AwaitState(s.session, "exited")
	prompt := unique("Carry on")
	s.act("resume", "--prompt", prompt)
	s.equal("it has its context", strings.Contains(s.Model.Await(prompt).Text, "Start over"), true)
	s.AwaitState(s.session, "idle")
	s.pane = s.PaneWithID(s.doctor().Pane.ID)
}

// readQwen follows a thought, a new file and a failed test from the log to the timeline, blame and the verdict.
func (s *story) readQwen() {
	s.Write("test_price.py", "import unittest\nclass Price(unittest.TestCase):\n    def test_total(self): self.fail()\n")
	s.Model.On("MEND", rig.Reply{Reasoning: "Cents are exact.", Tool: "write_file", Input: map[string]any{"file_path": s.Path("price.py"), "content": "cents = 1\n"}},
		rig.Bash("python3 -B -m unittest"))
	s.act("steer", "MEND the total")
	s.Model.Await("FAILED (failures=1)")
	s.AwaitState(s.session, "idle")
	for want, command := range map[string][]string{"Cents are exact.": {"events", s.session}, "MEND the total": {"blame", "price.py:1"},
		"Verdict: tests failed": {"report", s.session}, "Nothing is damaged": {"doctor"}} {
		// Its log may be written after its screen.
		s.Until(command[0]+" says "+want, func() bool { return strings.Contains(s.Reins(command...), want) })
	}
}

// answerQwen answers questions of every form, and then a plan whose first option would bring YOLO mode back.
func (s *story) answerQwen() {
	questions := []map[string]any{rig.Question("database", "Postgres", "SQLite"), rig.Question("tests", "Unit", "Load", "Fuzz"),
		rig.Question("name", "A", "B"), rig.Question("extras", "C", "D")}
	questions[1]["multiSelect"], questions[3]["multiSelect"] = true, true
	s.Model.On("ASK me", rig.Reply{Tool: "ask_user_question", Input: map[string]any{"questions": questions}},
		rig.Reply{Tool: "exit_plan_mode", Input: map[string]any{"plan": "1. Convert the prices"}}, rig.Bash("mkdir denied"))
	s.Model.On("NOT THERE", rig.Bash("mkdir first"), rig.Bash("mkdir second"))
	s.act("steer", "ASK me")
	s.awaitLogged("question", "Which database?")
	s.act("answer", "--text", "2", "Unit,Fuzz", "call it ledger", "none of these")
	s.Model.Await("**database**: SQLite\n**tests**: Unit, Fuzz\n**name**: call it ledger\n**extras**: none of these")
	s.awaitLogged("plan", "Convert the prices")
	s.act("approve")
	s.awaitLogged("permission", "mkdir denied")
	s.act("deny", "--reason", "NOT THERE")
	s.awaitLogged("permission", "mkdir first")
	s.act("approve", "--always")
	s.Until("the second command runs unasked", func() bool { return s.Exists("second") })
	s.equal("the denied command ran", s.Exists("denied"), false)
	s.AwaitState(s.session, "idle")
}

// awaitLogged waits until the log has the call that a dialog shows, since the request gets a new id then.
func (s *story) awaitLogged(kind, text string) {
	s.T.Helper()
	s.Until("the log has the "+kind, func() bool { return strings.HasPrefix(s.AwaitAsk(kind, text).Request, s.session+"#") })
}
