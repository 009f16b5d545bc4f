// Package chart is the page that shows figures over time: those of the open session, or the matches
// of a search. Enter goes to the bar at its cursor.
package chart

import (
	"context"
	"time"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
	"reins/store/query"
	"reins/tui/look"
	"reins/tui/render"
	"reins/tui/ui"
)

// Reader sums up a chain by period.
type Reader interface {
	Chart(context.Context, []event.Session, store.Period, *time.Location) ([]insight.Bar, error)
}

// Index finds a search's matches.
type Index interface {
	HitTimes(context.Context, query.Query, store.SearchOptions) ([]time.Time, error)
	Search(context.Context, query.Query, store.SearchOptions) ([]store.Hit, error)
}

// Timeline knows how long the open chain has gone on.
type Timeline interface{ Span() time.Duration }

// page lists the starts of the bars, from left to right.
type page struct {
	ui.List[time.Time]
	env   *ui.Env
	title string
	// period is one of periods.
	period  store.Period
	periods []store.Period
	fetch   func(context.Context, *look.Theme, store.Period) (plotted, error)
	plot    plotted
	loading ui.Slot
}

// plotted is a plot, and what enter does on each of its bars.
type plotted struct {
	render.Plot
	goTo func(bar int)
}

// New returns the page and its keys.
func New(env *ui.Env, reader Reader, index Index, timeline Timeline) ui.Feature {
	handle := func(message ui.Message) {
		if m, ok := message.(ui.ChartMatches); ok {
			openMatches(env, index, m)
		}
	}
	return ui.Feature{Handle: handle, Keys: append(ui.Group(ui.GroupViews,
		ui.BindIn(ui.Pane, "chart", "o", "the run over time", func() { openSession(env, reader, timeline.Span()) }).Hint(8, "chart"),
	), ui.Group(ui.GroupInView,
		ui.Bind("previous_bar", "h left", "chart: the bar before", func(p *page) { p.Move(-1) }).Hint(2, "earlier"),
		ui.Bind("next_bar", "l right", "chart: the bar after", func(p *page) { p.Move(1) }).Hint(2, "later"),
		ui.Bind("switch", "tab", "chart: by quarter of an hour, hour or day", (*page).nextPeriod).Hint(3, "period"),
	)...)}
}

func (*page) Kind() ui.Kind { return ui.Page }
func (p *page) Closed()     { p.loading.Cancel() }

func (p *page) load() {
	theme, period := p.env.Theme, p.period
	p.Items = nil
	ui.Load(p.env, &p.loading, func(ctx context.Context) (plotted, error) { return p.fetch(ctx, theme, period) }, func(plot plotted) {
		plot.Period = period
		p.plot, p.Items, p.Cursor = plot, plot.Starts, len(plot.Starts)-1
	})
}

func (p *page) nextPeriod() {
	p.period = ui.Next(p.periods, p.period)
	p.load()
}

func (p *page) Open() {
	if !p.Empty() {
		p.plot.goTo(p.Cursor)
	}
}

// Click gives the list a bar where it expects a line, since this list runs sideways.
func (p *page) Click(x, _ int) (wasSelected bool) {
	x -= 2 + render.AxisWidth
	return x >= 0 && !p.Empty() && p.List.Click(0, p.plot.BarAt(p.env.Area(p).W-4, x))
}

func (p *page) Arrange(area look.Rect) { p.Fit(0, area.W-4-render.AxisWidth, 1) }

func (p *page) View(area look.Rect) look.Box {
	box := look.Box{Title: p.title, Status: p.env.Theme.Dim(p.Position())}
	for _, period := range p.periods {
		box.Corner += p.env.Option(string(period), period == p.period)
	}
	switch {
	case p.loading.Busy():
		box.Body = p.env.Notice(area.W, "Counting…")
	case p.Empty():
		box.Body = p.env.Notice(area.W, "There is nothing to count.")
	default:
		page := p.env.Page(p.env.Open.Key(), area.W-4)
		box.Foot = []string{" " + p.plot.Describe(page, p.Cursor)}
		box.Body = look.Indent(" ", p.plot.Draw(page, box.Room(area.H), p.Top, p.End(), p.Cursor))
	}
	return box
}
