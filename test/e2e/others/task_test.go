//go:build e2e

package others

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestAWholeTaskWithCodex(t *testing.T) {
	t.Parallel()
	const tree = ".reins/worktrees/cents/"
	s := &story{Other: rig.NewCodex(t), channel: "daemon"}
	config := s.Home + "/.codex/config.toml"
	s.Write(config, strings.Replace(s.Read(config), "danger-full-access", "workspace-write", 1))
	s.Write("prices.txt", "tea 1.50\n")
	s.Write("convert", "#!/bin/sh\necho 'tea 150' >prices.txt; echo 'rounding: down' >rules.txt\n")
	s.Repository()
	question := rig.Question("database", "Postgres", "SQLite")
	question["id"] = "db"
	s.Model.On("BILLING", rig.Reply{Tool: "request_user_input", Input: map[string]any{"questions": []any{question}}},
		rig.Reply{Text: "<proposed_plan>\n1. Convert the prices\n2. Deploy\n</proposed_plan>"})
	s.Model.On("Implement the plan", escalated("mkdir deployed"))
	s.Model.On("NOT BEFORE", escalated("./convert"))

	start := s.Act("start", "--agent", "codex", "--worktree=cents", "Read the prices")
	s.session = start.Session
	s.AwaitState(s.session, "idle")
	// Codex asks and plans only in plan mode, which no flag or setting turns on. This is the one key that it gets from the test.
	s.Tmux("send-keys", "-t", s.doctor().Pane.ID, "BTab")
	s.Until("Codex is in plan mode", func() bool {
		return strings.Contains(s.Tmux("capture-pane", "-p", "-t", s.doctor().Pane.ID), "Plan mode")
	})
	s.act("steer", "Move BILLING to cents")

	s.AwaitAsk("question", "Which database?")
	s.act("answer", "SQLite")
	s.Model.Await(`"db":{"answers":["SQLite"]}`)
	s.AwaitAsk("plan", "Convert the prices")
	s.Act("approve", s.session)
	s.AwaitAsk("permission", "mkdir deployed")
	s.act("deny", "--reason", "NOT BEFORE Monday")
	s.AwaitAsk("permission", "./convert")
	s.act("approve")
	s.arrivedOnce("NOT BEFORE Monday")
	s.AwaitState(s.session, "idle")
	s.equal("the denied command ran", s.Exists(tree+"deployed"), false)
	s.equal("the prices here and in the worktree", s.Read("prices.txt")+s.Read(tree+"prices.txt"), "tea 1.50\ntea 150\n")

	ui := s.UI()
	ui.See("ask    Which database?", "./convert")
	ui.Press("D", "Review", "+ tea 150", "+ rounding: down")
	ui.Comment("rules.txt:1", "round up instead")
	s.Model.Await("rules.txt:1: round up instead\n> rounding: down")
	s.AwaitState(s.session, "idle")

	s.Write(tree+"mine.txt", "mine\n")
	s.act("undo", "--yes")
	s.Model.Await("I have taken back the file changes")
	s.equal("the files after the undo", s.Read(tree+"prices.txt")+s.Read(tree+"mine.txt")+s.Read(tree+".env"), "tea 1.50\nmine\nKEY=1\n")
	s.equal("the new file is there", s.Exists(tree+"rules.txt"), false)
	ui.See("No file changed")
}
