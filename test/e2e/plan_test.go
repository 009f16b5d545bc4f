//go:build e2e

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

// switchTo presses Shift+Tab until the footer shows the mode.
func switchTo(c *rig.Claude, agent rig.Agent, mode string) {
	footer := func() string { return regexp.MustCompile(`[⏸⏵] [a-z ]+ on\b`).FindString(agent.Screen()) }
	c.Until("the footer shows "+mode, func() bool {
		before := footer()
		if before == "" || strings.Contains(before, mode) {
			return before != ""
		}
		agent.Keys("BTab")
		c.Until("the mode has changed", func() bool { return footer() != before })
		return false
	})
}

func TestDenyAndApproveAPlan(t *testing.T) {
	for _, channel := range []string{"tmux", "hook"} {
		t.Run(channel, func(t *testing.T) {
			c := rig.NewClaude(t)
			start := c.Start
			if channel == "hook" {
				c.Reins("hooks", "install")
				start = c.StartOutsideTmux
			}
			agent := start()
			switchTo(c, agent, "plan mode") // by way of accept edits, to which a bare approval would return
			c.Turn(agent, "THINK first")
			first := c.Model.Await("THINK")
			path := regexp.MustCompile(`/\S+/plans/[\w-]+\.md`).FindString(first.Text + first.System)
			exit := rig.Reply{Tool: "ExitPlanMode", Input: map[string]any{}}
			c.Model.On("SHOW", rig.Reply{Tool: "Write", Input: map[string]any{"file_path": path, "content": "# Plan\n1. Yes\n2. Do it\n"}}, exit)
			c.Model.On("REDO", exit)
			c.Model.On("AGAIN", exit)
			answer := func(prompt, mode string, args ...string) {
				agent.Say(prompt)
				equal(t, "the plan", c.AwaitAsk("plan", "").Text, "# Plan\n1. Yes\n2. Do it\n")
				equal(t, "the channel of "+args[0], c.Act(append(args, ".")...).Channel, channel)
				c.AwaitStatus(agent, "idle")
				agent.Await(mode + " on")
			}

			answer("SHOW the plan", "plan mode", "deny")
			answer("REDO it", "plan mode", "deny", "--reason", "add a rollback")
			c.Model.Await("add a rollback")
			equal(t, "approvals after deny", c.Model.Count("User has approved"), 0)
			answer("AGAIN please", "manual mode", "approve")
			c.Model.Await("User has approved")
		})
	}
}
