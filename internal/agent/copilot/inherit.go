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

// withApproval keeps a flag that allows everything only while the log shows that in force. It never adds one.
func withApproval(line live.Line, last event.Settings) []string {
	switch last.Approval {
	case approvalAll:
		return line.Without("")
	case "": // it was turned off in an earlier session of the process, or only a part was allowed, which is not logged
		return line.Without("--yolo --allow-all")
	}
	return line.Without("--yolo --allow-all --allow-all-tools --allow-all-paths --allow-all-urls")
}

// withMode names the last mode, if reins knows it.
func withMode(line live.Line, last event.Settings) []string {
	if !live.Among("interactive plan autopilot", last.Mode) {
		return line.Without("")
	}
	return append(line.Without("--mode --plan --autopilot"), "--mode", last.Mode)
}
