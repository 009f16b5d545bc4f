//go:build e2e

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

func TestResumeAfterKill(t *testing.T) {
	c := rig.NewClaude(t)
	build := c.NewTool("build")
	c.Model.On("BUILD", rig.Bash(build.Command))
	shell := c.Shell()
	shell.Say("claude --append-system-prompt 'Answer in Latin.'")
	agent := c.Ready(shell)
	agent.Say("BUILD it")
	building := build.AwaitRunning()
	c.Until("the call is archived", func() bool { return c.Try("events", ".", "--kind", "tool_call").Stdout != "" })
	c.Must(agent.Process.Signal(syscall.SIGKILL))
	c.AwaitState(agent.Session, "crashed")
	equal(t, "the tool outlived the crash", building.Alive(), true)

	c.Act("resume", ".")

	equal(t, "the old tool runs", building.Alive(), false)
	resumed := c.Ready(shell)
	equal(t, "the session in the old pane", resumed.Session, agent.Session)
	args, _ := resumed.Process.Args()
	equal(t, "its command", strings.Join(args, " "), "claude --append-system-prompt Answer in Latin. --permission-mode default --resume "+agent.Session)
	c.Act("steer", ".", "Where were we?")
	contains(t, "the next request", c.Model.Await("Where were we?").Text, "BUILD it")
}
