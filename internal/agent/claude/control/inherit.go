package control

import (
	"slices"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
	"reins/internal/tmux"
)

func inheritance() agent.Inheritance {
	return agent.Inheritance{Shown: shownMode, Flags: withMode, Locators: []string{"CLAUDE_CONFIG_DIR"},
		Providers: []string{"ANTHROPIC_*", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*_AUTH", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_*",
			"CLOUD_ML_REGION", "VERTEX_*", "GOOGLE_APPLICATION_CREDENTIALS"}}
}

const bypassMode = "bypassPermissions"

// footerModes gives the mode for each of the footer's words.
var footerModes = map[string]string{"manual mode": "default", "accept edits": "acceptEdits", "plan mode": "plan",
	"auto mode": "auto", "don't ask": "dontAsk", "bypass permissions": bypassMode}

// shownMode reads the footer below the input box.
func shownMode(screen tmux.Screen) event.Settings {
	const footer = `\n─.*(?:\n(?:[^─\n].*)?)*\n +(?:-- [A-Z]+ -- +)?[⏸⏵]+ ([a-z' ]+?) on\b.*(?:\n(?:[^─\n].*)?){0,12}\z`
	return event.Settings{Mode: footerModes[screen.Find(footer)]}
}

// withMode names the mode, since a flag beats both the log and the settings.
func withMode(flags []string, last agent.Predecessor) []string {
	const skip, allowSkip = "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions"
	line := syntax.ParseFlags(flags)
	mode := last.Mode
	switch {
	case mode == "", mode == bypassMode && !line.Has(allowSkip): // a log alone never turns bypass on
		return flags
	case !live.Among("default manual acceptEdits auto dontAsk "+bypassMode, mode):
		mode = "plan"
	}
	kept := line.Without("--permission-mode " + skip)
	if line.Has(skip) && !slices.Contains(kept, allowSkip) { // Shift+Tab still reaches bypass, as it did before
		kept = append(kept, allowSkip)
	}
	return append(kept, "--permission-mode", mode)
}
