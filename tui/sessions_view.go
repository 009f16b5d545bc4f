package tui

import (
	"cmp"
	"fmt"
	"strings"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/insight"
	"reins/internal/safetext"
	"reins/tui/look"
	"reins/tui/render"
)

// tableWidth is the least width at which a session takes one line of a table instead of two lines.
const tableWidth = 70

func itemHeight(width int) int {
	if width < tableWidth {
		return 2
	}
	return 1
}

func (l *sessionList) box(m *model, width int) look.Box {
	box := look.Box{Title: m.theme.Bold("Sessions"), Focused: l.focused && m.layout().timeline.W > 0}
	if l.filter != "" {
		box.Corner = m.theme.Warn("filter: " + safetext.Line(l.filter))
	}
	if len(l.items) > 0 {
		box.Status = m.theme.Dim(fmt.Sprintf("%d of %d", l.scroll.cursor+1, len(l.items)))
	}
	if width >= tableWidth && len(l.items) > 0 {
		box.Foot = l.items[min(l.scroll.cursor, len(l.items)-1)].about(m, width-4)
	}
	return box
}

func (l *sessionList) view(m *model, area look.Rect) []string {
	box := l.box(m, area.W)
	for i := l.scroll.top; i < l.scroll.end(len(l.items)); i++ {
		for _, line := range l.items[i].lines(m, area.W) {
			box.Body = append(box.Body, m.theme.Row(line, area.W-2, i == l.scroll.cursor))
		}
	}
	if len(l.items) == 0 && l.filter != "" {
		box.Body = m.notice(area.W, "No session matches. Esc shows them all.")
	}
	return m.theme.Draw(box, area.W, area.H)
}

func (item listItem) lines(m *model, paneWidth int) []string {
	t, width := m.theme, paneWidth-4
	sign, ink := render.State(t, item.status.State)
	name := t.Border(item.branch) + ink(sign) + " " + item.name(t)
	if todo, _ := currentTodo(item.Todos); todo != "" && item.status.State.Live() {
		name += t.Dim(" ▸ " + safetext.Line(todo))
	}
	var folded string
	if item.hidden > 0 {
		folded = t.Dim(fmt.Sprintf("+%d", item.hidden))
	}
	state := t.Dim(human.Age(m.now.Sub(item.UpdatedAt)) + " ago")
	if item.urgency > 0 {
		state = ink(string(item.status.State) + " " + human.Age(m.now.Sub(item.status.Since)))
	}
	fill, cost := m.fillText(item.Session), t.Dim(m.app.Prices.Cost(item.treeUsage(nil)).String())
	project := t.Dim(safetext.Line(cmp.Or(item.Cwd[strings.LastIndexAny(item.Cwd, `/\`)+1:], string(item.Key.Agent))))
	if paneWidth < tableWidth {
		trunk := strings.NewReplacer("├", "│", "└", " ").Replace(item.branch)
		facts := look.JoinWithin(width-look.Width(trunk)-2, t.Dim(" · "), state, fill, cost, project)
		return []string{look.Spread(name, look.Join(" ", folded, t.Accent(sparkline(item.activity, 5))), width), t.Border(trunk) + "  " + facts}
	}
	columns := look.Fit(project, 10) + " " + look.Fit(state, 11) + look.Right(fill, 5) + look.Right(cost, 8) + " " + look.Fit(t.Accent(sparkline(item.activity, 5)), 5)
	return []string{look.Spread(name, look.Join(" ", folded, columns), width)}
}

// treeUsage adds the usage of a session and of all beneath it to sum.
func (s *listed) treeUsage(sum event.Usage) event.Usage {
	sum.Add(s.Usage)
	for _, child := range s.children {
		sum = child.treeUsage(sum)
	}
	return sum
}

// name says how a session in a tree is related, unless it is a subagent.
func (item listItem) name(t *look.Theme) string {
	switch {
	case item.successor != nil:
		return t.Dim("before " + string(item.successor.Relation) + ": " + title(item.Session))
	case item.Relation == event.RelationFork:
		return t.Dim("fork: ") + title(item.Session)
	case item.status.State.Live() && item.branch == "":
		return t.Bold(title(item.Session))
	}
	return title(item.Session)
}

// about gives two lines on the selected session that the table has no room for.
func (item listItem) about(m *model, width int) []string {
	t := m.theme
	where := look.JoinWithin(width, " · ", string(item.Key.Agent), safetext.Line(human.Path(item.Cwd, m.app.Env.Home)),
		safetext.Line(human.ShortID(item.Key.ID)), human.Plural(item.Events, "event"), safetext.Line(item.Model))
	doing := m.todoLine(item.Session)
	if item.status.State == event.StateBlocked {
		doing = t.Warn("asks: ") + safetext.Line(item.status.Ask.Text)
	}
	return []string{" " + cmp.Or(doing, title(item.Session)), " " + t.Dim(where)}
}

func title(s event.Session) string {
	return safetext.Line(cmp.Or(insight.Title(s), human.ShortID(s.Key.ID)))
}

// fill returns how full a session's context is, from 0 to 1, and that as text.
func (m *model) fill(s event.Session) (float64, string) {
	window := m.app.Prices.Window(s.Facts)
	if window.Tokens == 0 || s.ContextTokens == 0 {
		return 0, ""
	}
	return float64(s.ContextTokens) / float64(window.Tokens), window.Percent(s.ContextTokens)
}

func (m *model) fillText(s event.Session) string {
	share, text := m.fill(s)
	if share < look.Tight {
		return m.theme.Dim(text)
	}
	return m.theme.Pressure(share)(text)
}

// sparkline draws counts in so many bars, each the sum of its share of them.
func sparkline(counts []int, bars int) string {
	if len(counts) == 0 {
		return ""
	}
	sums := make([]int, bars)
	for i, count := range counts {
		sums[i*bars/len(counts)] += count
	}
	return insight.Sparkline(sums)
}
