package ui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"reins/tui/look"
)

// DialogWidth is the width of a dialog in the middle of an area.
func DialogWidth(area look.Rect) int { return min(area.W-4, 68) }

// Menu is a dialog that says something, and offers choices of one key each.
type Menu struct {
	env         *Env
	title, text string
	choices     []Choice
}

// Choice is one line of a menu.
type Choice struct {
	Key, Label string
	Run        func()
}

// Menu returns a menu to show.
func (e *Env) Menu(title, text string, choices ...Choice) *Menu {
	return &Menu{e, title, text, choices}
}

func (*Menu) Kind() Kind        { return ChoiceDialog }
func (*Menu) Arrange(look.Rect) {}

// Type takes only a choice's own key. Enter confirms nothing, since it may have been typed ahead.
func (m *Menu) Type(key tea.KeyMsg) {
	name := key.String()
	for _, choice := range m.choices {
		if choice.Key == name {
			m.env.Close(m)
			choice.Run()
			return
		}
	}
	if name == "n" || name == "q" || name == "enter" && len(m.choices) == 0 {
		m.env.Close(m)
	}
}

func (m *Menu) View(area look.Rect) look.Box {
	t := m.env.Theme
	var text, choices []string
	for _, choice := range m.choices {
		choices = append(choices, t.Title(choice.Key)+"  "+choice.Label)
	}
	if m.text != "" {
		text = look.Prose(m.text, DialogWidth(area)-4)
		if len(choices) > 0 {
			text = append(text, "")
		}
	}
	text = text[:look.Clamp(area.H-2-len(choices), 0, len(text))]
	return look.Box{Title: t.Bold(m.title), Body: look.Indent(" ", append(text, choices...))}
}

// Paragraphs joins a menu's text and a reason, which is made a sentence.
func Paragraphs(text, reason string) string {
	if reason == "" {
		return text
	}
	return text + "\n\n" + strings.ToUpper(reason[:1]) + strings.TrimSuffix(reason[1:], ".") + "."
}

// Prompt is a dialog that asks for one line.
type Prompt struct {
	Input
	env         *Env
	title, hint string
	done        func(string)
}

// AskLine opens a prompt.
func (e *Env) AskLine(title, hint, initial string, done func(string)) {
	e.Show(&Prompt{e.NewInput(initial), e, title, hint, done})
}

func (*Prompt) Kind() Kind               { return TypingDialog }
func (p *Prompt) Arrange(area look.Rect) { p.Fit(DialogWidth(area) - 7) }

func (p *Prompt) accept() {
	p.env.Close(p)
	p.done(p.Value())
}

func (p *Prompt) View(area look.Rect) look.Box {
	t := p.env.Theme
	body := append([]string{t.Accent("› ") + p.Input.View()}, look.Paint(t.Dim, look.Prose(p.hint, DialogWidth(area)-4))...)
	return look.Box{Title: t.Bold(p.title), Body: look.Indent(" ", body)}
}
