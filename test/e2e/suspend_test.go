//go:build e2e

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

func TestAnotherReinsEnforcesForOneThatIsSuspended(t *testing.T) {
	c := rig.NewClaude(t)
	calls := spends(c, "SPEND")
	agent := c.Start()
	c.Reins("guard", ".", "--budget", "3")
	first := enforce(c)
	enforced := func() bool { return strings.Contains(c.Reins("guard", "--json", "--cached"), `"enforced":true`) }

	c.Must(first.Signal(syscall.SIGSTOP))
	c.Until("guards are known not to be enforced", func() bool { return !enforced() })
	second := enforce(c)
	agent.Say("SPEND it all")
	guardDid(c, "interrupt", 1)
	c.AwaitStatus(agent, "idle")
	stoppedAt(t, calls, 3)

	c.Must(first.Signal(syscall.SIGCONT))
	c.Must(second.Signal(syscall.SIGSTOP))
	c.Until("the first enforces again", enforced)
	equal(t, "interrupts", len(guardDid(c, "interrupt", 1)), 1)
	c.Must(second.Signal(syscall.SIGCONT))
}
