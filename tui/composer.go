package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"

	"reins/actions"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/store"
	"reins/tui/history"
	"reins/tui/look"
)

// composer is the dialog in which a steer or a restart's prompt is written.
type composer struct {
	request actions.Request
	title   string
	field   textarea.Model
	// given is text that came whole, and shown what the field made of it: it has no tabs, for one.
	// Until it is edited, given is what is sent.
	given, shown string
	history      recaller
	height       int

	plan     actions.Plan
	planErr  error
	sendErr  error
	checking slot
	sending  slot
}

func (m *model) compose(verb event.Verb, heading, text string) *composer {
	c := &composer{request: m.requestFor(verb), title: heading + " · " + m.openTitle(), field: textarea.New()}
	plain := textarea.Style{Base: m.theme.Base, Placeholder: m.theme.Faint}
	c.field.FocusedStyle, c.field.BlurredStyle, c.field.Cursor.Style = plain, plain, m.theme.Base
	c.field.Prompt, c.field.ShowLineNumbers, c.field.MaxHeight, c.field.MaxWidth = "", false, 0, 0
	c.field.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	c.field.Cursor.SetMode(cursor.CursorStatic)
	c.field.Focus()
	c.arrange(m, m.layout().body)
	c.set(cmp.Or(text, m.acting.drafts[c.draftKey()]))
	m.dialog = c
	m.checkPlan()
	return c
}

func (c *composer) draftKey() draftKey { return draftKey{c.request.Session, c.request.Verb} }

func (c *composer) set(text string) {
	c.field.SetValue(look.Clean(text))
	c.given, c.shown = text, c.field.Value()
}

func (c *composer) text() string {
	if typed := c.field.Value(); typed != c.shown {
		return typed
	}
	return c.given
}

func (m *model) steer() { m.steerWith("") }

// steerWith opens the composer with some text, after any draft.
func (m *model) steerWith(text string) {
	c := m.compose(event.VerbSteer, "Steer", look.Join("\n\n", m.acting.drafts[draftKey{m.timeline.key, event.VerbSteer}], text))
	load(m, func(ctx context.Context) ([]string, error) { return m.app.Store.Inputs.List(ctx, store.InputSteer) },
		func(earlier []string) { c.history.earlier = earlier })
}

// remind quotes the selected event in a steer.
func (m *model) remind() {
	const mostQuoted = 8000
	row, _ := m.selectedRow()
	label, _ := m.pageFor(row.Session, 0).Label(row)
	whose := cmp.Or(map[string]string{"you": "I said", "agent": "you said"}[label], "this happened ("+label+")")
	loadInto(m, &m.acting.preparing, func(ctx context.Context) (history.Content, error) { return history.Read(ctx, m.app.Store, row) },
		func(content history.Content) {
			head := content.Head(mostQuoted)
			quote := strings.TrimSpace(safetext.Block(head.Plain()))
			if head.Partial {
				quote += "\n[cut short]"
			}
			m.steerWith(fmt.Sprintf("A reminder, as it may have left your context. On %s %s:\n> %s",
				row.Time().Local().Format("2 Jan at 15:04"), whose, strings.ReplaceAll(quote, "\n", "\n> ")))
		})
}

// restart opens the first prompt, with the operator's corrections under it.
func (m *model) restart() {
	request := m.requestFor(event.VerbRestart)
	loadInto(m, &m.acting.preparing, func(ctx context.Context) (actions.Brief, error) {
		if _, err := m.app.Actions.Check(ctx, request); err != nil {
			return actions.Brief{}, err
		}
		return m.app.Actions.Brief(ctx, request.Session)
	}, func(brief actions.Brief) {
		if m.timeline.key == request.Session && m.dialog == nil {
			c := m.compose(event.VerbRestart, "Restart with this prompt",
				cmp.Or(m.acting.drafts[draftKey{request.Session, request.Verb}], strings.TrimSpace(brief.Prompt())))
			c.field, _ = c.field.Update(tea.KeyMsg{Type: tea.KeyCtrlHome})
		}
	})
}

// checkPlan asks which channel would carry the composer's text now.
func (m *model) checkPlan() {
	c, open := m.dialog.(*composer)
	if !open {
		return
	}
	request := c.request
	loadInto(m, &c.checking, func(ctx context.Context) (actions.Ability, error) {
		plan, err := m.app.Actions.Check(ctx, request)
		return actions.Ability{Plan: plan, Err: err}, nil
	}, func(ability actions.Ability) { c.plan, c.planErr = ability.Plan, ability.Err })
}

func (*composer) scope() scope { return inComposer }

func (c *composer) typed(_ *model, key tea.KeyMsg) {
	line := c.field.LineInfo()
	switch c.sendErr = nil; {
	case c.sending.busy():
	case key.Type == tea.KeyUp && c.field.Line() == 0 && line.RowOffset == 0:
		c.recall(1)
	case key.Type == tea.KeyDown && c.history.at > 0 && c.field.Line() == c.field.LineCount()-1 && line.RowOffset == line.Height-1:
		c.recall(-1)
	default:
		c.field, _ = c.field.Update(key)
	}
}

func (c *composer) recall(by int) {
	if text := c.history.step(by, c.text()); text != c.text() {
		c.set(text)
	}
}

func (c *composer) newLine(m *model) { c.typed(m, tea.KeyMsg{Type: tea.KeyEnter}) }

func timings() []actions.Timing {
	return []actions.Timing{actions.NextStep, actions.Now, actions.AfterTurn}
}

func (c *composer) nextTiming(m *model) {
	all := timings()
	c.request.Timing = all[(slices.Index(all, c.request.Timing)+1)%len(all)]
	m.checkPlan()
}

func (c *composer) submit(m *model) {
	request := c.request
	if request.Text = c.text(); strings.TrimSpace(request.Text) == "" || c.sending.busy() {
		return
	}
	if request.Verb == event.VerbRestart {
		m.closeDialog()
		m.dialog = &menu{title: "Restart " + m.openTitle() + "?",
			text:    look.Join("\n\n", "The agent and its tools are stopped, and a new one starts from your prompt. Files stay as they are.", sentence(c.plan.Why)),
			choices: []choice{{"y", "restart", func() { m.dialog = c; c.send(m, request) }}, {"e", "edit the prompt", func() { m.dialog = c }}}}
		return
	}
	c.send(m, request)
}

// send keeps the composer open until the journal has the text, so that a refusal loses nothing.
func (c *composer) send(m *model, request actions.Request) {
	type sent struct {
		entry   event.Entry
		refusal error
	}
	loadInto(m, &c.sending, func(ctx context.Context) (sent, error) {
		entry, refusal := m.app.Actions.Submit(ctx, request)
		return sent{entry, refusal}, nil
	}, func(s sent) {
		if c.sendErr = s.refusal; s.refusal != nil {
			return
		}
		if delete(m.acting.drafts, c.draftKey()); m.dialog == dialog(c) {
			m.dialog = nil
		}
		if m.onSubmitted(s.entry); request.Verb == event.VerbSteer {
			m.perform(func(ctx context.Context) error { return m.app.Store.Inputs.Add(ctx, store.InputSteer, request.Text) }, func() {})
		}
	})
}

// edit hands the text to the operator's editor, which may be a command with arguments.
func (c *composer) edit(m *model) {
	text, editor := c.text(), cmp.Or(m.app.Env.Getenv("VISUAL"), m.app.Env.Getenv("EDITOR"), "vi")
	m.lend(func() error {
		file, err := os.CreateTemp("", "reins-*.md")
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(file.Name()) }()
		_, err = file.WriteString(text)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		if err := m.console.Command(exec.Command("sh", "-c", editor+` "$1"`, "sh", file.Name()))(); err != nil {
			return fmt.Errorf("the editor %s: %w", editor, err)
		}
		edited, err := os.ReadFile(file.Name())
		if err == nil {
			text = strings.TrimRight(string(edited), "\n")
		}
		return err
	}, func() { c.set(text) })
}

func (c *composer) arrange(m *model, area look.Rect) {
	if width := max(area.W-4, 1); c.field.Width() != width {
		c.field.SetWidth(width)
	}
	wanted := 0
	for line := range strings.SplitSeq(c.field.Value(), "\n") {
		wanted += 1 + look.Width(line)/max(area.W-12, 1)
	}
	frame := 3 + len(c.foot(m, area))
	c.field.SetHeight(look.Clamp(max(wanted+1, 3), 1, area.H-frame))
	c.height = min(c.field.Height()+frame, area.H)
	// The field scrolls to its cursor only on an update, and only within what it last drew.
	c.field.View()
	c.field, _ = c.field.Update(nil)
}

func (c *composer) foot(m *model, area look.Rect) []string {
	t, width := m.theme, area.W-4
	var lines []string
	if c.request.Verb == event.VerbSteer {
		names := map[actions.Timing]string{actions.NextStep: "next step", actions.Now: "now", actions.AfterTurn: "after the turn"}
		line := t.Dim("when ")
		for _, timing := range timings() {
			line += m.option(names[timing], timing == c.request.Timing)
		}
		lines = append(lines, line)
	}
	how, ink := c.plan.Why, t.Dim
	if c.plan.Channel != "" {
		how = look.Join(": ", "by "+string(c.plan.Channel), how)
	}
	if err := cmp.Or(c.sendErr, c.planErr); err != nil {
		how, ink = "✗ "+err.Error(), t.Bad
	} else if c.request.Verb == event.VerbSteer && (c.plan.Waits || !c.plan.AsUser) {
		ink = t.Warn
	}
	wrapped := look.Paint(ink, look.Prose(how, width))
	return look.Indent(" ", append(lines, wrapped[:min(len(wrapped), 3)]...))
}

// option is one of a row of choices. The brackets tell the chosen one without colours.
func (m *model) option(name string, chosen bool) string {
	if chosen {
		return m.theme.Title("[" + name + "]")
	}
	return m.theme.Dim(" " + name + " ")
}

func (c *composer) view(m *model, area look.Rect) (look.Box, look.Rect) {
	box := look.Box{Title: m.theme.Bold(c.title), Body: look.Indent(" ", strings.Split(c.field.View(), "\n")), Foot: c.foot(m, area)}
	return box, look.Rect{Y: area.Y + area.H - c.height, W: area.W, H: c.height}
}
