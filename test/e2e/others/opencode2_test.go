//go:build e2e && opencode2

package others

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"reins/internal/proc"
	"reins/test/e2e/rig"
)

//nolint:gochecknoinits // only this build tag should install OpenCode 2, and TestMain is shared
func init() { packages = append(packages, rig.OpenCode2CLI) }

func TestOpenCode2(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewOpenCode2(t), "http", "opencode --prompt")
	service, err := proc.Find(int(gjson.Get(s.Read(s.Home+"/.local/state/opencode/service.json"), "pid").Int()))
	s.Must(err)
	s.steerAndInterrupt()
	s.dialog()
	s.reset()
	s.restart()
	s.resume()
	s.guard()
	s.run("opencode")
	s.equal("the service runs", service.Alive(), true)

	old := s.process()
	s.pane.Keys("BTab")
	s.pane.Await("┃  Plan · ")
	refusal := s.Try("restart", s.session, "--yes")
	s.equal("a restart in plan mode is refused: "+refusal.Stdout+refusal.Stderr, strings.Contains(refusal.Stdout+refusal.Stderr, "to Build first") && old.Alive(), true)
}
