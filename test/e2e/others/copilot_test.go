//go:build e2e

package others

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"reins/test/e2e/rig"
)

func TestCopilot(t *testing.T) {
	t.Parallel()
	s := &story{Other: rig.NewCopilot(t), channel: "tmux"}
	const allowed = "--allow-tool=shell(./handoff),shell(./build),shell(./finish),write"
	waiting := rig.Lines[rig.Action](s.Lab, s.Try("start", "--agent", "copilot", "--json", "BEGIN here", "--",
		"--plan", "--model", "mock-2", "--allow-all-paths", allowed).Stdout)[0]
	s.Act("approve", s.AwaitAsk("trust", s.Dir).Session)
	s.session = s.Act("actions", "--wait", fmt.Sprint(waiting.ID)).Session
	s.arrivedOnce("BEGIN here")
	s.pane = s.PaneWithID(s.doctor().Pane.ID)

	s.answerCopilot()
	s.judgeCopilot()

	endless, text := unique("THINK"), "/clear is not meant\n"+strings.Repeat("So long that the box shows a placeholder.\n", 30)+unique("last line")
	s.Model.On(endless, rig.Reply{Text: "Never said.", Hold: make(chan struct{})})
	s.act("steer", endless)
	s.Model.Await(endless)
	s.AwaitState(s.session, "working")
	s.act("interrupt")
	s.act("steer", text)
	s.arrivedOnce(text)

	s.reset()
	s.equal("the successor's model", s.restart().Model, "mock-2")
	s.Tmux("set-option", "-p", "-t", s.pane.ID, "remain-on-exit", "on") // it has no shell to go back to
	s.resume()
	s.hasFlags(allowed + " --mode interactive")
	s.run("copilot", "--", allowed)

	// The process keeps the session open behind a new one, which must not get its steer.
	s.pane.Say("/new")
	s.pane.Await("Started a new session")
	s.equal("a steer for the session behind is refused", s.Try("steer", s.session, "Misplaced", "--timeout", "1s").Code != 0, true)
	s.equal("the session behind", s.Session(s.session).State, "idle")
	s.equal("the new session got the steer", strings.Contains(s.pane.Screen(), "Misplaced"), false)
}

// answerCopilot fills in a form with every sort of field, approves a plan whose first option would turn
// Autopilot on, and answers for the agent and for its subagent.
func (s *story) answerCopilot() {
	type schema = map[string]any
	form := schema{"message": "Before I plan", "requestedSchema": schema{"properties": schema{
		"database": schema{"type": "string", "description": "Which database?",
			"oneOf": []schema{{"const": "pg", "title": strings.Repeat("Postgres, at length. ", 12)}, {"const": "lite", "title": "SQLite"}}},
		"kinds": schema{"type": "array", "items": schema{"type": "string", "enum": []string{"Unit", "Load", "Fuzz"}}, "default": []string{"Load"}},
		"name":  schema{"type": "string", "default": "untitled"},
		"owner": schema{"type": "string", "enum": []string{"A", "B"}},
		"sure":  schema{"type": "boolean", "title": "Go on"}}}}
	plan := rig.Reply{Tool: "exit_plan_mode", Input: schema{"summary": "Convert the prices",
		"actions": []string{"autopilot", "interactive"}, "recommendedAction": "autopilot"}}
	s.Model.On("ASK me", rig.Reply{Tool: "ask_user", Input: form}, plan, rig.Bash("mkdir denied"))
	s.Model.On("NOT THERE", rig.Bash("mkdir first"), rig.Bash("mkdir second"),
		rig.Reply{Tool: "task", Input: schema{"name": "helper", "agent_type": "general-purpose", "description": "Help", "prompt": "SUBTASK"}})
	s.Model.On("SUBTASK", rig.Bash("touch refused"))
	s.act("steer", "ASK me")
	s.awaitLogged("question", "database: Which database?")
	s.act("answer", "--text", "2", "Unit,Fuzz", "ledger", "someone else", "No")
	s.Model.Await("database=lite, kinds=Unit, Fuzz, name=ledger, owner=someone else, sure=false")
	s.awaitLogged("plan", "Convert the prices")
	s.act("approve")
	s.awaitLogged("permission", "mkdir denied")
	s.act("deny", "--reason", "NOT THERE")
	s.awaitLogged("permission", "mkdir first")
	s.act("approve", "--always")
	s.awaitLogged("permission", "touch refused")
	s.act("deny")
	s.AwaitState(s.session, "idle")
	s.equal("what ran", [3]bool{s.Exists("denied"), s.Exists("second"), s.Exists("refused")}, [3]bool{false, true, false})
}

// judgeCopilot has it write a file and fail a test in the background, and asks reins about both.
func (s *story) judgeCopilot() {
	s.Write(s.Home+"/bin/pytest", "#!/bin/sh\nsleep 1\necho '=== 1 failed, 2 passed in 0.10s ==='\nexit 1\n")
	s.Model.On("WRITE it", rig.Reply{Tool: "create", Input: map[string]any{"path": s.Path("prices.py"), "file_text": "cents = 100\n"}},
		rig.Reply{Tool: "bash", Input: map[string]any{"command": "pytest", "description": "Test", "mode": "async", "shellId": "tests"}},
		rig.Reply{Tool: "read_bash", Input: map[string]any{"shellId": "tests", "delay": 60}})
	s.act("steer", "WRITE it")
	s.awaitLogged("permission", "pytest")
	s.act("approve")
	s.arrivedOnce("WRITE it")
	s.equal("blame names the prompt", strings.Contains(s.Reins("blame", "prices.py:1"), "WRITE it"), true)
	report := gjson.Parse(s.Reins("report", s.session, "--json"))
	s.equal("the verdict", report.Get("[verdict.tests,verdict.run.evidence,files.#.path]").Raw, `["failed","1 failed, 2 passed in 0.10s",["prices.py"]]`)
	s.equal("the model calls", int(report.Get("model_calls").Int()), len(s.Model.Requests()))
}
