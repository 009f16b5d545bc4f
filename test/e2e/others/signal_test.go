//go:build e2e

package others

import (
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

func TestSignalInMidTurnIsACrash(t *testing.T) {
	for command, lab := range map[string]func(*testing.T) *rig.Other{"codex --no-daemon": rig.NewCodex, "pi": rig.NewPi,
		"gemini -i": rig.NewGemini, "opencode --prompt": rig.NewOpenCode} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			o := lab(t)
			for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
				s := begin(o, "tmux", command)
				endless := unique("THINK")
				s.Model.On(endless, rig.Reply{Text: "Never said.", Hold: make(chan struct{})})
				s.act("steer", endless)
				s.Model.Await(endless)
				s.AwaitState(s.session, "working")
				process := s.process()
				s.Must(process.Signal(signal))
				// Gemini CLI's launcher outlives it by a moment.
				s.Until("it has ended", func() bool { return !process.Alive() && s.doctor().PID == 0 })
				if state := s.Session(s.session).State; state != "crashed" {
					t.Errorf("after %v it is %s:\n%s", signal, state, s.Reins("events", s.session))
				}
			}
		})
	}
}
