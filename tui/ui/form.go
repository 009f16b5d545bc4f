package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"reins/tui/look"
)

// Form is a dialog of named fields. Embed one, and bind enter to what is done with the values.
type Form struct {
	Env                   *Env
	Title                 string
	NameWidth, ValueWidth int
	List[*Field]
	// Problem is shown in place of the help until the next key is typed.
	Problem error
}

// Field is one line of a form.
type Field struct {
	Name, Help string
	// Choices are the values that tab steps through, if there are few.
	Choices []string
	// Aside, if set, gives a remark to stand after a value.
	Aside func(value string) string
	Input
}

// chooser is a Form, or a screen that embeds one.
type chooser interface {
	hasChoices() bool
	nextChoice()
}

func (*Form) Kind() Kind         { return TypingDialog }
func (f *Form) field() *Field    { return f.Items[f.Cursor] }
func (f *Form) hasChoices() bool { return len(f.field().Choices) > 0 }

// nextChoice leaves the field empty after the last choice.
func (f *Form) nextChoice() {
	field := f.field()
	field.Set(Next(slices.Concat(field.Choices, []string{""}), field.Value()))
}

func (f *Form) Type(key tea.KeyMsg) {
	f.Problem = nil
	f.field().Type(key)
}

func (f *Form) help(area look.Rect) []string {
	text, ink := f.field().Help, f.Env.Theme.Dim
	if f.Problem != nil {
		text, ink = "✗ "+f.Problem.Error(), f.Env.Theme.Bad
	}
	lines := look.Paint(ink, look.Prose(text, DialogWidth(area)-4))
	return look.Indent(" ", look.Fill(lines, look.Clamp(len(lines), 2, 4)))
}

func (f *Form) Arrange(area look.Rect) {
	const mostShown = 10
	f.Fit(1, min(mostShown, area.H-3-len(f.help(area))), 1)
	f.field().Fit(f.ValueWidth - 2)
}

func (f *Form) View(area look.Rect) look.Box {
	t := f.Env.Theme
	rows := f.Rows(t, DialogWidth(area)-2, func(field *Field) []string {
		value, aside := t.Bold(field.Value()), ""
		if field == f.field() {
			value = field.View()
		}
		if field.Aside != nil {
			aside = field.Aside(field.Value())
		}
		return []string{look.Fit(field.Name, f.NameWidth) + look.Fit(value, f.ValueWidth) + t.Dim(aside)}
	})
	return look.Box{Title: f.Title, Body: rows, Foot: f.help(area), Status: t.Dim(f.Position())}
}
