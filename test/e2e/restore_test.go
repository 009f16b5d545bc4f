//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"reins/test/e2e/rig"
)

func TestResumeAfterTheLogWasDeleted(t *testing.T) {
	c := rig.NewClaude(t)
	c.Model.On("REMEMBER", rig.Bash("./status"))
	c.Write("status", "#!/bin/sh\necho port 7431\n")
	shell := c.Shell()
	shell.Say("claude")
	agent := c.Ready(shell)
	c.Turn(agent, "REMEMBER the heron")
	c.Model.Await("port 7431")
	c.Until("the last reply is archived", func() bool { return c.Reins("events", agent.Session, "--kind", "reply") != "" })
	c.Act("stop", agent.Session)
	c.Reins("index")
	logs, _ := filepath.Glob(c.Home + "/.claude/projects/*/" + agent.Session + ".jsonl")
	equal(t, "the number of logs", len(logs), 1)
	original := c.Read(logs[0])
	c.Must(os.RemoveAll(filepath.Dir(logs[0])))

	c.Act("resume", agent.Session)

	equal(t, "the session in the old pane", c.Ready(shell).Session, agent.Session)
	contains(t, "the restored log", c.Read(logs[0]), original)
	c.Act("steer", agent.Session, "Where were we?")
	next := c.Model.Await("Where were we?").Text
	contains(t, "the next request", next, "REMEMBER the heron")
	contains(t, "the next request", next, "port 7431")
	equal(t, "the prompts in the archive", len(rig.Lines[struct{}](c.Lab, c.Reins("search", "heron", "kind:prompt", "--json"))), 1)
}
