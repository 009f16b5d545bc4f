//go:build e2e

package others

import (
	"testing"

	"github.com/tidwall/gjson"

	"reins/internal/proc"
	"reins/test/e2e/rig"
)

func TestGemini(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewGemini(t), "tmux", "gemini --model gemini-2.5-flash -i")
	s.steerAndInterrupt()
	s.dialog()
	s.reset()
	s.equal("the successor's model", s.restart().Model != "gemini-2.5-pro", true)
	s.resume()
	s.guard()
	s.run("gemini")
}

func TestOpenCode(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewOpenCode(t), "http", "OPENCODE_SERVER_PASSWORD=made-up opencode --port 4096 --model mock/mock-2 --prompt")
	s.steerAndInterrupt()
	s.dialog()
	s.reset()
	s.equal("the successor's model", s.restart().Model, "mock-2")
	s.resume()
	s.guard()
	for _, request := range s.Model.Requests() {
		s.equal("the model after a steer", request.Model, "mock-2")
	}

	// A second one in the same directory, without a port.
	second := begin(s.Other, "tmux", "opencode --prompt")
	second.steerAndInterrupt()
	second.dialog()
	s.run("opencode")
}

func TestCodex(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewCodex(t), "daemon", "codex --model gpt-6-sol")
	daemon, err := proc.Find(int(gjson.Get(s.Read(s.Home+"/.codex/app-server-daemon/daemon.pid"), "pid").Int()))
	s.Must(err)
	// A second one in the same directory, without the daemon.
	second := begin(s.Other, "tmux", "codex --no-daemon")
	s.steerAndInterrupt()
	s.dialog()
	s.reset()
	s.equal("the successor's model", s.restart().Model, "gpt-6-sol")
	s.resume()
	s.guard()
	s.equal("the daemon runs", daemon.Alive(), true)

	second.steerAndInterrupt()
	second.dialog()
	s.run("codex")
}

func TestPi(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewPi(t), "tmux", "pi")
	// A second one in the same directory, which nothing must reach.
	second := begin(s.Other, "tmux", "pi")
	before := second.pane.Screen()
	s.steerAndInterrupt()
	s.reset()
	s.restart()
	s.resume()
	s.guard()
	s.run("pi")
	s.equal("the other's screen", second.pane.Screen(), before)
}
