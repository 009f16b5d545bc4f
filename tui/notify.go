package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"reins/internal/notify"
	"reins/internal/safetext"
)

// announce rings the bell and sends a terminal notification.
func (m *model) announce(notice notify.Notice) {
	m.emit("\a"+notification(m.app.Env.Getenv, safetext.Line(notice.Message)), func() {})
	if notice.Key() != m.timeline.key || m.scope() != inTimeline {
		m.say(notice.Message)
	}
}

// notification is OSC 9, or OSC 777 for the terminals that know only that. Some know both, and
// would show two.
func notification(getenv func(string) string, message string) string {
	sequence := ansi.Notify("reins: " + message)
	if name := getenv("TERM"); strings.HasPrefix(name, "rxvt") || getenv("VTE_VERSION") != "" {
		sequence = "\x1b]777;notify;reins;" + message + "\a"
	}
	if getenv("TMUX") != "" {
		return ansi.TmuxPassthrough(sequence)
	}
	return sequence
}
