//go:build e2e

package others

import (
	"regexp"
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

// escalated is a command that Codex asks about, and then runs outside its sandbox.
func escalated(command string) rig.Reply {
	return rig.Reply{Tool: "exec_command", Input: map[string]any{"cmd": command, "login": false, "sandbox_permissions": "require_escalated", "justification": "May I?"}}
}

func TestAnswerCodex(t *testing.T) {
	for channel, command := range map[string]string{"tmux": "codex --no-daemon", "daemon": "codex"} {
		t.Run(channel, func(t *testing.T) {
			t.Parallel()
			s := &story{Other: rig.NewCodex(t), channel: channel}
			config := s.Home + "/.codex/config.toml"
			untrusted := regexp.MustCompile(`projects\..*`).ReplaceAllString(s.Read(config), "")
			s.Write(config, strings.Replace(untrusted, "danger-full-access", "workspace-write", 1))
			s.Model.On("BEGIN", escalated("mkdir denied"))
			s.Model.On("NOT THERE", escalated("mkdir allowed"))
			s.pane = s.Shell()
			s.pane.Keys(command+" BEGIN", "Enter")
			s.Act("approve", s.AwaitAsk("trust", s.Dir).Session)

			s.session = s.AwaitAsk("permission", "mkdir denied").Session
			s.act("deny", "--reason", "NOT THERE, please")
			s.AwaitAsk("permission", "mkdir allowed")
			s.act("approve", "--always")
			s.arrivedOnce("NOT THERE, please")
			s.equal("what ran", [2]bool{s.Exists("denied"), s.Exists("allowed")}, [2]bool{false, true})
			s.equal("a rule was saved", strings.Contains(s.Read(s.Home+"/.codex/rules/default.rules"), "mkdir"), true)

			questions := []map[string]any{rig.Question("name", "A", "B"), rig.Question("database", "Postgres", "SQLite")}
			questions[0]["id"], questions[1]["id"] = "name", "db"
			s.Model.On("ASK", rig.Reply{Tool: "request_user_input", Input: map[string]any{"questions": questions}})
			s.pane.Keys("BTab")
			s.pane.Await("Plan mode")
			s.pane.Say("ASK me")
			s.AwaitAsk("question", "Which database?")
			s.equal("the channel", s.act("answer", "--text", "call it ledger", "2").Channel, channel)
			s.Model.Await(`"db":{"answers":["SQLite"]}`)
			s.Model.Await(`call it ledger"]`)
		})
	}
}

func TestAnswerOpenCode(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewOpenCode(t), "http", "opencode --port 4611 --prompt")
	question := rig.Reply{Tool: "question", Input: map[string]any{"questions": []any{rig.Question("database", "Postgres", "SQLite")}}}
	s.Model.On("ASK", question, rig.Bash("touch denied"))
	s.Model.On("NOT THERE", rig.Bash("touch first"), rig.Bash("touch second"))
	s.act("steer", "ASK me")
	s.AwaitAsk("question", "Which database?")
	s.act("answer", "2")
	s.Model.Await(`="SQLite"`)
	s.AwaitAsk("permission", "touch denied")
	s.act("deny", "--reason", "NOT THERE")
	s.AwaitAsk("permission", "touch first")
	s.act("approve", "--always")
	s.Until("the second command runs unasked", func() bool { return s.Exists("second") })
}
