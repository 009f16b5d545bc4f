//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"reins/internal/proc"
	"reins/test/e2e/rig"
)

// spends makes the model answer the trigger for ever, at a dollar and a bit a call, each with a tool
// that takes about as long as a real model would. It returns how often the model was called.
func spends(c *rig.Claude, trigger string) *atomic.Int64 {
	c.Write("work", "#!/bin/sh\nsleep 2\necho $1\n")
	var calls atomic.Int64
	c.Model.OnFunc(trigger, func(rig.Request) rig.Reply {
		reply := rig.Bash(fmt.Sprint("./work ", calls.Add(1)))
		reply.Usage = map[string]int{"output_tokens": 50_000}
		return reply
	})
	return &calls
}

// enforce starts a reins that enforces guards.
func enforce(c *rig.Claude) proc.ID {
	c.T.Helper()
	watcher := c.Lab.Start(c.Command("reins", "watch"))
	c.Until("guards are enforced", func() bool { return strings.Contains(c.Reins("guard", "--json"), `"enforced":true`) })
	return watcher
}

// guardDid waits until a guard has taken an action so many times, with proof, and returns them all.
func guardDid(c *rig.Claude, action string, times int) []rig.Action {
	c.T.Helper()
	var done []rig.Action
	c.Until(fmt.Sprintf("a guard has delivered %d of %s", times, action), func() bool {
		done = slices.DeleteFunc(rig.Lines[rig.Action](c.Lab, c.Reins("actions", "--json", "--cached")), func(a rig.Action) bool {
			return a.Origin != "guard" || a.Action != action
		})
		return len(done) >= times && done[times-1].Status == "delivered"
	})
	return done
}

func stoppedAt(t *testing.T, calls *atomic.Int64, budget int64) {
	t.Helper()
	if n := calls.Load(); n < budget || n > budget+1 {
		t.Fatalf("the model was called %d times, and the budget allows %d", n, budget)
	}
}

func TestBudgetInTmux(t *testing.T) {
	c := rig.NewClaude(t)
	calls := spends(c, "SPEND")
	agent := c.Start()
	contains(t, "the warning", c.Try("guard", ".", "--budget", "5").Stderr, "no reins is running")
	enforce(c)
	enforce(c) // a second one doubles nothing

	agent.Say("SPEND it all")
	interrupts := guardDid(c, "interrupt", 1)
	c.AwaitStatus(agent, "idle")
	stoppedAt(t, calls, 5)
	equal(t, "channel", interrupts[0].Channel, "tmux")
	equal(t, "interrupts", len(guardDid(c, "interrupt", 1)), 1)
	timeline := c.Reins("events", ".")
	contains(t, "the timeline", timeline, "80% of the budget", "the budget is spent, at $", "of $5")
	equal(t, "warnings", strings.Count(timeline, "80% of the budget"), 1)

	before := calls.Load()
	agent.Keys("C-u")
	agent.Say("SPEND more")
	guardDid(c, "interrupt", 2)
	c.AwaitStatus(agent, "idle")
	stoppedAt(t, calls, before)

	c.Reins("guard", ".", "--budget", "9")
	agent.Keys("C-u")
	agent.Say("SPEND the rest")
	guardDid(c, "interrupt", 3)
	c.AwaitStatus(agent, "idle")
	stoppedAt(t, calls, 9)
}

func TestBudgetOutsideTmux(t *testing.T) {
	c := rig.NewClaude(t)
	calls := spends(c, "SPEND")
	agent := c.StartOutsideTmux()
	enforce(c)
	refused := c.Try("guard", ".", "--budget", "3")
	equal(t, "exit status of a toothless budget", refused.Code, 1)
	contains(t, "its remedy", refused.Stderr, "reins hooks install", "--on-limit stop")

	c.Reins("guard", ".", "--budget", "3", "--on-limit", "stop")
	agent.Say("SPEND it all")
	guardDid(c, "stop", 1)
	stoppedAt(t, calls, 3)
	equal(t, "the process runs", agent.Process.Alive(), false)

	c.Reins("hooks", "install")
	c.Reins("guard", ".", "--budget", "7", "--on-limit", "interrupt")
	agent = c.StartOutsideTmux("--resume", agent.Session)
	agent.Say("SPEND the rest")
	equal(t, "channel", guardDid(c, "interrupt", 1)[0].Channel, "hook")
	c.AwaitStatus(agent, "idle")
	stoppedAt(t, calls, 7)
}
