//go:build e2e

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

// fillsContext makes the model answer the trigger with a call of the tool, at 85% of its window.
func fillsContext(c *rig.Claude, trigger string, tool rig.Tool) {
	c.Write(c.Home+"/.config/reins/config.toml", "[models.claude-opus-5-6]\ncontext_window = 100000\n")
	full := rig.Bash(tool.Command)
	full.Usage = map[string]int{"cache_read_input_tokens": 85_000}
	c.Model.On(trigger, rig.Bash("echo one"), full)
}

func TestRotationLetsTheStepFinishAndSurvivesAKill(t *testing.T) {
	c := rig.NewClaude(t)
	tool := c.NewTool("step")
	fillsContext(c, "FILL", tool)
	writesHandoff(c, "Next: the refund path.\n")
	agent := c.Start()
	c.Reins("guard", ".", "--rotate-at", "80%", "--budget", "25")
	watcher := enforce(c)

	agent.Say("FILL the context")
	step := tool.AwaitRunning()
	c.Until("the handoff is asked for", func() bool { return strings.Contains(c.Reins("actions", "--json"), `"status":"sent"`) })
	c.Must(syscall.Kill(watcher.PID, syscall.SIGKILL))
	equal(t, "the step runs on", step.Alive(), true)
	tool.Finish()
	c.Model.Await("Write a handoff file at ")
	c.AwaitStatus(agent, "idle")
	enforce(c)

	resets := guardDid(c, "reset", 1)
	equal(t, "resets", len(resets), 1)
	equal(t, "requests for a handoff", c.Model.Count("Write a handoff file at "), 1)
	for _, request := range c.Model.Requests() {
		if request.Session == resets[0].Successor {
			contains(t, "the successor's first request", request.Text, resets[0].Handoff)
			break
		}
	}
	equal(t, "the session that reads the handoff", c.Model.Await("First read the handoff file").Session, resets[0].Successor)
	contains(t, "the handoff", c.Read(resets[0].Handoff), "Next: the refund path.")
	contains(t, "the successor's guard", c.Reins("guard", resets[0].Successor), "80%", "of $25")
}

func TestRotationIsRefusedOutsideTmux(t *testing.T) {
	c := rig.NewClaude(t)
	c.StartOutsideTmux()
	refused := c.Try("guard", ".", "--rotate-at", "80%")
	equal(t, "exit status", refused.Code, 1)
	contains(t, "the reason", refused.Stderr, "out of its terminal")
}

func TestASpentBudgetWithdrawsARotation(t *testing.T) {
	c := rig.NewClaude(t)
	tool := c.NewTool("step")
	fillsContext(c, "FILL", tool)
	spends(c, "Write a handoff file at ")
	agent := c.Start()
	c.Reins("guard", ".", "--rotate-at", "80%", "--budget", "1")
	enforce(c)

	agent.Say("FILL the context")
	tool.AwaitRunning()
	c.Until("the handoff is asked for", func() bool { return strings.Contains(c.Reins("actions", "--json"), `"status":"sent"`) })
	tool.Finish()

	guardDid(c, "interrupt", 1)
	c.AwaitStatus(agent, "idle")
	c.Until("the reset is withdrawn", func() bool { return strings.Contains(c.Reins("actions", "--json"), `"status":"cancelled"`) })
	equal(t, "successors", c.Model.Count("First read the handoff file"), 0)
}
