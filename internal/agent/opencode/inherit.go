package opencode

import (
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
	"reins/internal/tmux"
)

// The values of event.Settings.Approval. Its Mode is what OpenCode calls the agent, such as "plan".
const (
	approvesAll = "auto"
	asks        = "ask"
)

func inheritance(syntax live.Syntax) agent.Inheritance {
	return agent.Inheritance{Shown: shownSettings, Locators: []string{"XDG_DATA_HOME", "OPENCODE_DB"},
		Providers: append(agent.AnyProvider(), "OPENCODE_CONFIG*", "OPENCODE_PERMISSION", "OPENCODE_SERVER_PASSWORD"),
		Flags: func(flags []string, last agent.Predecessor) []string {
			return withSettings(syntax.ParseFlags(flags), last)
		}}
}

// shownSettings reads the last row of the input box, such as "Plan auto · model".
func shownSettings(screen tmux.Screen) event.Settings {
	label := screen.Find(`┃  (\S[^·\n]*?) · .*\n *╹▀.*(?:\n.*){0,30}\z`)
	if label == "" {
		return event.Settings{}
	}
	if name, auto := strings.CutSuffix(label, " auto"); auto {
		return event.Settings{Mode: strings.ToLower(name), Approval: approvesAll}
	}
	return event.Settings{Mode: strings.ToLower(label), Approval: asks}
}

// withSettings names the agent. Only the screen tells whether --auto still holds.
func withSettings(line live.Line, last agent.Predecessor) []string {
	dropped := ""
	if last.Stale || last.Approval != approvesAll {
		dropped = "--auto "
	}
	if last.Mode == "" {
		return line.Without(dropped)
	}
	return append(line.Without(dropped+"--agent"), "--agent="+last.Mode)
}
