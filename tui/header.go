package tui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/tui/look"
	"reins/tui/render"
)

// header answers: does it need me, what is it doing, how full is it, what has it cost?
func (m *model) header(width, height int) look.Box {
	const roomy = 16
	t, s := m.theme, m.catalog.get(m.timeline.key)
	state := m.stateText(s)
	name := title(s.Session)
	if !s.TopLevel() {
		name = "↳ " + name
	} else if s.Relation == event.RelationFork {
		name = "fork: " + name
	}
	room := width - look.Width(state) - 8
	place := look.JoinWithin(max(room/2, room-look.Width(name)-3), " · ", string(s.Key.Agent), safetext.Line(human.Path(s.Cwd, m.app.Env.Home)))
	box := look.Box{Title: t.Bold(look.Cut(name, room-look.Width(place)-3)) + t.Dim(" · "+place), Corner: state}
	box.Head = []string{" " + m.figures(s, width-4)}
	if m.inRun() {
		box.Head = append(box.Head, " "+m.runLine(width-4))
	}
	if todo := m.todoLine(s.Session); todo != "" && height >= roomy {
		box.Head = append(box.Head, " "+look.Cut(todo, width-4))
	}
	return box
}

func (m *model) stateText(s *listed) string {
	sign, ink := render.State(m.theme, s.status.State)
	switch state := s.status.State; {
	case state == event.StateLimited && s.LimitResets.After(m.now):
		return ink(sign + " limited until " + s.LimitResets.Local().Format("15:04"))
	case state.Live():
		return ink(sign + " " + string(state) + " " + seconds(m.now.Sub(s.status.Since)))
	case s.UpdatedAt.IsZero():
		return ""
	case state == event.StateCrashed:
		return ink(sign + " crashed " + human.Age(m.now.Sub(s.UpdatedAt)) + " ago")
	case state == event.StateExited:
		return ink("exited " + human.Age(m.now.Sub(s.UpdatedAt)) + " ago")
	}
	return ink("last wrote " + human.Age(m.now.Sub(s.UpdatedAt)) + " ago")
}

func (m *model) figures(s *listed, width int) string {
	t := m.theme
	var gauge, errors string
	if share, percent := m.fill(s.Session); percent != "" {
		gauge = t.Dim("context ") + t.Gauge(t.Pressure(share), share, look.Clamp(width/7, 5, 20)) + " " + percent
	}
	if s.ToolErrors > 0 {
		errors = t.Dim(human.Plural(s.ToolErrors, "error"))
	}
	var compactions string
	if s.Compactions > 0 {
		compactions = t.Dim(human.Plural(s.Compactions, "compaction"))
	}
	var span string
	if m.span() >= time.Hour {
		span = t.Dim("over " + human.Duration(m.span()))
	}
	cost, budgets := m.spend()
	return look.JoinWithin(width, "   ", slices.Concat([]string{gauge, cost}, budgets,
		[]string{t.Accent(sparkline(s.activity, activityBars)), errors, compactions, span, t.Dim(safetext.Line(s.Model))})...)
}

// currentTodo returns the item of its own list that the agent is at, if any is open, and its index.
func currentTodo(todos []event.Todo) (string, int) {
	i := slices.IndexFunc(todos, func(todo event.Todo) bool { return todo.Status == event.TodoActive })
	if i < 0 {
		i = slices.IndexFunc(todos, func(todo event.Todo) bool { return todo.Status != event.TodoDone })
	}
	if i < 0 {
		return "", i
	}
	return todos[i].Text, i
}

func (m *model) todoLine(s event.Session) string {
	current, _ := currentTodo(s.Todos)
	if current == "" {
		return ""
	}
	done := 0
	for _, todo := range s.Todos {
		if todo.Status == event.TodoDone {
			done++
		}
	}
	return m.theme.Dim(fmt.Sprintf("todo %d/%d ", done, len(s.Todos))) + m.theme.Accent("▸ ") + safetext.Line(current)
}

// request shows what a blocked agent asks for, and reports whether that is all of it.
func (m *model) request(area look.Rect) (lines []string, whole bool) {
	t, status := m.theme, m.catalog.status(m.timeline.key)
	if status.State != event.StateBlocked {
		return nil, true
	}
	heading := "asks you"
	if status.Ask.Kind.Approvable() {
		heading = "asks for permission"
	}
	lines = look.Verbatim(cmp.Or(status.Ask.Text, status.Why), area.W-6)
	most := look.Clamp(area.H/5, 1, 8)
	if whole = len(lines) <= most; !whole {
		heading += fmt.Sprintf(" (%d lines)", len(lines))
		lines = append(lines[:most-1], look.Cut(lines[most-1]+"……", area.W-6))
	}
	return append([]string{" " + t.Match(" ▲ "+heading+" ") + " " + t.Bold(safetext.Line(status.Ask.Tool))}, look.Indent("   ", lines)...), whole
}
