package tui

import (
	"strings"

	"reins/tui/help"
	"reins/tui/look"
	"reins/tui/ui"
)

// threeColumns is the width from which the timeline has a column on each side.
const threeColumns = 170

// The smallest terminal that has room for the layout.
const leastWidth, leastHeight = 30, 9

// placed is a screen and where it is drawn.
type placed struct {
	ui.Screen
	area look.Rect
}

func (m *model) tooSmall() bool { return m.width < leastWidth || m.height < leastHeight }

// body is all between the top bar and the footer.
func (m *model) body() look.Rect { return look.Rect{Y: 1, W: m.width, H: m.height - 2} }

// layout returns what is in sight under any dialog, from left to right.
func (m *model) layout() []placed {
	body := m.body()
	if cover := m.cover(); cover != nil {
		return []placed{{cover, body}}
	}
	if docked, ok := m.dialog.(ui.Docked); ok && body.H-docked.Height() >= leastHeight-2 {
		body.H -= docked.Height() // so that the latest events stay in sight while a steer is written
	}
	column := func(s ui.Screen, x, width int) placed {
		return placed{s, look.Rect{X: x, Y: body.Y, W: width, H: body.H}}
	}
	switch {
	case m.width >= threeColumns:
		left, right := look.Clamp(m.width/5, 38, 52), m.width*3/10
		return []placed{column(m.sessions, 0, left), column(m.timeline, left, m.width-left-right), column(m.preview, m.width-right, right)}
	case m.width >= ui.WideScreen:
		side := m.width / 3
		list, timeline := column(m.sessions, 0, side), column(m.timeline, side, m.width-side)
		if m.sessionsFocused || body.H < 20 {
			return []placed{list, timeline}
		}
		list.area.H = min(body.H/2, 2+2*max(m.sessions.Len(), 2)) &^ 1
		return []placed{list, {m.preview, look.Rect{Y: body.Y + list.area.H, W: side, H: body.H - list.area.H}}, timeline}
	case m.sessionsFocused:
		return []placed{{m.sessions, body}}
	}
	return []placed{{m.timeline, body}}
}

func (m *model) Area(screen ui.Screen) look.Rect {
	if screen == nil || !ui.Is(screen, ui.Pane) {
		return m.body()
	}
	for _, p := range m.layout() {
		if p.Screen == screen {
			return p.area
		}
	}
	return look.Rect{}
}

// arrange fits what is shown to the screen after each message, so that View only draws.
func (m *model) arrange() {
	if m.tooSmall() {
		return
	}
	if m.dialog != nil {
		m.dialog.Arrange(m.body())
	}
	for _, p := range m.layout() {
		if p.Screen != m.preview {
			p.Arrange(p.area)
		}
	}
	if area := m.Area(m.preview); area.W > 0 { // last, since it shows what the timeline has selected
		m.preview.Arrange(area)
	}
}

func (m *model) View() string {
	if m.width <= 0 || m.height <= 0 {
		return ""
	}
	if m.tooSmall() {
		return strings.Join(look.Fill([]string{look.Cut("reins needs a larger window", m.width)}, m.height), "\n")
	}
	t, layout, focused := m.env.Theme, m.layout(), ui.Screen(m.timeline)
	if m.sessionsFocused {
		focused = m.sessions
	}
	lines := make([]string, m.height)
	lines[0], lines[m.height-1] = m.topBar.View(m.width), m.footer()
	for _, p := range layout {
		box := p.View(p.area)
		box.Focused = p.Screen == focused && len(layout) > 1
		for i, line := range t.Draw(box, p.area.W, p.area.H) {
			lines[p.area.Y+i] += line
		}
	}
	if m.dialog != nil {
		box := m.dialog.View(m.body())
		box.Focused = true
		at := m.dialogArea(box)
		look.Overlay(lines, at, t.Draw(box, at.W, at.H))
	}
	return strings.Join(lines, "\n")
}

func (m *model) dialogArea(box look.Box) look.Rect {
	body := m.body()
	if docked, ok := m.dialog.(ui.Docked); ok {
		return look.Rect{Y: body.Y + body.H - docked.Height(), W: body.W, H: docked.Height()}
	}
	width, height := ui.DialogWidth(body), min(box.Height(), body.H)
	return look.Rect{X: (body.W - width) / 2, Y: body.Y + (body.H-height)/2, W: width, H: height}
}

// footer keeps the keys in sight beside a short message, since the next step often follows at once.
func (m *model) footer() string {
	const leastForKeys = 40
	if m.toast.text == "" {
		return help.Footer(m.env, m.width)
	}
	message := " " + m.env.Theme.Warn(m.toast.text)
	if room := m.width - look.Width(message) - 2; room >= leastForKeys {
		return look.Spread(help.Footer(m.env, room), message, m.width-1)
	}
	return look.Cut(message, m.width)
}
