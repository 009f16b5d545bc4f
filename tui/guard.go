package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"reins/actions/guard"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/tui/look"
)

const guardKeyWidth = 22

// guardForm is the dialog that sets the open session's guard.
type guardForm struct {
	session event.SessionKey
	current guard.Guard
	fields  []guard.Field
	// values are what is typed for each field. An empty one leaves the setting to its default.
	values  []textinput.Model
	scroll  scroller
	problem error
	saving  slot
}

func (m *model) openGuard() {
	session := m.timeline.key
	loadInto(m, &m.acting.preparing, func(ctx context.Context) (guard.Guard, error) { return m.app.Guards.Get(ctx, session) },
		func(current guard.Guard) {
			form := &guardForm{session: session, current: current, fields: guard.Fields()}
			for _, field := range form.fields {
				form.values = append(form.values, m.newField(current.Own[field.Key]))
			}
			if m.dialog == nil {
				m.dialog = form
			}
		})
}

func (*guardForm) scope() scope            { return inForm }
func (f *guardForm) pageSize() int         { return f.scroll.room }
func (f *guardForm) move(_ *model, by int) { f.scroll.move(by, len(f.fields)) }

func (f *guardForm) typed(_ *model, key tea.KeyMsg) {
	f.problem = nil
	f.values[f.scroll.cursor], _ = f.values[f.scroll.cursor].Update(key)
}

// nextChoice steps through a field's values, if they are few, and then back to none.
func (f *guardForm) nextChoice(*model) {
	value, choices := &f.values[f.scroll.cursor], slices.Concat(f.fields[f.scroll.cursor].Choices, []string{""})
	value.SetValue(choices[(slices.Index(choices, value.Value())+1)%len(choices)])
	value.CursorEnd()
}

func (m *model) hasChoices() bool {
	f := m.dialog.(*guardForm)
	return len(f.fields[f.scroll.cursor].Choices) > 0
}

func (f *guardForm) save(m *model) {
	changes := guard.Settings{}
	for i, field := range f.fields {
		value := strings.TrimSpace(f.values[i].Value())
		if value == f.current.Own[field.Key] {
			continue
		}
		if changes[field.Key] = value; value == "" {
			continue
		}
		if f.problem = field.Validate(value); f.problem != nil {
			f.scroll.cursor = i
			return
		}
	}
	if len(changes) == 0 {
		m.dialog = nil
		return
	}
	type saved struct {
		warnings []string
		refusal  error
	}
	loadInto(m, &f.saving, func(ctx context.Context) (s saved, _ error) {
		s.warnings, s.refusal = m.app.Guards.Set(ctx, f.session, changes)
		return s, nil
	}, func(s saved) {
		if f.problem = s.refusal; s.refusal != nil || m.dialog != dialog(f) {
			return
		}
		m.dialog = nil
		m.loadSummary()
		if m.say("the guard is set"); len(s.warnings) > 0 {
			m.dialog = &menu{title: "The guard is set, but", text: strings.Join(s.warnings, "\n\n")}
		}
	})
}

func (f *guardForm) help(m *model, width int) []string {
	field := f.fields[f.scroll.cursor]
	text, ink := fmt.Sprintf("%s (%s)", field.Help, cmp.Or(strings.Join(field.Choices, ", "), field.Takes)), m.theme.Dim
	if f.problem != nil {
		text, ink = "✗ "+f.problem.Error(), m.theme.Bad
	}
	lines := look.Paint(ink, look.Prose(text, width))
	return look.Indent(" ", look.Fill(lines, look.Clamp(len(lines), 2, 4)))
}

func (f *guardForm) arrange(m *model, area look.Rect) {
	const mostShown = 10
	f.scroll.fit(len(f.fields), min(mostShown, area.H-3-len(f.help(m, dialogWidth(area)-4))))
	fitField(&f.values[f.scroll.cursor], 10)
}

func (f *guardForm) view(m *model, area look.Rect) (look.Box, look.Rect) {
	t, width := m.theme, dialogWidth(area)
	box := look.Box{Title: t.Bold("Guard") + t.Dim(" · "+m.openTitle()), Foot: f.help(m, width-4),
		Status: t.Dim(fmt.Sprintf("%d of %d", f.scroll.cursor+1, len(f.fields)))}
	for i := f.scroll.top; i < f.scroll.end(len(f.fields)); i++ {
		key, value, aside := f.fields[i].Key, t.Bold(f.values[i].Value()), ""
		if meter, set := f.current.Meter(key); set {
			aside = meter.String()
		} else if f.values[i].Value() == "" && f.current.Own[key] == "" {
			aside = safetext.Line(fmt.Sprintf("%s (%s)", f.current.Settings[key], f.current.Sources[key]))
		}
		if i == f.scroll.cursor {
			value = f.values[i].View()
		}
		box.Body = append(box.Body, t.Row(look.Fit(string(key), guardKeyWidth)+look.Fit(value, 12)+t.Dim(aside), width-2, i == f.scroll.cursor))
	}
	return box, middle(area, len(box.Body)+len(box.Foot)+3)
}

// spend gives the cost, against its budget if it has one, and the other budgets that are set.
func (m *model) spend() (cost string, others []string) {
	if total := m.cost(); total.USD > 0 || !total.Known() {
		cost = total.String()
	}
	if run := m.timeline.summary.run; run != nil && run.Spec.Budget > 0 {
		cost = fmt.Sprintf("%s of $%g", m.timeline.summary.runCost, run.Spec.Budget)
	}
	for _, meter := range m.timeline.summary.meters {
		text := meter.String()
		if meter.Over() {
			text = m.theme.Bad(text + " !")
		} else if meter.Warning() {
			text = m.theme.Warn(text)
		}
		if meter.Key == guard.KeyBudget {
			cost = text
		} else {
			others = append(others, text)
		}
	}
	return cost, others
}
