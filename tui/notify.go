package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"reins/internal/notify"
	"reins/internal/safetext"
	"reins/tui/ui"
)

// announce rings the bell and sends a terminal notification.
func (m *model) announce(notice notify.Notice) {
	m.env.Emit("\a"+notification(m.env.Getenv, safetext.Line(notice.Message)), func() {})
	_, listed := m.cover().(ui.NoticeBoard)
	if !listed && (notice.Key() != m.timeline.Key() || m.Focused() != ui.Screen(m.timeline)) {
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
