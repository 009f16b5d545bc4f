//go:build e2e

package e2e

import (
	"testing"

	"reins/test/e2e/rig"
)

func TestClearLinksTheNewSession(t *testing.T) {
	c := rig.NewClaude(t)
	agent := c.Start()
	c.Turn(agent, "Port the billing code")
	c.AwaitState(agent.Session, "idle")

	agent.Say("/clear")
	c.Until("the process has a new session", func() bool { return c.Ready(agent.Pane).Session != agent.Session })
	next := c.Act("steer", ".", "Now the invoices").Session

	successor := c.Session(next)
	equal(t, "link", successor.Relation+" of "+successor.Parent, "continuation of "+agent.Session)
}
