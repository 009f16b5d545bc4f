package copilot

import (
	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
)

// The values of Settings.Approval that reins tells apart.
const (
	approvalManual = "manual"
	approvalAll    = "allow-all"
)

func inheritance(syntax live.Syntax) agent.Inheritance {
	return agent.Inheritance{Locators: []string{"COPILOT_HOME"},
		Providers: []string{"COPILOT_PROVIDER_*", "COPILOT_MODEL", "COPILOT_OFFLINE", "COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "*GH_HOST"},
		Flags: func(flags []string, last agent.Predecessor) []string {
			return withMode(syntax.ParseFlags(withApproval(syntax.ParseFlags(flags), last.Settings)), last.Settings)
		}}
}

// withApproval drops the flags that allow everything, once the operator has taken that back. It never adds them.
func withApproval(line live.Line, last event.Settings) []string {
	if last.Approval == "" || last.Approval == approvalAll {
		return line.Without("")
	}
	return line.Without("--yolo --allow-all --allow-all-tools --allow-all-paths --allow-all-urls")
}

// withMode names the mode, if the log shows that it has changed.
func withMode(line live.Line, last event.Settings) []string {
	if !live.Among("interactive plan autopilot", last.Mode) {
		return line.Without("")
	}
	return append(line.Without("--mode --plan --autopilot"), "--mode", last.Mode)
}
