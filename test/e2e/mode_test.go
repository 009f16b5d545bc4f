//go:build e2e

package e2e

import (
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

// Claude Code refuses bypass mode to root, so the looser mode here is accept edits.
func TestASuccessorGetsTheModeThatItsPredecessorLastHad(t *testing.T) {
	c := rig.NewClaude(t)
	shell := c.Shell()
	shell.Say("claude --permission-mode acceptEdits")
	agent := c.Ready(shell)
	c.Turn(agent, "HELLO there")
	succeed := func(mode string, args ...string) {
		t.Helper()
		c.Act(args...)
		agent = c.Ready(shell)
		agent.Await(mode + " on")
		c.AwaitStatus(agent, "idle")
	}

	// With no prompt after the switch, only the screen knows.
	switchTo(c, agent, "plan mode")
	c.Act("stop", agent.Session)
	succeed("plan mode", "resume", agent.Session)
	succeed("plan mode", "restart", agent.Session, "--yes")
	succeed("plan mode", "reset", agent.Session, "--yes", "--from-log")

	// After a crash, only the log does.
	switchTo(c, agent, "manual mode")
	c.Turn(agent, "CAREFUL now")
	c.Until("the prompt is archived", func() bool { return c.Try("search", "CAREFUL").Code == 0 })
	c.Must(agent.Process.Signal(syscall.SIGKILL))
	c.AwaitState(agent.Session, "crashed")
	succeed("manual mode", "resume", agent.Session)
}

func TestResumeAsksBeforeItStartsWithoutTheProvidersVariables(t *testing.T) {
	c := rig.NewClaude(t)
	agent := c.Ready(c.Pane("ANTHROPIC_MODEL=claude-haiku-5-5", "claude"))
	c.Turn(agent, "HELLO there")
	c.Act("stop", ".")

	operator := c.Shell()
	operator.Say("reins resume .")
	operator.Await("[y/N]")
	contains(t, "the question", c.Tmux("capture-pane", "-p", "-J", "-t", operator.ID), "may lack ANTHROPIC_MODEL,")
	operator.Keys("n", "Enter")
	operator.Await("nothing was done")

	c.Env = append(c.Env, "ANTHROPIC_MODEL=claude-haiku-5-5")
	equal(t, "the warning, once the caller has it", c.Try("resume", ".").Stderr, "")
	env, _ := c.Ready(agent.Pane).Process.Environ()
	equal(t, "the successor's variable", env.Get("ANTHROPIC_MODEL"), "claude-haiku-5-5")
}
