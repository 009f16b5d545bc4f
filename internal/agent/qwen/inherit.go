package qwen

import (
	"cmp"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
	"reins/internal/tmux"
)

func inheritance(syntax live.Syntax) agent.Inheritance {
	return agent.Inheritance{Shown: shownMode, Locators: []string{"QWEN_HOME", "QWEN_RUNTIME_DIR"},
		Providers: append(agent.AnyProvider(), "QWEN_MODEL", "QWEN_SANDBOX", "QWEN_DEFAULT_AUTH_TYPE", "GEMINI_MODEL"),
		Flags:     func(flags []string, last agent.Predecessor) []string { return withMode(syntax.ParseFlags(flags), last) }}
}

// footerModes gives the approval mode for its words in the footer.
var footerModes = map[string]string{"Ask permissions": "default", "auto-accept edits": "auto-edit", "Auto mode": "auto", "plan mode": "plan", "YOLO mode": "yolo"}

func shownMode(screen tmux.Screen) event.Settings {
	const footer = `(?m)^─+\n(?:  .*\n){0,3}  .*(Ask permissions|auto-accept edits|Auto mode|plan mode|YOLO mode) \(shift`
	return event.Settings{Mode: footerModes[screen.Find(footer+dialogEnd)]}
}

// withMode always names the approval mode, since Qwen Code's own choice is auto, in which a model approves.
// The log never has the mode, so without a recent look at the screen the successor asks before it acts.
func withMode(line live.Line, last agent.Predecessor) []string {
	mode := cmp.Or(last.Mode, line.Value("--approval-mode"))
	if mode != "plan" && (last.Stale || last.Mode == "") {
		mode = "default"
	}
	return append(line.Without("-y --yolo --approval-mode"), "--approval-mode", mode)
}
