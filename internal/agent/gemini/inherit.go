package gemini

import (
	"cmp"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
	"reins/internal/tmux"
)

func inheritance(syntax live.Syntax) agent.Inheritance {
	return agent.Inheritance{Shown: shownMode, Locators: []string{"GEMINI_CLI_HOME"},
		Providers: []string{"GEMINI_API_KEY*", "GEMINI_MODEL", "GEMINI_SANDBOX", "GOOGLE_*"},
		Flags:     func(flags []string, last agent.Predecessor) []string { return withMode(syntax.ParseFlags(flags), last) }}
}

// hintModes gives the approval mode for the words that begin the row above the input box.
var hintModes = map[string]string{"Shift+Tab to accept": "default", "auto-accept": "auto_edit", "plan": "plan", "YOLO": "yolo"}

func shownMode(screen tmux.Screen) event.Settings {
	const hint = `(?m)^─+\n (Shift\+Tab to accept|auto-accept|plan|YOLO) .*\n(?:.*\n){0,3}?(?: |│ )[>*] `
	return event.Settings{Mode: hintModes[screen.Find(hint+below)]}
}

// withMode names the approval mode. The log never has it, so without a recent look at the screen the
// successor asks before it acts.
func withMode(line live.Line, last agent.Predecessor) []string {
	const modeFlags = "-y --yolo --approval-mode"
	if last.Mode == "" && !line.Has(modeFlags) {
		return line.Without("") // it starts as its predecessor did
	}
	mode := cmp.Or(last.Mode, line.Value("--approval-mode"))
	if mode != "plan" && (last.Stale || last.Mode == "") {
		mode = "default"
	}
	return append(line.Without(modeFlags), "--approval-mode", mode)
}
