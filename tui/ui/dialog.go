package ui

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"reins/tui/look"
)

// DialogWidth is the width of a dialog in the middle of an area.
func DialogWidth(area look.Rect) int { return min(area.W-4, 68) }

// Menu is a dialog that says something, and offers choices of one key each. A long text scrolls.
type Menu struct {
	Scroll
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
	return &Menu{env: e, title: title, text: text, choices: choices}
}

func (*Menu) Kind() Kind { return ChoiceDialog }

func (m *Menu) Arrange(area look.Rect) {
	m.Lines, m.Room = nil, max(area.H-2-len(m.choiceLines()), 0)
	if m.text != "" {
		m.Lines = look.Prose(m.text, DialogWidth(area)-4)
	}
	m.Move(0)
}

func (m *Menu) choiceLines() (lines []string) {
	if m.text != "" && len(m.choices) > 0 {
		lines = append(lines, "")
	}
	for _, choice := range m.choices {
		lines = append(lines, m.env.Theme.Title(choice.Key)+"  "+choice.Label)
	}
	return lines
}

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

func (m *Menu) View(look.Rect) look.Box {
	t := m.env.Theme
	box := look.Box{Title: t.Bold(m.title), Body: look.Indent(" ", slices.Concat(m.Lines[m.Top:m.End()], m.choiceLines()))}
	if len(m.Lines) > m.Room {
		box.Status = t.Warn(fmt.Sprintf("%s %s %d–%d of %d", m.env.KeyFor("up"), m.env.KeyFor("down"), m.Top+1, m.End(), len(m.Lines)))
	}
	return box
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
