//go:build e2e

package e2e

import (
	"os"
	"testing"

	"reins/test/e2e/rig"
)

// waitAside starts `reins wait`, and returns a function that gives its line once it has ended.
func waitAside(c *rig.Claude, session string) func() rig.Session {
	out, err := os.Create(c.Path("waited"))
	c.Must(err)
	defer func() { c.Must(out.Close()) }()
	wait := c.Command("reins", "wait", session, "--json")
	wait.Stdout = out
	c.Lab.Start(wait)
	return func() rig.Session {
		c.Until("the wait ends", func() bool { return c.Read("waited") != "" })
		return rig.Lines[rig.Session](c.Lab, c.Read("waited"))[0]
	}
}

func TestSteerAllAndWait(t *testing.T) {
	c := rig.NewClaude(t)
	writesHandoff(c, "Next: the refund path.\n")
	build, read := c.NewTool("build"), c.NewTool("read")
	c.Model.On("BUILD", rig.Bash(build.Command))
	c.Model.On("First read the handoff file", rig.Bash(read.Command))
	one, other := c.Start(), c.Start()

	sent := rig.Lines[rig.Action](c.Lab, c.Reins("steer", "--all", "--project", ".", "--json", "Keep the old API"))
	equal(t, "results", len(sent), 2)
	arrivedOnce(c, one, "Keep the old API")
	arrivedOnce(c, other, "Keep the old API")
	c.Reins("wait", one.Session)
	c.Reins("wait", other.Session, "--for", "idle")

	c.Reins("steer", one.Session, "BUILD it", "--timeout", "0")
	ended := waitAside(c, one.Session)
	build.AwaitRunning()
	contains(t, "the status", c.Reins("status"), "1 working · 1 idle")
	equal(t, "what wait has printed during the turn", c.Read("waited"), "")
	build.Finish()
	equal(t, "the state after the turn", ended().State, "idle")

	c.Reins("reset", one.Session, "--yes", "--timeout", "0")
	ended = waitAside(c, one.Session)
	read.AwaitRunning()
	equal(t, "what wait has printed during the successor's turn", c.Read("waited"), "")
	read.Finish()
	successor := ended()
	equal(t, "the session that it ends on", successor.State+" "+successor.Relation+" of "+successor.Parent, "idle reset of "+one.Session)
}

func TestWaitFollowsAParkedSession(t *testing.T) {
	c := rig.NewClaude(t)
	first, second := c.NewTool("first"), c.NewTool("second")
	c.Model.On("WORK", rig.Bash(first.Command), rig.Bash(second.Command))
	agent := c.Start()
	agent.Say("WORK on")
	first.AwaitRunning()
	ended := waitAside(c, agent.Session)
	agent.Keys("Left")
	agent.Await("ackground")
	first.Finish()
	second.AwaitRunning()
	equal(t, "what wait has printed while it works in the background", c.Read("waited"), "")
	second.Finish()
	parked := ended()
	equal(t, "the session that it ends on", parked.State+" after "+parked.Parent, "idle after "+agent.Session)
}
