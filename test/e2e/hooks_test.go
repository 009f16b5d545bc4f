//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestHooksApproveDenyAndInterruptOutsideTmux(t *testing.T) {
	c := rig.NewClaude(t)
	settings := c.Read(c.Home + "/.claude/settings.json")
	tool := c.NewTool("slow")
	c.Model.On("FIRST", rig.Bash("touch approved"), rig.Bash("touch denied"), rig.Bash("touch never"))
	c.Model.On("SECOND", rig.Bash(tool.Command), rig.Bash("echo >never"))
	c.Model.On("THIRD", rig.Bash("touch typed"))
	c.Model.On("FOURTH", rig.Bash("echo UNHARMED"))
	c.Reins("hooks", "install")
	agent := c.StartOutsideTmux()
	answer := func(verb, request string) {
		agent.Await(request)
		c.Until("reins sees "+request, func() bool { return c.Status(agent) == "waiting" && strings.Contains(c.Reins("doctor", "."), request) })
		done := c.Act(verb, ".")
		equal(t, "channel of "+verb, done.Channel, "hook")
		contains(t, "the request", done.Text, request)
	}

	agent.Say("FIRST make files")
	answer("approve", "touch approved")
	answer("deny", "touch denied")
	c.AwaitStatus(agent, "idle")
	equal(t, "the approved tool ran", c.Exists("approved"), true)
	equal(t, "the denied tool ran", c.Exists("denied"), false)

	agent.Say("SECOND run the tool")
	tool.AwaitRunning()
	requests := len(c.Model.Requests())
	c.Reins("interrupt", ".", "--timeout", "0")
	tool.Finish()
	c.AwaitStatus(agent, "idle")
	equal(t, "model calls after the interrupt", len(c.Model.Requests()), requests)
	contains(t, "the interrupt", c.Reins("actions", "--wait", "3"), "delivered (hook)")
	contains(t, "its proof", c.Reins("events", ".", "--kind", "interrupt"), "Interrupted through reins")

	// The interrupt does not outlast its turn, and the dialog still takes its own keys.
	agent.Say("THIRD make a file")
	c.AwaitStatus(agent, "waiting")
	agent.Await("Do you want")
	c.Until("the tool has run", func() bool {
		agent.Keys("Enter") // a dialog ignores keys in its first moment
		return c.Exists("typed")
	})
	c.AwaitStatus(agent, "idle")

	c.Must(os.Remove(c.Home + "/.claude/reins/hook.sh"))
	c.Turn(agent, "FOURTH without the hook")
	c.Model.Await("UNHARMED")
	equal(t, "the agent complains", strings.Contains(strings.ToLower(c.Reins("events", ".", "--from", "1", "--kind", "system")), "failed"), false)

	c.Reins("hooks", "remove")
	equal(t, "the settings", c.Read(c.Home+"/.claude/settings.json"), settings)
}
