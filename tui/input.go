package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"reins/tui/terminal"
	"reins/tui/ui"
)

func (m *model) exitKeys() ui.Feature {
	return ui.Feature{Keys: ui.Group(ui.GroupGeneral,
		ui.BindIn(ui.Anywhere, "suspend", "ctrl+z", "suspend", func() { m.env.Lend(terminal.Suspend, func() {}) }),
		ui.BindIn(ui.Welcome|ui.Pane, "quit", "q", "quit; the agents carry on", m.quitOrAsk).Hint(11, "quit"),
		ui.BindIn(ui.Anywhere, ui.Fixed, "ctrl+c", "quit from anywhere", m.quit))}
}

func (m *model) quit() { m.Send(ui.Quit{}) }

func (m *model) quitOrAsk() {
	var unsent []string
	for _, feature := range m.features {
		if feature.Unsent != nil {
			unsent = append(unsent, feature.Unsent()...)
		}
	}
	if len(unsent) == 0 {
		m.quit()
		return
	}
	slices.Sort(unsent)
	m.env.Show(m.env.Menu("Quit?", "You have not sent "+strings.Join(unsent, ", or ")+".", ui.Choice{Key: "y", Label: "quit, and lose that", Run: m.quit}))
}

// onKeys takes apart letters that were typed faster than they were read. Pasted text is never
// taken for keys.
func (m *model) onKeys(msg tea.KeyMsg) {
	m.env.Touched, m.env.Away, m.toast = true, false, toast{}
	switch preparing := &m.env.Preparing; {
	case preparing.Busy() && (msg.Type == tea.KeyEsc || msg.Type == tea.KeyCtrlC):
		preparing.Cancel()
		m.held = nil
	case preparing.Busy():
		m.held = append(m.held, msg)
	case msg.Type != tea.KeyRunes || len(msg.Runes) < 2 || msg.Paste || msg.Alt || ui.Is(m.Focused(), ui.Typing):
		m.env.Press(msg)
	default:
		m.env.Press(tea.KeyMsg{Type: tea.KeyRunes, Runes: msg.Runes[:1]})
		m.onKeys(tea.KeyMsg{Type: tea.KeyRunes, Runes: msg.Runes[1:]})
	}
}

// releaseKeys hands the held keys to the dialog that has opened.
func (m *model) releaseKeys() {
	if held := m.held; !m.env.Preparing.Busy() {
		m.held = nil
		for _, key := range held {
			m.onKeys(key)
		}
	}
}

func (m *model) onMouse(msg tea.MouseMsg) {
	if m.dialog != nil || msg.Action != tea.MouseActionPress || m.tooSmall() {
		return
	}
	m.env.Touched = true
	for _, p := range m.layout() {
		if len(m.pages) > 0 || p.area.Holds(msg.X, msg.Y) {
			m.useMouse(p, msg)
			return
		}
	}
}

func (m *model) useMouse(on placed, msg tea.MouseMsg) {
	step := 3
	if on.Screen == ui.Screen(m.sessions) {
		step = 1 // each step opens a session
	}
	mover, moves := on.Screen.(ui.Mover)
	clicker, clicks := on.Screen.(ui.Clicker)
	switch {
	case moves && msg.Button == tea.MouseButtonWheelUp:
		mover.Move(-step)
	case moves && msg.Button == tea.MouseButtonWheelDown:
		mover.Move(step)
	case clicks && msg.Button == tea.MouseButtonLeft:
		if clicker.Click(msg.X-on.area.X, msg.Y-on.area.Y) {
			m.env.Activate()
		}
	}
}
