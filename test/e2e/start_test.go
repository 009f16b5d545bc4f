//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"reins/internal/proc"
	"reins/test/e2e/rig"
)

func TestStartInAWorktreeUnderABudget(t *testing.T) {
	c := rig.NewClaude(t)
	costly := rig.Bash(c.NewTool("slow").Command)
	c.Repository()
	costly.Usage = map[string]int{"output_tokens": 100_000}
	c.Model.On("SPEND", costly)
	start := c.Act("start", "--worktree=cents", "--budget", "1", "--on-limit", "stop", "SPEND it")
	if c.Model.Await("SPEND").Session != start.Session || c.Read(".reins/worktrees/cents/.env") != "KEY=1\n" {
		t.Fatalf("the model's session or the included file is wrong: %+v", start)
	}
	// No reins runs but the one that start left, and it ends with its agent.
	c.Until("the budget has stopped it, and nothing stands by", func() bool { return !c.StandsBy() })
	if actions := c.Reins("actions", ".", "--json"); !strings.Contains(actions, `"action":"stop"`) {
		t.Errorf("the guard did not stop it:\n%s", actions)
	}
	if refs := c.Git("for-each-ref", "refs/reins"); !strings.Contains(refs, start.Session+"/0") {
		t.Errorf("there is no first checkpoint: %q", refs)
	}
	c.Reins("worktrees", "remove", "cents", "--yes") // the tool may have left a file
	if events := c.Reins("events", "."); !strings.Contains(events, "SPEND it") {
		t.Errorf(". does not find it once the worktree is gone:\n%s", events)
	}
}

func TestStartWaitsForTrust(t *testing.T) {
	c := rig.NewClaude(t)
	c.Write(c.Home+"/.claude.json", strings.Replace(c.Read(c.Home+"/.claude.json"), c.Dir, "/elsewhere", 1))
	c.TrustAndStart(c.Model, "claude")
}

func TestStartWithoutALoginLeavesNothing(t *testing.T) {
	c := rig.NewClaude(t)
	c.Env = slices.DeleteFunc(c.Env, func(entry string) bool { return strings.HasPrefix(entry, "ANTHROPIC_API_KEY=") })
	c.StartFails("claude", "not logged in")
}

func TestResumeAllAfterAShutdown(t *testing.T) {
	c := rig.NewClaude(t)
	quitter := c.Start()
	c.Turn(quitter, "QUIT soon")
	c.Reins("sessions")
	tool := c.NewTool("slow")
	c.Model.On("BUSY", rig.Bash(tool.Command))
	idle, busy, dismissed := c.Act("start", "IDLE one").Session, c.Act("start", "BUSY one").Session, c.Act("start", "DROP one").Session
	tool.AwaitRunning()
	c.AwaitState(idle, "idle")
	c.AwaitState(dismissed, "idle")
	quitter.Say("/exit")
	c.Until("it has quit", func() bool { return !quitter.Process.Alive() })

	all, _ := proc.All()
	all = slices.DeleteFunc(all, func(info proc.Info) bool {
		env, _ := info.Environ()
		return env.Get("HOME") != c.Home
	})
	for _, info := range all {
		_ = syscall.Kill(info.PID, syscall.SIGTERM) // some end with others
	}
	c.Until("the machine is down", func() bool { return !slices.ContainsFunc(all, func(i proc.Info) bool { return i.Alive() }) })

	c.Act("dismiss", dismissed)
	var resumed []string
	for _, action := range rig.Lines[rig.Action](c.Lab, c.Reins("resume", "--all", "--json")) {
		resumed = append(resumed, fmt.Sprint(action.Session, " ", action.Status))
	}
	want := []string{idle + " delivered", busy + " delivered"}
	if !slices.Equal(slices.Sorted(slices.Values(resumed)), slices.Sorted(slices.Values(want))) {
		t.Errorf("resumed %q, want %q", resumed, want)
	}
	if again := c.Reins("resume", "--all", "--json"); again != "" || !c.StandsBy() {
		t.Errorf("a second time it resumed %q; a reins stands by: %v", again, c.StandsBy())
	}

	// From another tmux server, and then from the agent's own.
	outside := c.Shell()
	outside.Keys("tmux -L other new reins attach "+idle, "Enter")
	outside.Await("IDLE one")
	inside := c.Shell()
	inside.Keys("reins start 'WINDOW one' && tmux list-windows | wc -l | sed s/^/windows=/", "Enter")
	inside.Await("windows=2")
}

func TestAttachToABackgroundSession(t *testing.T) {
	c := rig.NewClaude(t)
	session := inBackground(c, "BEHIND the scenes")
	c.AwaitState(session, "idle")
	shell := c.Shell()
	shell.Keys("reins attach "+session, "Enter")
	shell.Await("BEHIND the scenes")
}
