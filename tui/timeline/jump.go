package timeline

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"reins/internal/calendar"
	"reins/store/query"
	"reins/tui/history"
	"reins/tui/ui"
)

// seek jumps to the next row that a filter passes. At the live end, the next is the latest.
func (p *Pane) seek(filter history.Filter, back bool) {
	if p.seeking.Postpone(func() { p.seek(filter, back) }) {
		return
	}
	from, way := p.place(), "later"
	if p.following {
		from, back = history.End(p.key), true
	}
	if back {
		way = "earlier"
	}
	if p.filter.Name != filter.Name && !p.filter.Everything {
		p.filter = history.Filter{}
	}
	if filter.Errors {
		p.unfold()
	}
	p.seekFrom(from, filter, back, func() {
		p.env.Say("no " + way + " " + filter.Name)
		p.load()
	})
}

func (p *Pane) seekFrom(from history.Place, filter history.Filter, back bool, none func()) {
	window, reader := p.window, p.sources.History
	ui.Load(p.env, &p.seeking, func(ctx context.Context) (history.Place, error) {
		return reader.Seek(ctx, window, from, filter, back)
	}, func(place history.Place) {
		if place.Session.IsZero() {
			none()
		} else {
			p.goTo(place)
		}
	})
}

func (p *Pane) goToContextStart() {
	seq := 1
	if compactions := p.summary.Windows[p.key].Compactions; len(compactions) > 0 {
		seq = compactions[len(compactions)-1].Replaced.To
	}
	p.goTo(history.At(p.key, seq))
}

func (p *Pane) askTime() {
	p.env.AskLine("Go to", "14:30, 2h, yesterday, 2026-03-14, 2026-03-14T09:00, or an event: #412", "", p.GoTo)
}

func eventNumber(text string) (seq int, ok bool) {
	seq, err := strconv.Atoi(strings.TrimPrefix(text, "#"))
	return seq, err == nil
}

// IsPlace reports whether a text is a time or an event's number.
func (p *Pane) IsPlace(text string) bool {
	_, isNumber := eventNumber(text)
	_, err := p.parseTime(text)
	return isNumber || err == nil
}

// GoTo selects the event that has this number, or the one at this time.
func (p *Pane) GoTo(text string) {
	text = strings.TrimSpace(text)
	if seq, ok := eventNumber(text); ok {
		p.goTo(history.At(p.place().Session, seq))
		return
	}
	at, err := p.parseTime(text)
	chain, reader := p.window.Chain, p.sources.History
	if err != nil {
		p.env.Fail(err)
	} else if len(chain) > 0 {
		ui.Load(p.env, &p.seeking, func(ctx context.Context) (history.Place, error) { return reader.SeekTime(ctx, chain, at) }, p.goTo)
	}
}

// parseTime takes a time of day to be on the day of the selected row.
func (p *Pane) parseTime(text string) (time.Time, error) {
	if clock, err := time.Parse("15:04", text); err == nil {
		day := p.env.Now
		if row, ok := p.Row(); ok {
			day = row.Time().Local()
		}
		return calendar.In(time.Local, calendar.Date(day).Add(clock.Sub(calendar.Date(clock)))), nil
	}
	at, _, err := query.ParseTime(text, p.env.Now)
	if err != nil {
		err = fmt.Errorf("%q is not a time: try 14:30, 2h or 2026-03-14", text)
	}
	return at, err
}
