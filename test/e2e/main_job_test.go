//go:build e2e

package e2e

import (
	"os"
	"testing"

	"reins/test/e2e/rig"
)

// TestTheMainJob is also what packaging/check.sh runs with each installed binary.
func TestTheMainJob(t *testing.T) {
	c := rig.NewClaude(t)
	c.Model.On("Count the pears", rig.Reply{Text: "There are eleven pears."})
	agent := c.Start()
	c.AwaitState(agent.Session, "idle")

	equal(t, "status", c.Act("steer", ".", "Count the pears").Status, "delivered")
	arrivedOnce(c, agent, "Count the pears")
	c.Until("the reply is found", func() bool { return c.Try("search", `"eleven pears"`, "kind:reply").Code == 0 })

	c.Act("stop", ".")
	c.AwaitState(agent.Session, "exited")
	c.Must(os.RemoveAll(c.Home + "/.claude/projects"))
	contains(t, "the timeline of a deleted log", c.Reins("events", "."), "Count the pears", "There are eleven pears.")
}
