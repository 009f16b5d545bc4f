// Package topbar is the first line: how many agents need the operator, how indexing goes, whether
// the hub is away, how much of each plan is used, and what today has cost.
package topbar

import (
	"context"
	"fmt"
	"time"

	"reins/internal/calendar"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/price"
	"reins/internal/safetext"
	"reins/store"
	"reins/tui/look"
	"reins/tui/ui"
)

// Spending reads what was used.
type Spending interface {
	Usage(context.Context, store.UsageFilter) ([]store.UsageSlice, error)
	Plans(context.Context) ([]event.AgentPlan, error)
}

// Bar is the first line.
type Bar struct {
	env      *ui.Env
	spending Spending
	figures  Figures
	loading  ui.Slot
}

// New returns the bar.
func New(env *ui.Env, spending Spending) *Bar { return &Bar{env: env, spending: spending} }

// Feature returns the bar's handler.
func (b *Bar) Feature() ui.Feature { return ui.Feature{Handle: b.handle} }

func (b *Bar) handle(message ui.Message) {
	if _, due := message.(ui.FiguresDue); !due || b.loading.Busy() {
		return
	}
	now := b.env.Now
	ui.Load(b.env, &b.loading, func(ctx context.Context) (Figures, error) { return Read(ctx, b.spending, b.env.Prices, now) },
		func(figures Figures) { b.figures = figures })
}

// Figures are what the line takes from the archive.
type Figures struct {
	Today price.Cost
	Plans []event.AgentPlan
}

// Read reads the figures.
func Read(ctx context.Context, spending Spending, prices *price.Table, now time.Time) (Figures, error) {
	slices, err := spending.Usage(ctx, store.UsageFilter{Since: calendar.DayStart(now.Local()), Until: calendar.NextDay(now.Local())})
	if err != nil {
		return Figures{}, err
	}
	var usage event.Usage
	for _, slice := range slices {
		usage.AddModel(slice.Model, slice.Spend)
	}
	plans, err := spending.Plans(ctx)
	return Figures{prices.Cost(usage), plans}, err
}

// PlanText gives a plan's fullest limit, such as "codex 5h 86% until 14:00", or nothing if all have
// been reset since. A stale figure says how old it is.
func PlanText(plan event.AgentPlan, now time.Time) string {
	limits := plan.Current(now)
	if len(limits) == 0 {
		return ""
	}
	limit, age, layout := limits[0], "", "15:04"
	if plan.Stale(now) {
		age = "(" + human.Age(now.Sub(plan.At)) + " ago)"
	}
	if left := limit.Resets.Sub(now); left > 6*24*time.Hour {
		layout = "2 Jan"
	} else if left > 20*time.Hour {
		layout = "Mon"
	}
	used := fmt.Sprintf("%d%%", int(limit.UsedPercent))
	return look.Join(" ", string(plan.Agent), look.Cut(safetext.Line(limit.Name), 24), used, age, "until "+limit.Resets.Local().Format(layout))
}

// View draws the line.
func (b *Bar) View(width int) string {
	t, now := b.env.Theme, b.env.Now
	var readOnly, today string
	if b.env.ReadOnly {
		readOnly = t.Badge(" read-only ")
	}
	if b.figures.Today.USD > 0 {
		today = t.Dim("today ") + b.figures.Today.String()
	}
	inked := func(ink look.Ink, text string) string {
		if text == "" {
			return ""
		}
		return ink(text)
	}
	needYou, working, idle := b.env.Catalog.Counts(now).Words()
	counts := look.Join(t.Dim(" · "), inked(t.Warn, needYou), inked(t.Good, working))
	name, right := " "+t.Title("reins")+"  ", look.JoinWithin(width-10, "  ", b.tailState(width), inked(t.Bad, b.env.FleetTrouble()), readOnly, today)
	var plans []string
	for _, plan := range b.figures.Plans {
		if limits := plan.Current(now); len(limits) > 0 && limits[0].UsedPercent >= 100*look.Tight {
			plans = append([]string{t.Pressure(limits[0].UsedPercent / 100)(PlanText(plan, now))}, plans...)
		} else {
			plans = append(plans, inked(t.Dim, PlanText(plan, now)))
		}
	}
	// The plans give way to the agents that are busy, and the idle ones to the plans.
	right = look.Join("  ", look.JoinWithin(width-look.Width(name+counts+right)-5, "  ", plans...), right) + " "
	if all := look.Join(t.Dim(" · "), counts, inked(t.Dim, idle)); look.Width(name+all+right) < width {
		counts = all
	}
	return look.Spread(name+counts, right, width)
}

func (b *Bar) tailState(width int) string {
	switch t, status := b.env.Theme, b.env.Tail; {
	case status.Err != nil:
		return t.Bad(look.Cut("✗ not archiving: "+safetext.Line(status.Err.Error()), width*2/3))
	case status.Total > 0:
		return t.Progress("indexing", float64(status.Done)/float64(status.Total))
	case status.Outdated > 0:
		return t.Warn("catching up: " + human.Plural(status.Outdated, "session"))
	case len(status.Failures) > 0:
		return t.Warn(human.Plural(len(status.Failures), "log") + " unreadable: reins doctor")
	}
	return ""
}
