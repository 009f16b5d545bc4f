//go:build e2e

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

func TestEveryActionByKeys(t *testing.T) {
	c := rig.NewClaude(t)
	build, again := c.NewTool("build"), c.NewTool("again")
	c.Model.On("Mind the yen.", rig.Bash(again.Command))
	c.Model.On("BUILD", rig.Bash(build.Command))
	c.Model.On("ALPHA", rig.Bash("touch first"))
	c.Model.On("OMEGA", rig.Bash("touch second"))
	writesHandoff(c, "Next: the refund path.\n")
	shell := c.Shell() // so that the pane outlives a crash
	shell.Say("claude")
	agent := c.Ready(shell)
	c.Turn(agent, "Port the billing code")
	screen := c.Pane("reins")
	delivered := func(action string) {
		c.Until("the screen shows "+action+" as delivered", func() bool {
			for line := range strings.Lines(screen.Screen()) {
				if strings.Contains(line, "you    "+action) && strings.Contains(line, "✓ delivered") {
					return true
				}
			}
			return false
		})
	}
	steer := func(text string) {
		screen.Await("○ idle")
		screen.Keys("s")
		screen.Await("reins types it in")
		screen.Say(text)
		delivered(text)
	}

	steer("BUILD it")
	building := build.AwaitRunning()
	screen.Await("● working")
	screen.Keys("i")
	delivered("interrupt")
	c.Until("the tool has ended", func() bool { return !building.Alive() })
	arrivedOnce(c, agent, "BUILD it")

	steer("Make the ALPHA file")
	screen.Await("a approve")
	screen.Keys("a")
	delivered("approve: Bash: touch first")
	c.Until("the approved command has run", func() bool { return c.Exists("first") })

	steer("Make the OMEGA file")
	screen.Await("d deny")
	screen.Keys("d")
	delivered("deny: Bash: touch second")
	equal(t, "the denied command ran", c.Exists("second"), false)

	screen.Await("○ idle")
	screen.Keys("r")
	screen.Await("ask the agent for a handoff")
	screen.Keys("y")
	screen.Await("── reset · fresh context")
	delivered("reset")
	c.Model.Await("First read the handoff file")

	screen.Await("○ idle")
	screen.Keys("R")
	screen.Await("- Make the ALPHA file")
	screen.Keys("C-End", "C-j")
	screen.Say("Mind the yen.")
	screen.Await("The agent and its tools are stopped")
	screen.Keys("y")
	screen.Await("── restarted · fresh context")
	contains(t, "the new first prompt", c.Model.Await("Mind the yen.").Text, "Port the billing code")
	delivered("restart")

	again.AwaitRunning()
	screen.Await("running")
	restarted := c.Ready(agent.Pane)
	c.Must(restarted.Process.Signal(syscall.SIGKILL))
	screen.Await("✗ crashed")
	screen.Keys("u")
	screen.Await("y  resume")
	screen.Keys("y")
	delivered("resume")
	equal(t, "the resumed session", c.Ready(agent.Pane).Session, restarted.Session)
}
