//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestSteerLeavesADialogAloneAndApproveAndDenyAnswerIt(t *testing.T) {
	c := rig.NewClaude(t)
	c.Model.On("TOUCH", rig.Bash("touch first"))
	c.Model.On("No, do not run that", rig.Bash("touch second"))
	agent := c.Start()
	agent.Say("TOUCH a file")
	c.AwaitState(agent.Session, "blocked")
	c.Until("reins shows the request", func() bool { return strings.Contains(c.Reins("doctor", "."), "Bash touch first") })

	contains(t, "the report", c.Try("steer", ".", "No, do not run that", "--timeout", "3s").Stdout, "sent (inbox)")
	equal(t, "the agent's status", c.Status(agent), "waiting")
	equal(t, "the command ran", c.Exists("first"), false)
	contains(t, "the refusal", c.Try("approve", ".", "--request", "an-earlier-one").Stderr, "no longer open")

	equal(t, "what was approved", c.Act("approve", ".").Text, "Bash: touch first")
	c.Act("actions", "--wait", "1")
	equal(t, "the approved command ran", c.Exists("first"), true)

	agent.Await("touch second")
	c.AwaitStatus(agent, "waiting")
	c.Act("deny", ".")
	arrivedOnce(c, agent, "No, do not run that")
	equal(t, "the denied command ran", c.Exists("second"), false)
	contains(t, "the refusal", c.Try("approve", ".").Stderr, "asks for nothing")
}
