package chart

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"reins/internal/human"
	"reins/internal/insight"
	"reins/internal/price"
	"reins/store"
	"reins/tui/look"
	"reins/tui/render"
	"reins/tui/ui"
)

// openSession charts the open chain, which has gone on for span.
func openSession(env *ui.Env, reader Reader, span time.Duration) {
	if !env.RequireLog() {
		return
	}
	chain := env.Open.Chain()
	p := &page{env: env, title: env.Heading("Over time"), period: insight.PeriodFor(span),
		periods: []store.Period{insight.PeriodQuarter, store.PeriodHour, store.PeriodDay}}
	p.fetch = func(ctx context.Context, t *look.Theme, period store.Period) (plotted, error) {
		bars, err := reader.Chart(ctx, chain, period, time.Local)
		return plotted{sessionPlot(t, bars), func(i int) {
			if bars[i].First.Seq == 0 {
				env.Say("nothing happened then")
			} else {
				env.VisitRef(bars[i].First)
			}
		}}, err
	}
	env.Show(p)
	p.load()
}

func count(n float64) string { return strconv.Itoa(int(n)) }

func sessionPlot(t *look.Theme, bars []insight.Bar) render.Plot {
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
