//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestSteerWhenIdle(t *testing.T) {
	c := rig.NewClaude(t)
	c.Env = append(c.Env, "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=true") // hints in the empty box
	small := c.Shell()
	c.Tmux("resize-window", "-t", small.ID, "-x", "40", "-y", "16")
	small.Say("claude")
	agent := c.Ready(small)
	c.AwaitState(agent.Session, "idle") // it has no log yet

	equal(t, "channel", c.Act("steer", ".", "Use tabs;").Channel, "tmux")
	arrivedOnce(c, agent, "Use tabs;")
	contains(t, "the timeline", c.Reins("events", "."), "operator steer", "[delivered] Use tabs;")

	for _, text := range []string{"!touch ran", "/clear", `a path that ends in \`} {
		c.Act("steer", ".", text)
		arrivedOnce(c, agent, text+" [reins")
	}
	equal(t, "a steer ran as a command", c.Exists("ran"), false)

	wrapped := strings.Repeat("taller than the box ", 30)
	equal(t, "channel in a small pane", c.Act("steer", ".", wrapped).Channel, "tmux")
	arrivedOnce(c, agent, wrapped)

	long := strings.Repeat("a line of a long steer\n", 200) + "its last line"
	c.Tmux("copy-mode", "-t", agent.ID)
	steer := c.Command("reins", "steer", ".", "-")
	steer.Stdin = strings.NewReader(long)
	equal(t, "result in copy mode", c.Run(steer), rig.Result{Stdout: "steer " + agent.Session[:8] + ": delivered (tmux)\n"})
	arrivedOnce(c, agent, long)
}
