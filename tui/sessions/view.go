package sessions

import (
	"cmp"
	"fmt"
	"strings"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/tui/look"
	"reins/tui/render"
	"reins/tui/ui"
)

// tableWidth is the least width at which a session takes one line of a table instead of two lines.
const tableWidth = 70

func itemHeight(width int) int {
	if width < tableWidth {
		return 2
	}
	return 1
}

func (p *Pane) box(width int) look.Box {
	t := p.env.Theme
	box := look.Box{Title: t.Bold("Sessions"), Status: t.Dim(p.position())}
	if p.filter != "" {
		box.Corner = t.Warn("filter: " + safetext.Line(p.filter))
	} else if width >= tableWidth {
		// The headings stand in the frame, over the last columns of lines, and so cost no row.
		gap := t.Border(" ── ")
		box.Corner = t.Dim("state") + gap + t.Dim("context") + gap + t.Dim("cost pace")
	}
	if it, ok := p.Selected(); ok && width >= tableWidth {
		box.Foot = p.about(it, width-4)
	}
	return box
}

// Signs explains a row.
func (*Pane) Signs() []ui.Sign {
	return []ui.Sign{
		{Mark: "pass fail", Meaning: "how the tests ended when it last ran them"},
		{Mark: "stale", Meaning: "the tests passed, but it has edited source files since"},
		{Mark: "test?", Meaning: "it ran tests, but the log lacks their result"},
		{Mark: "!1", Meaning: "one finding to look at, which its report names"},
		{Mark: "+1", Meaning: "one subagent or earlier session is folded away under it"},
		{Mark: "71%", Meaning: "how full its context is; with ~, a guess"},
		{Mark: "▂▅▇", Meaning: "its pace over the last half hour"},
	}
}

func (p *Pane) View(area look.Rect) look.Box {
	box := p.box(area.W)
	box.Body = p.Rows(p.env.Theme, area.W-2, func(it item) []string { return p.lines(it, area.W) })
	if p.Empty() && p.filter != "" {
		box.Body = p.env.Notice(area.W, "No session matches. Press "+p.env.KeyFor("clear")+" to see them all.")
	}
	return box
}

func (p *Pane) lines(it item, paneWidth int) []string {
	if it.heading {
		return p.headingLines(it.group, paneWidth)
	}
	t, width := p.env.Theme, paneWidth-4
	sign, ink := render.State(t, it.Status.State)
	name := t.Border(it.branch) + ink(sign) + " " + it.name(t)
	if p.env.Catalog.Marks[it.Key] {
		name = t.Title("[x] ") + name
	}
	if todo, _ := render.CurrentTodo(it.Todos); todo != "" && it.Status.State.Live() {
		name += t.Dim(" ▸ " + safetext.Line(todo))
	}
	var folded string
	if it.hidden > 0 {
		folded = t.Dim(fmt.Sprintf("+%d", it.hidden))
	}
	state := t.Dim(human.Age(p.env.Now.Sub(it.UpdatedAt)) + " ago")
	if it.Urgency > 0 {
		state = ink(string(it.Status.State) + " " + human.Age(p.env.Now.Sub(it.Status.Since)))
	}
	var host, project string
	if it.group == nil && it.branch == "" { // a heading or a parent names it otherwise
		host = render.Host(t, it.Session.Session)
	}
	if dir := it.RepositoryOrCwd(); it.group == nil {
		project = t.Dim(safetext.Line(cmp.Or(dir[strings.LastIndexAny(dir, `/\`)+1:], string(it.Key.Agent))))
	}
	fill, cost := p.contextFill(it), t.Dim(p.env.Prices.Cost(it.TreeUsage(nil)).String())
	activity := t.Accent(render.Sparkline(it.Activity, 5))
	if paneWidth < tableWidth {
		trunk := strings.NewReplacer("├", "│", "└", " ").Replace(it.branch)
		facts := look.JoinWithin(width-look.Width(trunk)-2, t.Dim(" · "), state, host, p.verdictCells(it.Key), fill, cost, project)
		return []string{look.Spread(name, look.Join(" ", folded, activity), width), t.Border(trunk) + "  " + facts}
	}
	if project != "" {
		project = look.Fit(project, 10) + " "
	}
	columns := project + look.Fit(state, 11) + look.Right(fill, 5) + look.Right(cost, 8) + " " + look.Fit(activity, 5)
	return []string{look.Spread(name, look.Join(" ", folded, host, p.verdictCells(it.Key), columns), width)}
}

// name says how a session in a tree is related, unless it is a subagent.
func (it item) name(t *look.Theme) string {
	title := render.Title(it.Session.Session)
	switch {
	case it.Successor != nil:
		return t.Dim("before " + string(it.Successor.Relation) + ": " + title)
	case it.Relation == event.RelationFork:
		return t.Dim("fork: ") + title
	case it.Status.State.Live() && it.branch == "":
		return t.Bold(title)
	}
	return title
}

// about gives two lines on the selected session that the table has no room for.
func (p *Pane) about(it item, width int) []string {
	t := p.env.Theme
	where := look.JoinWithin(width, " · ", string(it.Key.Agent), p.env.Folder(it.Host, it.Cwd),
		safetext.Line(human.ShortID(it.Key.ID)), human.Plural(it.Events, "event"), safetext.Line(it.Model))
	doing := render.TodoLine(t, it.Todos)
	if it.Status.State == event.StateBlocked {
		doing = t.Warn("asks: ") + safetext.Line(it.Status.Ask.Text)
	}
	return []string{" " + cmp.Or(doing, render.Title(it.Session.Session)), " " + t.Dim(where)}
}

func (p *Pane) contextFill(it item) string {
	share, text := render.ContextFill(p.env.Prices, it.Session.Session)
	if share < look.Tight {
		return p.env.Theme.Dim(text)
	}
	return p.env.Theme.Pressure(share)(text)
}
