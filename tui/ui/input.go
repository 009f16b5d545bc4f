package ui

import (
	"context"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"reins/store"
	"reins/tui/look"
)

// Input is a line of text that is being typed.
type Input struct{ textinput.Model }

// NewInput has a cursor that does not blink, since that would draw two frames a second.
func (e *Env) NewInput(initial string) Input {
	field := textinput.New()
	field.Prompt, field.Cursor.Style = "", e.Theme.Base
	field.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	field.Cursor.SetMode(cursor.CursorStatic)
	field.SetValue(look.Clean(initial))
	field.Focus()
	return Input{field}
}

func (i *Input) Type(key tea.KeyMsg) { i.Model, _ = i.Update(key) }

// Set replaces the text, and puts the cursor at its end.
func (i *Input) Set(text string) {
	i.SetValue(text)
	i.CursorEnd()
}

// Fit sets the width, and keeps the cursor in sight.
func (i *Input) Fit(width int) {
	width = max(width, 1)
	if i.Width != width {
		i.Width = width
		i.SetCursor(i.Position())
	}
}

// Recall steps through what was typed on earlier occasions, and back to the draft.
type Recall struct {
	Earlier []string
	// At is 0 for the draft, and 1 for the newest of Earlier.
	At    int
	draft string
}

// Step returns the text that is so many steps older than the current one.
func (r *Recall) Step(by int, current string) string {
	if r.At == 0 {
		r.draft = current
	}
	r.At = look.Clamp(r.At+by, 0, len(r.Earlier))
	if r.At == 0 {
		return r.draft
	}
	return r.Earlier[r.At-1]
}

// Inputs keeps what was typed, for Recall.
type Inputs interface {
	List(context.Context, store.InputKind) ([]string, error)
	Add(ctx context.Context, kind store.InputKind, text string) error
}

// Remember keeps a text for later occasions.
func (e *Env) Remember(inputs Inputs, kind store.InputKind, text string) {
	e.Perform(func(ctx context.Context) error { return inputs.Add(ctx, kind, text) }, func() {})
}
