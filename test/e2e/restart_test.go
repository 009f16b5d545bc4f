//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestRestart(t *testing.T) {
	c := rig.NewClaude(t)
	build := c.NewTool("build")
	c.Model.On("BUILD", rig.Bash(build.Command))
	c.Model.On("Use the new schema", rig.Bash("./show"))
	c.Write("show", "#!/bin/sh\necho \"colour is $COLOUR\"\n")
	agent := c.Ready(c.Pane("COLOUR=ultramarine", "claude", "--append-system-prompt", "Answer in Latin.", "BUILD it"))
	building := build.AwaitRunning()
	c.Reins("steer", ".", "Use the new schema", "--after-turn", "--timeout", "0")

	restart := c.Act("restart", ".", "--yes")

	equal(t, "the old process or its tool runs", agent.Process.Alive() || building.Alive(), false)
	equal(t, "the session in the old pane", c.Ready(agent.Pane).Session, restart.Successor)
	request := c.Model.Await("colour is ultramarine")
	contains(t, "the system prompt", request.System, "Answer in Latin.")
	equal(t, "times that it got the first prompt", strings.Count(request.Text, "BUILD it"), 1)
	equal(t, "relation", c.Session(restart.Successor).Relation, "restart")
}
