package insight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"reins/internal/calendar"
	"reins/internal/event"
	"reins/internal/price"
	"reins/store"
)

// Bar is one period of a history.
type Bar struct {
	Start time.Time
	// First is the bar's first event, where Enter goes. A bar in which only a subagent or the operator
	// did something has the first event of the bar before; one in which nothing happened has Seq zero.
	First Ref
	// Idle counts the empty bars that were left out before this one.
	Idle                                    int
	Events, ToolErrors, Compactions, Limits int
	// Actions counts the journal's actions, without notices.
	Actions int
	// ContextTokens is the most that the context held, and Fill is that as a share of the window, from
	// 0 to 1. Fill is zero where the window is not known.
	ContextTokens int64
	Fill          float64
	// Cost includes subagents.
	Cost price.Cost

	usage event.Usage
}

// PeriodQuarter is a quarter of an hour, the finest period of a chart.
const PeriodQuarter store.Period = "15m"

// PeriodFor returns the period that gives a history of this length some dozens of bars.
func PeriodFor(span time.Duration) store.Period {
	switch {
	case span <= 16*time.Hour:
		return PeriodQuarter
	case span <= 72*time.Hour:
		return store.PeriodHour
	}
	return store.PeriodDay
}

// mostIdleBars is the longest pause that a chart shows in full. One wrong time in a log would
// otherwise make it decades wide.
const mostIdleBars = 48

// Chart returns a history by period in a time zone, oldest first, with empty bars for its pauses.
func (r *Reader) Chart(ctx context.Context, history []event.Session, period store.Period, zone *time.Location) ([]Bar, error) {
	parts, err := r.stretches(ctx, history, Since{})
	c := &chartBuilder{Reader: r, period: period, zone: zone, bars: map[int64]*Bar{}}
	for i := 0; err == nil && i < len(parts); i++ {
		err = c.addCost(ctx, parts[i].Session)
		if err == nil && !parts[i].delegated {
			err = c.addSession(ctx, parts[i].Session)
		}
	}
	if err != nil {
		return nil, err
	}
	return c.finish(), nil
}

type chartBuilder struct {
	*Reader
	period store.Period
	zone   *time.Location
	bars   map[int64]*Bar
}

// startOf works on the clock, not the calendar, for hours: one of them occurs twice when summer time ends.
func (c *chartBuilder) startOf(t time.Time) time.Time {
	t = t.In(c.zone)
	switch c.period {
	case PeriodQuarter:
		return t.Truncate(15 * time.Minute)
	case store.PeriodHour:
		return t.Truncate(time.Minute).Add(-time.Duration(t.Minute()) * time.Minute)
	case store.PeriodMonth:
		return calendar.MonthStart(t)
	}
	return calendar.DayStart(t)
}

// next returns the start of the following bar. Half a period more is inside it, whatever the clocks did.
func (c *chartBuilder) next(start time.Time) time.Time {
	length := map[store.Period]time.Duration{PeriodQuarter: 15 * time.Minute, store.PeriodHour: time.Hour, store.PeriodMonth: 30 * 24 * time.Hour}[c.period]
	return c.startOf(start.Add(cmp.Or(length, 24*time.Hour) * 3 / 2))
}

func (c *chartBuilder) barAt(t time.Time) *Bar {
	start := c.startOf(t)
	if c.bars[start.Unix()] == nil {
		c.bars[start.Unix()] = &Bar{Start: start}
	}
	return c.bars[start.Unix()]
}

func (c *chartBuilder) addCost(ctx context.Context, session event.Session) error {
	spent, err := c.archive.Spending.Usage(ctx, store.UsageFilter{Session: session.Key})
	for _, slice := range spent {
		c.barAt(slice.Start).usage.AddModel(slice.Model, slice.Spend)
	}
	return err
}

func (c *chartBuilder) addSession(ctx context.Context, session event.Session) error {
	quarters, err := c.archive.Events.Quarters(ctx, session.Key)
	if err != nil {
		return err
	}
	// The window is at least the most that it ever held.
	facts := session.Facts
	for _, q := range quarters {
		facts.ContextTokens = max(facts.ContextTokens, q.ContextTokens)
	}
	window := c.prices.Window(facts).Tokens
	for _, q := range quarters {
		bar := c.barAt(q.Start)
		if bar.First.Seq == 0 {
			bar.First = Ref{session.Key.ID, q.FirstSeq, q.Start}
		}
		bar.Events, bar.ToolErrors = bar.Events+q.Events, bar.ToolErrors+q.ToolErrors
		bar.Compactions, bar.Limits = bar.Compactions+q.Compactions, bar.Limits+q.Limits
		bar.ContextTokens = max(bar.ContextTokens, q.ContextTokens)
		if window > 0 {
			bar.Fill = max(bar.Fill, min(float64(q.ContextTokens)/float64(window), 1))
		}
	}
	entries, err := c.archive.Journal.List(ctx, store.EntryFilter{Session: session.Key})
	for _, entry := range entries {
		if entry.Verb != event.VerbNotice {
			c.barAt(entry.CreatedAt).Actions++
		}
	}
	return err
}

func (c *chartBuilder) finish() []Bar {
	var bars []Bar
	for _, start := range slices.Sorted(maps.Keys(c.bars)) {
		bar := *c.bars[start]
		bar.Cost = c.prices.Cost(bar.usage)
		if len(bars) > 0 {
			before := bars[len(bars)-1]
			bar.First = cmp.Or(bar.First, before.First)
			for at := c.next(before.Start); at.Before(bar.Start); at = c.next(at) {
				bar.Idle++
				if bar.Idle <= mostIdleBars {
					bars = append(bars, Bar{Start: at})
				}
			}
			bar.Idle = max(bar.Idle-mostIdleBars, 0)
		}
		bars = append(bars, bar)
	}
	return bars
}

// Sparkline draws counts, such as those of store.Events.Activity, one cell each. Only zero is the lowest
// mark, and the highest stays clear of the line above.
func Sparkline(counts []int) string {
	marks := []rune("▁▂▃▄▅▆")
	most := slices.Max(append([]int{1}, counts...))
	var line strings.Builder
	for _, count := range counts {
		line.WriteRune(marks[(max(count, 0)*(len(marks)-1)+most-1)/most])
	}
	return line.String()
}
