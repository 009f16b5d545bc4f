//go:build e2e

package e2e

import (
	"testing"

	"reins/test/e2e/rig"
)

func TestADefaultBudgetStopsAHeadlessAgent(t *testing.T) {
	c := rig.NewClaude(t)
	calls := spends(c, "SPEND")
	c.Write(c.Home+"/.config/reins/config.toml", "[guard]\nbudget = 3\n")
	c.Reins("hooks", "install")
	enforce(c)

	agent := c.Lab.Start(c.Command("claude", "-p", "SPEND it all"))

	equal(t, "channel", guardDid(c, "interrupt", 1)[0].Channel, "hook")
	c.Until("the agent has ended", func() bool { return !agent.Alive() })
	stoppedAt(t, calls, 3)
}
