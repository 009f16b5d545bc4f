package rig

import (
	"testing"

	"reins/internal/agent/all"
)

// CopilotCLI is the version of GitHub Copilot CLI that the scenarios run.
var CopilotCLI = Package{Name: "@github/copilot", Version: all.Checked["copilot"].Version, Node: node22}

// NewCopilot makes a lab for GitHub Copilot CLI, which first asks whether the folder is trusted, and then before most commands.
func NewCopilot(t *testing.T) *Other {
	o := newOther(t, CopilotCLI, "copilot", ".bin/copilot")
	o.Env = append(o.Env, "COPILOT_PROVIDER_BASE_URL="+o.Model.URL+"/v1", "COPILOT_MODEL=mock-1", "COPILOT_OFFLINE=true",
		"COPILOT_PKG_CACHE_HOME="+CopilotCLI.Path(".unpacked")) // it unpacks 235 MB on its first start
	return o
}
