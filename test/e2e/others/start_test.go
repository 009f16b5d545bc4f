//go:build e2e

package others

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

// Codex chooses its session's id itself.
func TestStartCodexInAFolderToTrust(t *testing.T) {
	o := rig.NewCodex(t)
	o.Write(o.Home+"/.codex/config.toml", strings.Replace(o.Read(o.Home+"/.codex/config.toml"), o.Dir, "/elsewhere", 1))
	o.TrustAndStart(o.Model, "codex")
}

func TestStartCodexWithoutALogin(t *testing.T) {
	o := rig.NewCodex(t)
	o.Write(o.Home+"/.codex/config.toml", "check_for_update_on_startup = false\nfeatures.daemon_updates = false\n")
	o.StartFails("codex", "not logged in")
}
