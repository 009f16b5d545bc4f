//go:build e2e

package e2e

import (
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

func TestExitInMidTurnIsACrashUnlessItWasChosen(t *testing.T) {
	c := rig.NewClaude(t)
	never := make(chan struct{})
	defer close(never)
	c.Model.OnFunc("THINK", func(rig.Request) rig.Reply { return rig.Reply{Text: "Never said.", Hold: never} })
	end := func(prompt, want string, how func(rig.Agent)) {
		agent := c.Start()
		agent.Say(prompt)
		c.AwaitLogged(c.Model.Await(prompt).Session, prompt)
		how(agent)
		c.Until("it has ended", func() bool { return !agent.Process.Alive() })
		c.AwaitState(agent.Session, want)
	}

	end("THINK unseen", "crashed", func(a rig.Agent) { c.Must(a.Process.Signal(syscall.SIGTERM)) })
	enforce(c)
	end("THINK hung up", "crashed", func(a rig.Agent) { c.Must(a.Process.Signal(syscall.SIGHUP)) })
	end("THINK stopped", "exited", func(a rig.Agent) { c.Act("stop", a.Session) })
	end("THINK quit", "exited", func(a rig.Agent) {
		c.AwaitState(a.Session, "working")
		a.Say("/exit")
	})
	// An interrupt before any output leaves nothing in the log.
	end("THINK interrupted", "exited", func(a rig.Agent) {
		a.Keys("Escape")
		c.AwaitState(a.Session, "idle")
		c.Must(a.Process.Signal(syscall.SIGHUP))
	})
}
