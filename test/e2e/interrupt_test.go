//go:build e2e

package e2e

import (
	"testing"

	"reins/test/e2e/rig"
)

func TestInterruptAndSteerNow(t *testing.T) {
	c := rig.NewClaude(t)
	c.Settings(map[string]any{"editorMode": "vim"})
	build, deploy := c.NewTool("build"), c.NewTool("deploy")
	c.Model.On("BUILD", rig.Bash(build.Command))
	c.Model.On("DEPLOY", rig.Bash(deploy.Command))
	c.Model.On("THINK", rig.Reply{Text: "Too late.", Hold: make(chan struct{})})
	agent := c.Start()
	agent.Say("BUILD it")
	building := build.AwaitRunning()

	c.Act("interrupt", ".")
	c.AwaitStatus(agent, "idle")
	c.Until("the tool has ended", func() bool { return !building.Alive() })
	contains(t, "the refusal", c.Try("interrupt", ".").Stderr, "no turn to interrupt")

	c.Act("steer", ".", "DEPLOY it")
	deploy.AwaitRunning()
	equal(t, "channel", c.Act("steer", ".", "Not to production", "--now").Channel, "tmux")
	arrivedOnce(c, agent, "Not to production")

	c.Act("steer", ".", "THINK first")
	c.Model.Await("THINK first")
	c.Act("interrupt", ".") // before any output, which leaves nothing in the log
	equal(t, "the agent's status", c.Status(agent), "idle")
}
