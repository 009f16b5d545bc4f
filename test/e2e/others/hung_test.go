//go:build e2e

package others

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"reins/internal/proc"
	"reins/test/e2e/rig"
)

func TestAHungCodexDaemonIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewCodex(t), "daemon", "codex")
	alone := begin(s.Other, "tmux", "codex --no-daemon")
	daemon, err := proc.Find(int(gjson.Get(s.Read(s.Home+"/.codex/app-server-daemon/daemon.pid"), "pid").Int()))
	s.Must(err)
	s.Must(daemon.Signal(syscall.SIGSTOP))

	s.Reins("sessions", "--debug", s.Path("debug.log"))
	alone.act("steer", unique("Still there"))

	s.equal("calls that timed out", strings.Count(s.Read("debug.log"), "timed_out=true"), 1)
}
