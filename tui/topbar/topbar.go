// Package topbar is the first line: how many agents need the operator, how indexing goes, and what
// today has cost.
package topbar

import (
	"context"
	"fmt"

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
}

// Bar is the first line.
type Bar struct {
	env      *ui.Env
	spending Spending
	today    price.Cost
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
	now := b.env.Now.Local()
	filter := store.UsageFilter{Since: calendar.DayStart(now), Until: calendar.NextDay(now)}
	ui.Load(b.env, &b.loading, func(ctx context.Context) (price.Cost, error) {
		slices, err := b.spending.Usage(ctx, filter)
		var usage event.Usage
		for _, slice := range slices {
			usage.AddModel(slice.Model, slice.Spend)
		}
		return b.env.Prices.Cost(usage), err
	}, func(cost price.Cost) { b.today = cost })
}

// View draws the line.
func (b *Bar) View(width int) string {
	t := b.env.Theme
	var readOnly, today string
	if b.env.ReadOnly {
		readOnly = t.Badge(" read-only ")
	}
	if b.today.USD > 0 {
		today = t.Dim("today ") + b.today.String()
	}
	return look.Spread(" "+t.Title("reins")+"  "+b.counts(), look.JoinWithin(width-10, "  ", b.tailState(width), readOnly, today)+" ", width)
}

func (b *Bar) counts() string {
	var needy, working, idle int
	for _, s := range b.env.Catalog.Active {
		switch {
		case s.NeedsOperator(b.env.Now):
			needy++
		case s.Status.State == event.StateWorking:
			working++
		case s.Status.State == event.StateIdle:
			idle++
		}
	}
	counted := func(ink look.Ink, n int, what string) string {
		if n == 0 {
			return ""
		}
		return ink(fmt.Sprintf("%d %s", n, what))
	}
	t, needs := b.env.Theme, "needs you"
	if needy > 1 {
		needs = "need you"
	}
	return look.Join(t.Dim(" · "), counted(t.Warn, needy, needs), counted(t.Good, working, "working"), counted(t.Dim, idle, "idle"))
}

func (b *Bar) tailState(width int) string {
	switch t, status := b.env.Theme, b.env.Tail; {
	case status.Err != nil:
		return t.Bad(look.Cut("✗ not archiving: "+safetext.Line(status.Err.Error()), width*2/3))
	case status.Total > 0:
		return t.Progress("indexing", float64(status.Done)/float64(status.Total))
	case len(status.Failures) > 0:
		return t.Warn(human.Plural(len(status.Failures), "log") + " unreadable: reins doctor")
	}
	return ""
}
