package tui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"reins/internal/safetext"
	"reins/tui/ui"
)

func (m *model) Keys() []ui.Key        { return m.keys }
func (m *model) SessionsFocused() bool { return m.sessionsFocused }

func (m *model) Focused() ui.Screen {
	switch {
	case m.dialog != nil:
		return m.dialog
	case m.cover() != nil:
		return m.cover()
	case m.sessionsFocused:
		return m.sessions
	}
	return m.timeline
}

// cover returns the screen that is drawn in place of the panes, if any is.
func (m *model) cover() ui.Screen {
	switch {
	case len(m.pages) > 0:
		return m.pages[len(m.pages)-1]
	case m.timeline.Key().IsZero():
		return m.welcome
	}
	return nil
}

// Send carries out the intents that are the shell's, and hands every message to the features and the open screens.
func (m *model) Send(message ui.Message) {
	switch message := message.(type) {
	case ui.Show:
		if ui.Is(message.Screen, ui.Dialog) {
			m.dialog = message.Screen
		} else {
			m.pages = append(m.pages, message.Screen)
		}
	case ui.Close:
		m.close(message.Screen)
	case ui.Focus:
		m.sessionsFocused = message.Sessions
	case ui.Say:
		m.say(message.Text)
	case ui.Fail:
		m.fail(message.Err)
	case ui.Quit:
		m.outcome.Demo = message.Demo
		m.env.Queue(tea.Quit)
	case ui.Forgotten:
		m.pages = nil // any of them may quote what was erased
		if message.Open {
			m.dialog = nil
		}
	}
	for _, feature := range m.features {
		if feature.Handle != nil {
			feature.Handle(message)
		}
	}
	for _, screen := range append(slices.Clone(m.pages), m.dialog) {
		if handler, ok := screen.(ui.Handler); ok {
			handler.Handle(message)
		}
	}
}

func (m *model) close(screen ui.Screen) {
	switch i := slices.Index(m.pages, screen); {
	case screen == m.dialog:
		m.dialog = nil
	case i >= 0:
		m.pages = slices.Delete(m.pages, i, i+1)
	default:
		return
	}
	if closer, ok := screen.(ui.Closer); ok {
		closer.Closed()
	}
}

func (m *model) swapPages(pages []ui.Screen) (old []ui.Screen) {
	old, m.pages = m.pages, pages
	return old
}

// toast is a passing message in the footer.
type toast struct {
	text  string
	shown time.Time
}

func (m *model) say(text string) {
	const long = 4 * time.Second
	mine := toast{safetext.Line(text), m.env.Now}
	m.toast = mine
	m.env.After(long, func() {
		if m.toast == mine {
			m.toast = toast{}
		}
	})
}

// fail shows an error in full, or in the footer if the operator is in the middle of something.
func (m *model) fail(err error) {
	m.held = nil
	if ui.Is(m.Focused(), ui.Dialog|ui.Typing) {
		m.say("✗ " + err.Error())
		return
	}
	m.dialog = m.env.Menu("✗ Not done", err.Error())
}
