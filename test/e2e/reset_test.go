//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestReset(t *testing.T) {
	c := rig.NewClaude(t)
	c.Write("WORKPLAN.md", "1. Port billing\n")
	writesHandoff(c, "Next: the refund path.\n")
	agent := c.Start()
	c.Turn(agent, "Port the billing code")
	c.Act("steer", ".", "Keep the old API")
	equal(t, "exit status with no one to ask", c.Try("reset", ".").Code, 2)

	reset := c.Act("reset", ".", "--yes")

	first := c.Model.Await("First read the handoff file")
	equal(t, "the session that reads it", first.Session, reset.Successor)
	contains(t, "its first request", first.Text, reset.Handoff, "WORKPLAN.md")
	equal(t, "it holds the old context", strings.Contains(first.Text, "Port the billing code"), false)
	contains(t, "the handoff", c.Read(reset.Handoff), "Next: the refund path.", "- Keep the old API")
	successor := c.Session(reset.Successor)
	equal(t, "link", successor.Relation+" of "+successor.Parent, "reset of "+agent.Session)
	equal(t, "the old session's state", c.Session(agent.Session).State, "exited")
}
