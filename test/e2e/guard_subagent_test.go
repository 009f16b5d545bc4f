//go:build e2e

package e2e

import (
	"testing"

	"reins/test/e2e/rig"
)

// Escape leaves a background subagent running.
func TestBudgetStopsABackgroundSubagent(t *testing.T) {
	for _, channel := range []string{"tmux", "hook"} {
		t.Run(channel, func(t *testing.T) {
			c := rig.NewClaude(t)
			calls := spends(c, "SPEND")
			c.Model.On("DELEGATE", rig.Reply{Tool: "Agent",
				Input: map[string]any{"description": "Work", "prompt": "SPEND it all", "run_in_background": true}})
			c.Reins("hooks", "install")
			agent := map[string]func(...string) rig.Agent{"tmux": c.Start, "hook": c.StartOutsideTmux}[channel]()
			c.Reins("guard", ".", "--budget", "4")
			enforce(c)

			agent.Say("DELEGATE the work")

			equal(t, "channel", guardDid(c, "interrupt", 1)[0].Channel, channel)
			c.AwaitStatus(agent, "idle")
			stoppedAt(t, calls, 4)
		})
	}
}

func TestBudgetStopsABackgroundSubagentBehindADialog(t *testing.T) {
	c := rig.NewClaude(t)
	calls := spends(c, "SPEND")
	c.Model.On("DELEGATE", rig.Reply{Tool: "Agent",
		Input: map[string]any{"description": "Work", "prompt": "SPEND it all", "run_in_background": true}}, rig.Bash("touch asked"))
	agent := c.Start()
	c.Reins("guard", ".", "--budget", "4")
	enforce(c)

	agent.Say("DELEGATE the work")
	c.AwaitStatus(agent, "waiting")

	guardDid(c, "interrupt", 1)
	c.AwaitStatus(agent, "idle")
	stoppedAt(t, calls, 4)
	equal(t, "the dialog was approved", c.Exists("asked"), false)
}
