package hermes

import (
	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
	"reins/internal/tmux"
)

const modeYolo = "yolo"

// inheritance keeps --yolo only while the status bar shows it, since /yolo turns it off and no log tells.
func inheritance(syntax live.Syntax) agent.Inheritance {
	return agent.Inheritance{Shown: shownMode, Locators: []string{"HERMES_HOME"}, Providers: append(agent.AnyProvider(), "HERMES_INFERENCE_*"),
		Flags: func(flags []string, last agent.Predecessor) []string {
			if last.Mode == modeYolo && !last.Stale {
				return flags
			}
			return syntax.ParseFlags(flags).Without("--yolo")
		}}
}

func shownMode(screen tmux.Screen) event.Settings {
	const prompt = `\n─+\n[^─\n]` + promptEnd
	switch {
	case screen.Find(`(⚠ YOLO).*`+prompt) != "":
		return event.Settings{Mode: modeYolo}
	case screen.Find(`(`+prompt+`)`) != "":
		return event.Settings{Mode: "ask"}
	}
	return event.Settings{}
}
