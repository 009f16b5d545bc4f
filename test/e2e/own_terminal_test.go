//go:build e2e

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

func TestSuccessorInTheOperatorsTerminal(t *testing.T) {
	c := rig.NewClaude(t)
	shell := c.Shell()
	shell.Say("claude")
	agent := c.Ready(shell)
	c.Turn(agent, "Port the billing code")
	c.AwaitState(agent.Session, "idle") // reins journals its pane
	c.Must(agent.Process.Signal(syscall.SIGTERM))
	c.Until("the shell is back", func() bool { return !agent.Process.Alive() && strings.HasSuffix(shell.Screen(), "shell>") })
	c.AwaitState(agent.Session, "exited")

	shell.Say("reins resume . --prompt 'Carry on'") // from the agent's own pane
	contains(t, "the next request", c.Model.Await("Carry on").Text, "Port the billing code")
	resumed := c.Ready(shell)
	equal(t, "the session in the pane", resumed.Session, agent.Session)
	c.Until("the resume has ended", func() bool { return c.Reins("actions", "--open") == "" })

	plain := c.Pane("PATH="+c.Home+"/bin", "reins", "restart", ".", "--prompt", "Begin again") // with no tmux to be found
	plain.Await("[y/N]")
	plain.Keys("y", "Enter")
	successor := c.Model.Await("Begin again").Session
	equal(t, "the session in the operator's terminal", c.Ready(plain).Session, successor)
	equal(t, "the old process runs", resumed.Process.Alive(), false)
}
