//go:build e2e

package e2e

import (
	"testing"

	"reins/test/e2e/rig"
)

func TestSteerDuringATool(t *testing.T) {
	c := rig.NewClaude(t)
	build := c.NewTool("build")
	c.Model.On("BUILD", rig.Bash(build.Command))
	agent := c.Start()
	agent.Say("BUILD it")
	build.AwaitRunning()
	c.AwaitState(agent.Session, "working")

	sent := c.Try("steer", ".", "Skip the docs", "--timeout", "1ms")
	equal(t, "exit status without proof", sent.Code, 1)
	contains(t, "the report", sent.Stdout+sent.Stderr, "sent (inbox)", "Nothing is running")
	contains(t, "the report", c.Reins("steer", ".", "Then tidy up", "--after-turn", "--timeout", "0"), "queued")
	c.Lab.Start(c.Command("reins", "watch"))
	build.Finish()

	c.Until("both are delivered", func() bool { return c.Reins("actions", "--open") == "" })
	arrivedOnce(c, agent, "Skip the docs")
	arrivedOnce(c, agent, "Then tidy up")
	journal := rig.Lines[rig.Action](c.Lab, c.Reins("actions", "--json"))
	equal(t, "first", journal[0].Channel+" "+journal[0].Status, "inbox delivered")
	equal(t, "second", journal[1].Channel+" "+journal[1].Status, "tmux delivered")
}
