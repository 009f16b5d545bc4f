//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func asking(questions ...map[string]any) rig.Reply {
	for _, question := range questions {
		question["multiSelect"] = question["header"] == "checks"
	}
	return rig.Reply{Tool: "AskUserQuestion", Input: map[string]any{"questions": questions}}
}

func TestAnswerQuestionsAndPermissions(t *testing.T) {
	for _, channel := range []string{"tmux", "hook"} {
		t.Run(channel, func(t *testing.T) {
			c := rig.NewClaude(t)
			start := c.Start
			if channel == "hook" {
				c.Reins("hooks", "install")
				start = c.StartOutsideTmux
			}
			c.Model.On("BEGIN", asking(rig.Question("database", "Postgres", "SQLite")),
				asking(rig.Question("checks", "Lint", "Unit", "Fuzz"), rig.Question("system", "Mac", "Linux"), rig.Question("name", "A", "B")),
				rig.Bash("npm run deploy"), rig.Bash("npm run lint"), rig.Bash("npm run test"), rig.Bash("touch a"), rig.Reply{Text: "All asked."})
			agent := start()
			agent.Say("BEGIN")
			act := func(args ...string) { equal(t, "the channel of "+args[0], c.Act(args...).Channel, channel) }

			first := c.AwaitAsk("question", "Which database?")
			contains(t, "the refusal", c.Try("answer", ".", "Oracle").Stderr, "1 Postgres, 2 SQLite")
			contains(t, "the refusal", c.Try("approve", ".").Stderr, "use `reins answer`")
			act("answer", ".", "sqlite", "--request", first.Request)
			c.Model.Await(`"Which database?"="SQLite"`)

			equal(t, "several may be chosen", c.AwaitAsk("question", "Which checks?").Questions[0].Multiple, true)
			contains(t, "the refusal", c.Try("answer", ".", "1", "1", "1", "--request", first.Request).Stderr, "no longer open")
			act("answer", ".", "3,Lint", "2", "--text", "call it 1\nor 2")
			c.Model.Await("\"Which checks?\"=\"Lint, Fuzz\", \"Which system?\"=\"Linux\", \"Which name?\"=\"call it 1\nor 2\"")

			c.AwaitAsk("permission", "npm run deploy")
			act("deny", ".", "--reason", "not before Monday")
			c.Model.Await("not before Monday")

			c.AwaitAsk("permission", "npm run lint")
			act("approve", ".", "--always")
			c.AwaitAsk("permission", "touch a")
			contains(t, "the project's settings", c.Read(".claude/settings.local.json"), "npm run")
			act("approve", ".", "--always")
			agent.Await("All asked.")
			agent.Await("manual mode on")
		})
	}
}

func TestAnswerTrustAndAroundADraftAndAfterAKill(t *testing.T) {
	c := rig.NewClaude(t)
	c.Write(c.Home+"/.claude.json", strings.Replace(c.Read(c.Home+"/.claude.json"), `"hasTrustDialogAccepted":true`, "", 1))
	tool := c.NewTool("slow")
	c.Model.On("BEGIN", rig.Bash(tool.Command), rig.Bash("touch a"))
	c.Model.On("SEVERAL", asking(rig.Question("system", "Mac", "Linux"), rig.Question("checks", "Lint", "Unit"), rig.Question("name", "A", "B")))
	pane := c.Pane("claude", "BEGIN")
	c.Act("approve", c.AwaitAsk("trust", c.Dir).Session)
	agent := c.Ready(pane)

	tool.AwaitRunning()
	agent.Paste("SEVERAL is half a thought")
	agent.Await("half a thought")
	tool.Finish()
	agent.Await("Send or clear your message")
	c.AwaitAsk("permission", "touch a")
	c.Act("approve", ".")
	c.AwaitStatus(agent, "idle")
	equal(t, "the command ran", c.Exists("a"), true)
	agent.Await("SEVERAL is half a thought")
	agent.Keys("Enter")

	c.AwaitAsk("question", "Which system?")
	sender := c.Command("reins", "answer", ".", "--text", "BSD", "just fuzz", "neither")
	c.Lab.Start(sender)
	agent.Await("system ✔")
	c.Must(sender.Process.Kill())
	contains(t, "the warning", c.Try("asks").Stderr, "`reins actions --wait 3` finishes it")
	c.Act("actions", "--wait", "3")
	c.Model.Await(`"Which system?"="BSD", "Which checks?"="just fuzz", "Which name?"="neither"`)

	c.AwaitStatus(agent, "idle")
	agent.Say("/model")
	c.AwaitAsk("dialog", "Select model")
	contains(t, "the refusal", c.Try("approve", ".").Stderr, "does not know")
}
