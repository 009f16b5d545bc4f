//go:build e2e

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

func TestGuardSteersACircleAndResumesACrash(t *testing.T) {
	c := rig.NewClaude(t)
	tool := c.NewTool("slow")
	c.Write("check", "#!/bin/sh\necho no such table\nexit 1\n")
	fails := rig.Bash("./check")
	c.Model.On("CIRCLE", fails, fails, fails, rig.Bash(tool.Command))
	c.Model.On("Your process crashed")
	agent := c.Start()
	c.Reins("guard", ".", "--on-repeats", "steer", "--resume-on-crash")
	enforce(c)

	held := make(chan struct{})
	c.Model.On("Stop and take stock", rig.Reply{Text: "Thinking.", Hold: held})
	agent.Say("CIRCLE for a while")
	c.Until("the steer is sent", func() bool { return strings.Contains(c.Reins("actions", "--json"), `"action":"steer"`) })
	tool.Finish()
	contains(t, "the steer", c.Model.Await("Stop and take stock").Latest, "the same call has failed 3 times", "./check")
	guardDid(c, "steer", 1)

	c.Must(syscall.Kill(agent.Process.PID, syscall.SIGKILL))
	equal(t, "resumes", len(guardDid(c, "resume", 1)), 1)
	equal(t, "the session that carries on", c.Model.Await("Your process crashed").Session, agent.Session)
}
