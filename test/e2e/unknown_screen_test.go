//go:build e2e

package e2e

import (
	"testing"

	"reins/test/e2e/rig"
)

func TestTheUISaysWhenAScreenMatchesNoRule(t *testing.T) {
	c := rig.NewClaude(t)
	agent := c.Ready(c.Pane("claude"))
	c.Turn(agent, "Port the billing code")
	agent.Keys("!")
	agent.Await("\n!")
	c.Pane("reins").Await("its screen matches no rule")
}
