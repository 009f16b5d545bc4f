//go:build e2e

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

// Every key goes to the terminal UI, and none to the agent's pane. With -v, it prints each screen.
func TestAWholeTaskInTheUI(t *testing.T) {
	const tree = ".reins/worktrees/cents/"
	c := rig.NewClaude(t)
	c.Write("prices.txt", "tea 1.50\n")
	c.Write("convert", "#!/bin/sh\necho 'tea 150' >prices.txt; echo 'rounding: down' >rules.txt\n")
	c.Repository()
	c.Model.On("BILLING", asking(rig.Question("database", "Postgres", "SQLite")))
	c.Model.On("NOT BEFORE", rig.Bash("./convert"), rig.Reply{Text: "Prices are in cents."})
	c.Model.On("ROUND UP", rig.Reply{Text: "I will round up."})

	ui := c.UI()
	ui.See("N new")
	ui.Press("N", "Start an agent")
	ui.Paste("Move BILLING to cents")
	ui.Keys("Down", "Down", "Down", "C-u", "cents", "Down")
	ui.Paste("--permission-mode plan")
	ui.See("--permission-mode plan")
	ui.Press("Enter", "Which database?")
	first := c.Model.Await("BILLING")
	contains(t, "the agent's directory", first.Text+first.System, c.Path(tree))

	plan := regexp.MustCompile(`/\S+/plans/[\w-]+\.md`).FindString(first.Text + first.System)
	c.Model.On(`"Which database?"="SQLite"`,
		rig.Reply{Tool: "Write", Input: map[string]any{"file_path": plan, "content": "# Plan\n1. Convert the prices\n2. Deploy\n"}},
		rig.Reply{Tool: "ExitPlanMode", Input: map[string]any{}})
	c.Model.On("User has approved", rig.Bash("touch deployed"))
	ui.Press("!", "Needs you", "About SQLite", "1-9 choose")
	ui.Press("2", "Asks to carry out this plan", "Convert the prices", "a approve")
	ui.Press("a", "Asks for permission", "touch deployed", "▌▲")
	ui.Press("t", "Deny, because")
	ui.Say("NOT BEFORE Monday")
	c.Model.Await("NOT BEFORE Monday")
	ui.See("finished", "Prices are in cents.")
	equal(t, "the denied command ran", c.Exists(tree+"deployed"), false)
	equal(t, "the prices here and in the worktree", c.Read("prices.txt")+c.Read(tree+"prices.txt"), "tea 1.50\ntea 150\n")

	ui.Press("Enter", "./convert")
	equal(t, "the timeline shows a tmux command", strings.Contains(ui.Screen(), "tmux -S"), false)
	ui.Press("D", "Review", "+ tea 150", "+ rounding: down")
	ui.Comment("rules.txt:1", "ROUND UP instead")
	c.Model.Await("rules.txt:1: ROUND UP instead\n> rounding: down")
	c.AwaitState(first.Session, "idle")
	ui.See("Review", "idle")

	c.Write(tree+"mine.txt", "mine\n")
	ui.Press("u", "put back prices.txt", "remove rules.txt")
	ui.Press("y", "No file changed")
	c.Model.Await("I have taken back the file changes")
	equal(t, "the files after the undo", c.Read(tree+"prices.txt")+c.Read(tree+"mine.txt")+c.Read(tree+".env"), "tea 1.50\nmine\nKEY=1\n")
	equal(t, "the new file is there", c.Exists(tree+"rules.txt"), false)
	ui.Press("Escape", "I have taken back")
}
