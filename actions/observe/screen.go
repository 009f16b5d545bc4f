package observe

import (
	"reins/internal/event"
	"reins/internal/tmux"
)

// screenIsUnknown reports whether the session's screen matched no rule when it was last read.
func (o *Observer) screenIsUnknown(key event.SessionKey, seen Sighting) bool {
	switch before := o.last.seen[key]; seen.Screen.Text {
	case "":
		return o.glances[key].unknown
	case before.Screen.Text:
		return before.unknownScreen
	}
	return o.matchesNoRule(key, seen.Screen)
}

func (o *Observer) matchesNoRule(key event.SessionKey, screen tmux.Screen) bool {
	profile := o.agents[key.Agent].Controller.Terminal
	return profile != nil && screen.Text != "" && profile.Recognise(screen).View == tmux.ViewUnknown
}
