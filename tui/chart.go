package tui

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"reins/internal/human"
	"reins/internal/insight"
	"reins/internal/price"
	"reins/internal/safetext"
	"reins/store"
	"reins/store/query"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
)

// chart is the page that shows figures over time, and goes to the bar at its cursor.
type chart struct {
	title string
	// period is one of periods.
	period  store.Period
	periods []store.Period
	fetch   func(context.Context, *look.Theme, store.Period) (plotted, error)
	plotted
	scroll  scroller
	loading slot
}

// plotted is a plot, and what enter does on each of its bars.
type plotted struct {
	render.Plot
	goTo func(bar int)
}

func (m *model) openChart() {
	chain, ok := m.logged()
	if !ok {
		return
	}
	c := &chart{title: m.theme.Bold("Over time") + m.theme.Dim(" · "+m.openTitle()), period: insight.PeriodFor(m.span()),
		periods: []store.Period{insight.PeriodQuarter, store.PeriodHour, store.PeriodDay}}
	c.fetch = func(ctx context.Context, t *look.Theme, period store.Period) (plotted, error) {
		bars, err := m.insight().Chart(ctx, chain, period, time.Local)
		return plotted{runPlot(t, bars), func(i int) {
			if bars[i].First.Seq == 0 {
				m.say("nothing happened then")
			} else {
				m.visitRef(bars[i].First)
			}
		}}, err
	}
	m.push(c)
	c.load(m)
}

func runPlot(t *look.Theme, bars []insight.Bar) render.Plot {
	count := func(n float64) string { return strconv.Itoa(int(n)) }
	series := []render.Series{
		{Name: "context", Weight: 3, Top: 1, Ink: t.Pressure, Format: func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }},
		{Name: "cost", Weight: 2, Ink: render.Always(t.Accent), Format: func(usd float64) string { return price.Cost{USD: usd}.String() }},
		{Name: "errors", Weight: 2, Ink: render.Always(t.Bad), Format: count},
		{Name: "compact", Mark: "◇", Ink: render.Always(t.Warn), Format: count},
		{Name: "limit", Mark: "◆", Ink: render.Always(t.Bad), Format: count},
		{Name: "you", Mark: "▲", Ink: render.Always(t.You), Format: count},
	}
	windowKnown := slices.ContainsFunc(bars, func(b insight.Bar) bool { return b.Fill > 0 })
	if !windowKnown {
		series[0].Top, series[0].Ink, series[0].Format = 0, render.Always(t.Good), func(n float64) string { return human.Count(int64(n)) }
	}
	plot := render.Plot{Series: series}
	for _, b := range bars {
		if !windowKnown {
			b.Fill = float64(b.ContextTokens)
		}
		plot.Add(b.Start, b.Idle > 0, b.Fill, b.Cost.USD, float64(b.ToolErrors), float64(b.Compactions), float64(b.Limits), float64(b.Actions))
	}
	return plot
}

// matchChart counts a search's matches over time. Enter goes to a bar's first match.
func (m *model) matchChart(text string, prepare func(context.Context) (query.Query, store.SearchOptions, error)) *chart {
	c := &chart{title: m.theme.Bold("Matches") + m.theme.Dim(" · "+safetext.Line(text)), period: store.PeriodDay,
		periods: []store.Period{store.PeriodHour, store.PeriodDay}}
	c.fetch = func(ctx context.Context, t *look.Theme, period store.Period) (plotted, error) {
		q, options, err := prepare(ctx)
		if err != nil {
			return plotted{}, err
		}
		times, err := m.app.Store.Index.HitTimes(ctx, q, options)
		plot, firsts := matchPlot(t, times, period)
		return plotted{plot, func(i int) { m.visitMatch(q, options, firsts[i]) }}, err
	}
	c.load(m)
	return c
}

// matchPlot takes times newest first. It also returns the first time in each bar, zero for an empty one.
func matchPlot(t *look.Theme, times []time.Time, period store.Period) (plot render.Plot, firsts []time.Time) {
	const mostEmpty = 6
	plot.Series = []render.Series{{Name: "matches", Weight: 1, Ink: render.Always(t.Accent), Format: func(n float64) string { return strconv.Itoa(int(n)) }}}
	next := func(at time.Time) time.Time { return at.Add(time.Hour) }
	if period == store.PeriodDay {
		next = func(at time.Time) time.Time { return at.AddDate(0, 0, 1) }
	}
	var last time.Time
	for _, at := range slices.Backward(times) {
		if at = at.Local(); period.Key(at) != period.Key(last) {
			empty := 0
			for gap := next(last); !last.IsZero() && period.Key(gap) < period.Key(at) && empty < mostEmpty; gap, empty = next(gap), empty+1 {
				plot.Add(onTheHour(gap), false, 0)
				firsts = append(firsts, time.Time{})
			}
			plot.Add(onTheHour(at), empty == mostEmpty, 0)
			firsts, last = append(firsts, at), at
		}
		plot.Series[0].Values[len(firsts)-1]++
	}
	return plot, firsts
}

func onTheHour(at time.Time) time.Time { return at.Add(-time.Duration(at.Minute()) * time.Minute) }

func (m *model) visitMatch(q query.Query, options store.SearchOptions, at time.Time) {
	if at.IsZero() {
		m.say("no match then")
		return
	}
	q.Since, q.Until, options.Limit, options.Best = at, at.Add(time.Millisecond), 1, false
	load(m, func(ctx context.Context) ([]store.Hit, error) { return m.app.Store.Index.Search(ctx, q, options) }, func(hits []store.Hit) {
		if len(hits) > 0 {
			m.visit(history.PlaceOf(hits[0].Event), history.Hides(hits[0].Event))
		}
	})
}

func (c *chart) load(m *model) {
	theme, period := m.theme, c.period
	c.plotted = plotted{}
	loadInto(m, &c.loading, func(ctx context.Context) (plotted, error) { return c.fetch(ctx, theme, period) }, func(p plotted) {
		p.Period = period
		c.plotted, c.scroll.cursor = p, len(p.Starts)-1
	})
}

func (c *chart) nextPeriod(m *model) {
	c.period = c.periods[(slices.Index(c.periods, c.period)+1)%len(c.periods)]
	c.load(m)
}

func (*chart) scope() scope            { return inChart }
func (c *chart) pageSize() int         { return c.scroll.room }
func (c *chart) move(_ *model, by int) { c.scroll.move(by, len(c.Starts)) }

func (c *chart) open(*model) {
	if len(c.Starts) > 0 {
		c.goTo(c.scroll.cursor)
	}
}

func (c *chart) click(m *model, x, _ int) {
	if x -= 2 + render.AxisWidth; x >= 0 {
		clickItem(m, c, &c.scroll, c.BarAt(m.width-4, x), len(c.Starts))
	}
}

func (c *chart) arrange(_ *model, area look.Rect) {
	c.scroll.fit(len(c.Starts), area.W-4-render.AxisWidth)
}

func (c *chart) view(m *model, area look.Rect) []string {
	box := look.Box{Title: c.title}
	for _, period := range c.periods {
		box.Corner += m.option(string(period), period == c.period)
	}
	switch {
	case c.loading.busy():
		box.Body = m.notice(area.W, "Counting…")
	case len(c.Starts) == 0:
		box.Body = m.notice(area.W, "There is nothing to count.")
	default:
		page := m.pageFor(m.timeline.key, area.W-4)
		box.Foot = []string{" " + c.Describe(page, c.scroll.cursor)}
		box.Body = look.Indent(" ", c.Draw(page, box.Room(area.H), c.scroll.top, c.scroll.end(len(c.Starts)), c.scroll.cursor))
		box.Status = m.theme.Dim(fmt.Sprintf("%d of %d", c.scroll.cursor+1, len(c.Starts)))
	}
	return m.theme.Draw(box, area.W, area.H)
}
