package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"reins/tui/look"
)

// typist takes the keys that no binding does.
type typist interface {
	typed(m *model, key tea.KeyMsg)
}

func (m *model) scope() scope {
	switch {
	case m.dialog != nil:
		return m.dialog.scope()
	case len(m.pages) > 0:
		return m.topPage().scope()
	case m.timeline.key.IsZero():
		return inEmpty
	case m.list.focused:
		return inSessions
	}
	return inTimeline
}

func (m *model) focused() mover {
	switch form, open := m.dialog.(mover); {
	case open:
		return form
	case len(m.pages) > 0:
		return m.topPage()
	case m.list.focused:
		return &m.list
	}
	return &m.timeline
}

// onKeys takes apart letters that were typed faster than they were read. Pasted text is never
// taken for keys.
func (m *model) onKeys(msg tea.KeyMsg) {
	m.touched, m.away, m.toast = true, false, toast{}
	switch {
	case m.acting.preparing.busy() && (msg.Type == tea.KeyEsc || msg.Type == tea.KeyCtrlC):
		m.acting.preparing.drop()
		m.acting.held = nil
	case m.acting.preparing.busy():
		m.acting.held = append(m.acting.held, msg)
	case msg.Type != tea.KeyRunes || msg.Paste || msg.Alt:
		m.onKey(msg)
	case m.scope()&typing != 0:
		msg.Paste = true // or "up" would be a key
		m.typeInto(msg)
	case len(msg.Runes) > 0:
		if m.onKey(tea.KeyMsg{Type: tea.KeyRunes, Runes: msg.Runes[:1]}); len(msg.Runes) > 1 {
			m.onKeys(tea.KeyMsg{Type: tea.KeyRunes, Runes: msg.Runes[1:]})
		}
	}
}

// releaseKeys hands the held keys to the dialog that has opened.
func (m *model) releaseKeys() {
	if held := m.acting.held; !m.acting.preparing.busy() {
		m.acting.held = nil
		for _, key := range held {
			m.onKeys(key)
		}
	}
}

func (m *model) onKey(key tea.KeyMsg) {
	name, here := key.String(), m.scope()
	for _, b := range m.keys {
		if slices.Contains(b.keys, name) && b.applies(m, here) {
			b.run(m)
			return
		}
	}
	m.typeInto(key)
}

func (m *model) typeInto(key tea.KeyMsg) {
	if m.dialog != nil {
		m.dialog.typed(m, key)
	} else if field, ok := m.topPage().(typist); ok {
		field.typed(m, key)
	}
}

// clicker selects what is on a line of its area, and opens it if it was selected.
type clicker interface {
	click(m *model, x, y int)
}

func (m *model) onMouse(msg tea.MouseMsg) {
	const wheelStep = 3
	if m.dialog != nil || msg.Action != tea.MouseActionPress || m.tooSmall() {
		return
	}
	m.touched = true
	target, area := m.under(msg.X, msg.Y)
	step := wheelStep
	if target == mover(&m.list) {
		step = 1
	}
	switch clickable, ok := target.(clicker); {
	case target == nil:
	case msg.Button == tea.MouseButtonWheelUp:
		target.move(m, -step)
	case msg.Button == tea.MouseButtonWheelDown:
		target.move(m, step)
	case msg.Button == tea.MouseButtonLeft && ok:
		clickable.click(m, msg.X-area.X, msg.Y-area.Y)
	}
}

func (m *model) under(x, y int) (mover, look.Rect) {
	switch l := m.layout(); {
	case len(m.pages) > 0:
		return m.topPage(), l.body
	case l.list.Holds(x, y):
		return &m.list, l.list
	case l.timeline.Holds(x, y):
		return &m.timeline, l.timeline
	case l.preview.Holds(x, y):
		return &m.preview, l.preview
	}
	return nil, look.Rect{}
}

func (l *sessionList) click(m *model, _, y int) {
	i := l.scroll.top + (y-1)/itemHeight(m.layout().list.W)
	if y < 1 || i >= l.scroll.end(len(l.items)) {
		return
	}
	l.focused = !l.focused || i != l.scroll.cursor
	l.move(m, i-l.scroll.cursor)
}

func (t *timeline) click(m *model, _, y int) {
	i := y - t.box(m, m.layout().timeline).BodyTop()
	if i < 0 || i >= len(t.shown) {
		return
	}
	row := t.shown[i].row
	if row == t.cursor && !t.following && !m.list.focused {
		m.openRow(false)
		return
	}
	m.list.focused = false
	t.move(m, row-t.cursor)
	m.pause()
}
