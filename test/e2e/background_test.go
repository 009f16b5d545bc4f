//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"reins/internal/proc"
	"reins/test/e2e/rig"
)

// inBackground starts a background session, and returns it once the model has its prompt.
func inBackground(c *rig.Claude, prompt string, flags ...string) string {
	c.T.Helper()
	if started := c.Run(c.Command("claude", slices.Concat([]string{"--bg"}, flags, []string{prompt})...)); started.Code != 0 {
		c.T.Fatal(started.Stderr)
	}
	return c.Model.Await(prompt).Session
}

// jobState is the daemon's own word. It revives a job that is not "stopped".
func jobState(c *rig.Claude, session string) string {
	return gjson.Get(c.Read(c.Home+"/.claude/jobs/"+session[:8]+"/state.json"), "state").Str
}

func processOf(c *rig.Claude, session string) proc.ID {
	c.T.Helper()
	info, err := proc.Find(int(gjson.Get(c.Reins("doctor", session, "--json"), "pid").Int()))
	c.Must(err)
	return info.ID
}

func TestBackgroundSessionTakesEveryAction(t *testing.T) {
	c := rig.NewClaude(t)
	slow, slower := c.NewTool("slow"), c.NewTool("slower")
	c.Model.On("ALPHA", rig.Bash("touch approved"), rig.Bash(slow.Command), rig.Bash("echo >never"))
	c.Model.On("SECOND", rig.Bash(slower.Command))
	c.Model.On("THIRD")
	c.Model.On("FRESH")
	c.Reins("hooks", "install")
	c.Env = append(c.Env, "TMUX_PANE=%9") // the daemon passes it on
	session := inBackground(c, "ALPHA make a file", "--model", "claude-haiku-5-5")

	c.AwaitState(session, "blocked")
	equal(t, "the channel of approve", c.Act("approve", session).Channel, "hook")
	slow.AwaitRunning()
	interrupt := rig.Lines[rig.Action](c.Lab, c.Reins("interrupt", session, "--timeout", "0", "--json"))[0]
	slow.Finish()
	c.Act("actions", "--wait", fmt.Sprint(interrupt.ID))
	c.AwaitState(session, "idle")
	equal(t, "the tool after the interrupt ran", c.Exists("never"), false)

	equal(t, "the channel of steer", c.Act("steer", session, "SECOND run the tool").Channel, "inbox")
	tool := slower.AwaitRunning()
	equal(t, "the channel of stop", c.Act("stop", session).Channel, "daemon")
	equal(t, "the job", jobState(c, session), "stopped")
	equal(t, "its tool runs", tool.Alive(), false)
	equal(t, "the state", c.Session(session).State, "exited")

	equal(t, "the channel of resume", c.Act("resume", session, "--prompt", "THIRD go on").Channel, "background")
	equal(t, "the session that goes on", c.Model.Await("THIRD").Session, session)
	c.AwaitState(session, "idle")
	c.Act("resume", session)

	restarted := c.Act("restart", session, "--yes", "--prompt", "FRESH start").Successor
	equal(t, "the successor", c.Model.Await("FRESH").Session, restarted)
	equal(t, "its model", c.Model.Await("FRESH").Model, "claude-haiku-5-5")
	equal(t, "the old job", jobState(c, session), "stopped")
	c.AwaitState(restarted, "idle")

	reset := c.Act("reset", restarted, "--yes", "--from-log")
	equal(t, "the channel of reset", reset.Channel, "background")
	equal(t, "its parent", c.Session(reset.Successor).Parent, restarted)
	c.AwaitState(reset.Successor, "idle")
}

func TestStopKeepsACrashedBackgroundSessionFromBeingRevived(t *testing.T) {
	c := rig.NewClaude(t)
	tool := c.NewTool("slow")
	c.Model.On("WORK", rig.Bash(tool.Command))
	session := inBackground(c, "WORK on")
	tool.AwaitRunning()
	c.Must(processOf(c, session).Signal(syscall.SIGTERM))
	c.Until("the daemon sees the crash", func() bool { return jobState(c, session) == "crashed" })

	c.Act("stop", session)

	equal(t, "the job", jobState(c, session), "stopped")
	equal(t, "the state", c.Session(session).State, "exited")
}

func TestClaudesOwnStopIsNoCrash(t *testing.T) {
	c := rig.NewClaude(t)
	tool := c.NewTool("slow")
	c.Model.On("WORK", rig.Bash(tool.Command))
	session := inBackground(c, "WORK on")
	tool.AwaitRunning()
	c.Lab.Start(c.Command("reins", "watch", "--debug", c.Path("debug.log")))
	c.Until("the watcher sees it", func() bool {
		return c.Exists("debug.log") && strings.Contains(c.Read("debug.log"), session+" state=working")
	})

	c.Run(c.Command("claude", "stop", session[:8]))

	c.AwaitState(session, "exited")
}

func TestParkedSessionKeepsItsGuardAndSpending(t *testing.T) {
	c := rig.NewClaude(t)
	c.Run(c.Command("git", "init", "-q"))
	first, second := c.NewTool("first"), c.NewTool("second")
	spending := func(tool rig.Tool, tokens int) rig.Reply {
		reply := rig.Bash(tool.Command)
		reply.Usage = map[string]int{"input_tokens": tokens}
		return reply
	}
	// Neither session alone spends the budget.
	c.Model.On("WORK", spending(first, 60_000), spending(second, 100), spending(c.NewTool("third"), 60_000))
	c.Model.On("FRESH", rig.Reply{Tool: "Write", Input: map[string]any{"file_path": c.Path("written"), "content": "x"}})
	agent := c.Start()
	c.Reins("guard", ".", "--token-budget", "100000") // it could be interrupted only in its pane
	enforce(c)
	agent.Say("WORK on")
	first.AwaitRunning()
	agent.Keys("Left")
	agent.Await("ackground")
	first.Finish()
	second.AwaitRunning()
	requests := c.Model.Requests()
	parked := requests[len(requests)-1].Session

	c.AwaitState(parked, "working")
	equal(t, "the new session", c.Session(parked), rig.Session{ID: parked, Agent: "claude", State: "working", Parent: agent.Session, Relation: "continuation"})
	equal(t, "the old session", c.Session(agent.Session).State, "exited")
	equal(t, "sessions, with no spare", strings.Count(c.Reins("sessions", "--json"), "\n"), 2)
	second.Finish()
	c.AwaitState(parked, "exited")
	equal(t, "the job", jobState(c, parked), "stopped")

	// Its successor may edit the directory too, where a new background session must make a worktree.
	c.Reins("guard", parked, "--token-budget", "off")
	c.Act("restart", parked, "--yes", "--prompt", "FRESH start")
	c.Until("the successor has written", func() bool { return c.Exists("written") })
}

func TestFinishedWaitsForABackgroundCommand(t *testing.T) {
	c := rig.NewClaude(t)
	build := c.NewTool("build")
	c.Model.On("BUILD", rig.Reply{Tool: "Bash", Input: map[string]any{"command": build.Command, "run_in_background": true}},
		rig.Reply{Text: "Waiting for the build."}, rig.Reply{Text: "The build passed."})
	c.Model.On("OTHER", rig.Reply{Text: "The other is done."})
	c.Write("told", "")
	c.Write(c.Home+"/.config/reins/config.toml", fmt.Sprintf("[notify]\ncommand = [\"tee\", \"-a\", %q]\n", c.Path("told")))
	agent, other := c.Start(), c.Start()
	enforce(c)
	agent.Say("BUILD it")
	c.AwaitStatus(agent, "shell")

	// A turn that ends later is announced, so the first would have been by then.
	c.Turn(other, "OTHER work")
	c.Until("the other is announced", func() bool { return strings.Contains(c.Read("told"), "The other is done.") })
	build.Finish()
	c.Until("the build is announced", func() bool { return strings.Contains(c.Read("told"), "The build passed.") })

	equal(t, "the wait is announced", strings.Contains(c.Read("told"), "Waiting for the build."), false)
}
