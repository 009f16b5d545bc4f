package chart

import (
	"context"
	"slices"
	"time"

	"reins/internal/calendar"
	"reins/internal/safetext"
	"reins/store"
	"reins/store/query"
	"reins/tui/look"
	"reins/tui/render"
	"reins/tui/ui"
)

// openMatches charts a search's matches. Enter goes to a bar's first match.
func openMatches(env *ui.Env, index Index, search ui.ChartMatches) {
	p := &page{env: env, title: env.Theme.Bold("Matches") + env.Theme.Dim(" · "+safetext.Line(search.Text)), period: store.PeriodDay,
		periods: []store.Period{store.PeriodHour, store.PeriodDay}}
	p.fetch = func(ctx context.Context, t *look.Theme, period store.Period) (plotted, error) {
		q, options, err := search.Query(ctx)
		if err != nil {
			return plotted{}, err
		}
		times, err := index.HitTimes(ctx, q, options)
		plot, firsts := matchPlot(t, times, period)
		return plotted{plot, func(i int) { visitMatch(env, index, q, options, firsts[i]) }}, err
	}
	env.Show(p)
	p.load()
}

func visitMatch(env *ui.Env, index Index, q query.Query, options store.SearchOptions, at time.Time) {
	if at.IsZero() {
		env.Say("no match then")
		return
	}
	q.Since, q.Until, options.Limit, options.Best = at, at.Add(time.Millisecond), 1, false
	ui.Load(env, nil, func(ctx context.Context) ([]store.Hit, error) { return index.Search(ctx, q, options) }, func(hits []store.Hit) {
		if len(hits) > 0 {
			env.Send(ui.VisitHit(hits[0], q))
		}
	})
}

// matchPlot takes times newest first. It also returns the first time in each bar, zero for an empty one.
func matchPlot(t *look.Theme, times []time.Time, period store.Period) (plot render.Plot, firsts []time.Time) {
	const mostEmpty = 6
	plot.Series = []render.Series{{Name: "matches", Weight: 1, Ink: render.Always(t.Accent), Format: count}}
	next := func(at time.Time) time.Time { return at.Add(time.Hour) }
	if period == store.PeriodDay {
		next = calendar.NextDay
	}
	var last time.Time
	for _, at := range slices.Backward(times) {
		at = at.Local()
		if period.Key(at) != period.Key(last) {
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
