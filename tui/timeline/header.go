package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"reins/actions/guard"
	"reins/actions/loop"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/tui/catalog"
	"reins/tui/look"
	"reins/tui/render"
)

// header answers: does it need me, what is it doing, how full is it, what has it cost?
func (p *Pane) header(width, height int) look.Box {
	const roomy = 16
	t, s := p.env.Theme, p.env.Session()
	state := p.stateText(s)
	name := render.Title(s.Session)
	if !s.TopLevel() {
		name = "↳ " + name
	} else if s.Relation == event.RelationFork {
		name = "fork: " + name
	}
	room := width - look.Width(state) - 8
	place := look.JoinWithin(max(room/2, room-look.Width(name)-3), " · ", string(s.Host), string(s.Key.Agent), p.env.Path(s.Cwd))
	box := look.Box{Title: t.Bold(look.Cut(name, room-look.Width(place)-3)) + t.Dim(" · "+place), Corner: state}
	box.Head = []string{" " + p.figures(s, width-4)}
	if s.Status.UnknownScreen {
		box.Head = append(box.Head, " "+t.Warn(look.Cut("! its screen matches no rule, so reins will not type there", width-4)))
	}
	if p.summary.run != nil {
		box.Head = append(box.Head, " "+p.RunLine(width-4))
	}
	if todo := render.TodoLine(t, s.Todos); todo != "" && height >= roomy {
		box.Head = append(box.Head, " "+look.Cut(todo, width-4))
	}
	return box
}

func (p *Pane) stateText(s *catalog.Session) string {
	now := p.env.Now
	sign, ink := render.State(p.env.Theme, s.Status.State)
	switch state := s.Status.State; {
	case state == event.StateLimited && s.LimitResets.After(now):
		return ink(sign + " limited until " + s.LimitResets.Local().Format("15:04"))
	case state.Live():
		return ink(sign + " " + string(state) + " " + seconds(now.Sub(s.Status.Since)))
	case s.Status.Silent && !s.Status.LastHeard.IsZero():
		return p.env.Theme.Warn("unknown: host last heard " + human.Age(now.Sub(s.Status.LastHeard)) + " ago")
	case s.UpdatedAt.IsZero():
		return ""
	case state == event.StateCrashed:
		return ink(sign + " crashed " + human.Age(now.Sub(s.UpdatedAt)) + " ago")
	case state == event.StateExited:
		return ink("exited " + human.Age(now.Sub(s.UpdatedAt)) + " ago")
	}
	return ink("last wrote " + human.Age(now.Sub(s.UpdatedAt)) + " ago")
}

func (p *Pane) figures(s *catalog.Session, width int) string {
	t := p.env.Theme
	var gauge, errors, compactions, span string
	if share, percent := render.ContextFill(p.env.Prices, s.Session); percent != "" {
		gauge = t.Dim("context ") + t.Gauge(t.Pressure(share), share, look.Clamp(width/7, 5, 20)) + " " + percent
	}
	if s.ToolErrors > 0 {
		errors = t.Dim(human.Plural(s.ToolErrors, "error"))
	}
	if s.Compactions > 0 {
		compactions = t.Dim(human.Plural(s.Compactions, "compaction"))
	}
	if p.Span() >= time.Hour {
		span = t.Dim("over " + human.Duration(p.Span()))
	}
	cost, budgets := p.Spend()
	return look.JoinWithin(width, "   ", slices.Concat([]string{gauge, cost}, budgets,
		[]string{t.Accent(render.Sparkline(s.Activity, catalog.ActivityBars)), errors, compactions, span, t.Dim(safetext.Line(s.Model))})...)
}

// Spend gives the cost of the chain and its subagents, against its budget if it has one, and the
// other budgets that are set.
func (p *Pane) Spend() (cost string, others []string) {
	var usage event.Usage
	usage.Add(p.summary.Others)
	usage.Add(p.env.Session().Usage())
	if total := p.env.Prices.Cost(usage); total.USD > 0 || !total.Known() {
		cost = total.String()
	}
	if run := p.summary.run; run != nil && run.Spec.Budget > 0 {
		cost = fmt.Sprintf("%s of $%g", p.summary.runCost, run.Spec.Budget)
	}
	for _, meter := range p.summary.meters {
		text := meter.String()
		if meter.Over() {
			text = p.env.Theme.Bad(text + " !")
		} else if meter.Warning() {
			text = p.env.Theme.Warn(text)
		}
		if meter.Key == guard.KeyBudget {
			cost = text
		} else {
			others = append(others, text)
		}
	}
	return cost, others
}

// RunLine says how the open run stands: its state, iteration, features and checks.
func (p *Pane) RunLine(width int) string {
	const mostChecks = 12
	t, s := p.env.Theme, p.summary
	state, ink := string(s.runState), t.Warn
	switch s.runState {
	case loop.Running, loop.Done:
		ink = t.Good
	case loop.OutOfBudget, loop.OutOfIterations:
		state = "out of " + state
	}
	iteration := fmt.Sprintf("%s %d", t.Dim("iteration"), s.run.Iteration())
	if s.run.Spec.MaxIterations > 0 {
		iteration += fmt.Sprintf("/%d", s.run.Spec.MaxIterations)
	}
	var features, checks, flagged, pinned string
	if count := s.run.Features; count.Total > 0 {
		features = fmt.Sprintf("%s %d/%d", t.Dim("features"), count.Passing, count.Total)
	}
	all := s.run.Checks()
	for _, check := range all[max(len(all)-mostChecks, 0):] {
		checks += render.PassMark(t, check.Passed())
	}
	if checks != "" {
		checks = t.Dim("checks ") + checks
	}
	if n := len(s.run.Flags()); n > 0 {
		flagged = t.Warn(fmt.Sprintf("%d flagged", n))
	}
	if n := len(s.run.Pins); n > 0 {
		pinned = t.Dim(fmt.Sprintf("%d pinned", n))
	}
	return look.JoinWithin(width, "   ", t.Dim("run ")+ink(state), iteration, features, flagged, checks, pinned)
}

// ShowsWholeRequest reports whether all that a blocked agent asks for is on the screen.
func (p *Pane) ShowsWholeRequest() bool {
	area := p.env.Area(p)
	_, whole := p.request(area)
	return area.W > 0 && whole
}

// request draws what a blocked agent asks for, and reports whether that is all of it.
func (p *Pane) request(area look.Rect) (lines []string, whole bool) {
	t, status := p.env.Theme, p.env.Session().Status
	if status.State != event.StateBlocked {
		return nil, true
	}
	heading := cmp.Or(map[agent.AskKind]string{agent.AskPermission: "asks for permission", agent.AskPlan: "asks to carry out a plan",
		agent.AskTrust: "asks for trust"}[status.Ask.Kind], "asks you")
	lines = look.Verbatim(cmp.Or(status.Ask.Text, status.Why), area.W-6)
	most := look.Clamp(area.H/5, 1, 8)
	whole = len(lines) <= most
	if !whole {
		heading += fmt.Sprintf(" (%d lines)", len(lines))
		if status.Ask.Kind == agent.AskDialog { // the text is a whole screen, with the dialog at its foot
			lines = lines[len(lines)-most:]
		} else {
			lines = append(lines[:most-1], look.Cut(lines[most-1]+"…", area.W-6))
		}
	}
	return append([]string{" " + t.Match(" ▲ "+heading+" ") + " " + t.Bold(safetext.Line(status.Ask.Tool))}, look.Indent("   ", lines)...), whole
}
