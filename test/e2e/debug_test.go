//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestDebugLogExplainsAndHoldsNoTextOrSecret(t *testing.T) {
	c := rig.NewClaude(t)
	log := c.Home + "/debug.log"
	c.Env = append(c.Env, "REINS_DEBUG="+log, "SERVICE_TOKEN=private-variable")
	c.Model.On("ALPHA", rig.Reply{Text: "private-reply", Tool: "Bash", Input: map[string]any{"command": "touch private-command"}})
	c.Model.On("OMEGA")
	agent := c.Start("--append-system-prompt", "token=private-flag", "--name", "private-title")
	enforce(c)

	c.Act("steer", agent.Session, "ALPHA private-steer")
	c.AwaitState(agent.Session, "blocked")
	c.Reins("steer", agent.Session, "--timeout", "0", "private-aside")
	c.Act("approve", agent.Session)
	c.AwaitState(agent.Session, "idle")
	c.Reins("search", "private")
	c.Act("restart", agent.Session, "--yes", "--prompt", "OMEGA private-prompt")

	debug := c.Read(log)
	contains(t, "the debug log", debug, `state=blocked why="process`, "channel=tmux", "channel=inbox", `rule="empty box"`, "rule=permission",
		"call=capture-pane took=", "call=post took=")
	for line := range strings.Lines(debug) {
		if strings.Contains(line, "private") || strings.Contains(line, "sk-ant") {
			t.Errorf("the debug log holds text or a secret: %s", line)
		}
	}
}
