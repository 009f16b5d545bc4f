package tui

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"reins/tui/look"
)

// dialog is a box over the screen that has the keyboard.
type dialog interface {
	scope() scope
	arrange(m *model, area look.Rect)
	view(m *model, area look.Rect) (look.Box, look.Rect)
	typist
}

func (m *model) closeDialog() {
	if c, ok := m.dialog.(*composer); ok {
		m.acting.drafts[c.draftKey()] = c.text()
	}
	m.dialog = nil
}

func dialogWidth(area look.Rect) int { return min(area.W-4, 68) }

// centred places a dialog's box, with a margin inside it.
func centred(box look.Box, area look.Rect) (look.Box, look.Rect) {
	look.Indent(" ", box.Body)
	return box, middle(area, len(box.Body)+2)
}

func middle(area look.Rect, height int) look.Rect {
	at := look.Rect{W: dialogWidth(area), H: min(height, area.H)}
	at.X, at.Y = (area.W-at.W)/2, area.Y+(area.H-at.H)/2
	return at
}

// menu says something, and offers choices of one key each.
type menu struct {
	title, text string
	choices     []choice
}

type choice struct {
	key, label string
	run        func()
}

func (*menu) scope() scope              { return inMenu }
func (*menu) arrange(*model, look.Rect) {}

// typed takes only a choice's own key: enter must not confirm what it may have been typed ahead of.
func (d *menu) typed(m *model, key tea.KeyMsg) {
	for _, c := range d.choices {
		if c.key == key.String() {
			m.dialog = nil
			c.run()
			return
		}
	}
	if name := key.String(); name == "n" || name == "q" || name == "enter" && len(d.choices) == 0 {
		m.dialog = nil
	}
}

func (d *menu) view(m *model, area look.Rect) (look.Box, look.Rect) {
	t, width := m.theme, dialogWidth(area)-4
	var text, choices []string
	for _, c := range d.choices {
		choices = append(choices, t.Title(c.key)+"  "+c.label)
	}
	if d.text != "" {
		if text = look.Prose(d.text, width); len(choices) > 0 {
			text = append(text, "")
		}
	}
	text = text[:look.Clamp(area.H-2-len(choices), 0, len(text))]
	return centred(look.Box{Title: t.Bold(d.title), Body: append(text, choices...)}, area)
}

// lineDialog asks for one line.
type lineDialog struct {
	title, hint string
	field       textinput.Model
	done        func(string)
}

func (m *model) askLine(title, hint, initial string, done func(string)) {
	m.dialog = &lineDialog{title, hint, m.newField(initial), done}
}

// newField has a cursor that does not blink, since that would draw two frames a second.
func (m *model) newField(initial string) textinput.Model {
	field := textinput.New()
	field.Prompt, field.Cursor.Style = "", m.theme.Base
	field.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	field.Cursor.SetMode(cursor.CursorStatic)
	field.SetValue(look.Clean(initial))
	field.Focus()
	return field
}

func fitField(field *textinput.Model, width int) {
	if width = max(width, 1); field.Width != width {
		field.Width = width
		field.SetCursor(field.Position())
	}
}

func (*lineDialog) scope() scope                       { return inLine }
func (d *lineDialog) arrange(_ *model, area look.Rect) { fitField(&d.field, dialogWidth(area)-7) }
func (d *lineDialog) typed(_ *model, key tea.KeyMsg)   { d.field, _ = d.field.Update(key) }

func (d *lineDialog) accept(m *model) {
	m.dialog = nil
	d.done(d.field.Value())
}

func (d *lineDialog) view(m *model, area look.Rect) (look.Box, look.Rect) {
	t := m.theme
	body := append([]string{t.Accent("› ") + d.field.View()}, look.Paint(t.Dim, look.Prose(d.hint, dialogWidth(area)-4))...)
	return centred(look.Box{Title: t.Bold(d.title), Body: body}, area)
}

// recaller steps through what was typed before, and back to what was being typed.
type recaller struct {
	earlier []string
	// at is 0 for the draft, and 1 for the newest of earlier.
	at    int
	draft string
}

func (r *recaller) step(by int, current string) string {
	if r.at == 0 {
		r.draft = current
	}
	if r.at = look.Clamp(r.at+by, 0, len(r.earlier)); r.at == 0 {
		return r.draft
	}
	return r.earlier[r.at-1]
}
