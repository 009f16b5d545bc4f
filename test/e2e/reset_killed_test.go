//go:build e2e

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

func TestAResetOutlivesItsReinsAndADialog(t *testing.T) {
	c := rig.NewClaude(t)
	c.Settings(map[string]any{"permissions": map[string]any{"defaultMode": "default"}})
	writesHandoff(c, "Next: the refund path.\n")
	agent := c.Start()
	c.Turn(agent, "Port the billing code")
	first := c.Lab.Start(c.Command("reins", "reset", ".", "--yes"))
	c.Until("the reset waits for the dialog", func() bool { return strings.Contains(c.Reins("actions"), "asks for Write") })
	c.Must(first.Signal(syscall.SIGKILL))

	c.Act("approve", ".")
	c.Lab.Start(c.Command("reins", "watch"))

	successor := c.Model.Await("First read the handoff file").Session
	c.Until("the reset has ended", func() bool { return c.Reins("actions", "--open") == "" })
	reset := rig.Lines[rig.Action](c.Lab, c.Reins("actions", "--json"))[0]
	equal(t, "result", reset.Status+" "+reset.Successor, "delivered "+successor)
	equal(t, "requests for a handoff", c.Model.Count("Write a handoff file"), 1)
}
