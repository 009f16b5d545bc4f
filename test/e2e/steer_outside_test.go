//go:build e2e

package e2e

import (
	"testing"

	"reins/test/e2e/rig"
)

func TestOutsideTmux(t *testing.T) {
	c := rig.NewClaude(t)
	agent := c.StartOutsideTmux()
	c.Turn(agent, "Port the billing code")

	equal(t, "channel", c.Act("steer", ".", "Keep the old API").Channel, "inbox")
	arrivedOnce(c, agent, "Keep the old API")

	restart := c.Act("restart", ".", "--yes")
	contains(t, "the way to attach", restart.Attach, "tmux", "attach")
	equal(t, "the old process runs", agent.Process.Alive(), false)
	equal(t, "channel once in tmux", c.Act("steer", restart.Successor, "Now add tests", "--after-turn").Channel, "tmux")
}
