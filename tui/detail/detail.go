// Package detail shows the selected event, in full on a page or in part beside the timeline, and
// has the keys that act on it.
package detail

import (
	"context"
	"fmt"
	"slices"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/store"
	"reins/store/query"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
	"reins/tui/ui"
)

// Timeline is where events are selected.
type Timeline interface {
	selector
	Rows() []history.Row
	Previewed() (history.Row, bool)
	Following() bool
	Move(by int)
	Visibility(history.Row) store.Visibility
	Pending(history.Row) string
	Highlighted() query.Query
}

// Reader reads what a row stands for.
type Reader interface {
	Read(context.Context, history.Row) (history.Content, error)
	Records(context.Context, store.Event) ([][]byte, error)
	Summary(ctx context.Context, compaction store.Event) (string, error)
	ReadCompaction(context.Context, store.Event) (history.Compaction, error)
}

// selector is a screen on which a row is selected: the timeline, or the page of one event.
type selector interface{ Row() (history.Row, bool) }

type viewer struct {
	env      *ui.Env
	timeline Timeline
	reader   Reader
}

// page is one row in full. With raw, it is shown as it was logged.
type page struct {
	ui.Pager
	row history.Row
	raw bool
}

func (*page) Kind() ui.Kind              { return ui.Page | ui.Steerable }
func (p *page) Row() (history.Row, bool) { return p.row, true }

func isPage(s selector) bool {
	_, ok := s.(*page)
	return ok
}

func isRaw(s selector) bool { return isPage(s) && s.(*page).raw }

// open shows a screen's selected row, in place of that screen if it is a page.
func (v viewer) open(from selector, raw bool) {
	row, ok := from.Row()
	if !ok {
		return
	}
	if old, ok := from.(*page); ok {
		v.env.Close(old)
	}
	p := &page{ui.Pager{Env: v.env, Session: row.Session, Find: v.timeline.Highlighted(), Build: v.builder(row, raw)}, row, raw}
	p.Title, p.Corner = v.title(row, raw)
	if !raw && row.Is(event.KindToolCall) && row.Event.Outcome != nil { // the summaries can be shown while the rest loads
		start := history.Content{Body: event.Body{Text: row.Event.Summary, Subject: row.Event.Summary}, Result: row.Event.Outcome.Summary}
		p.Lines = v.env.Page(row.Session, v.env.Area(p).W-4).Content(row, start)
	}
	v.env.Show(p)
}

func (v viewer) openNeighbour(p *page, by int) {
	v.env.Close(p)
	v.timeline.Move(by)
	v.open(v.timeline, false)
}

func (v viewer) title(row history.Row, raw bool) (title, corner string) {
	page := v.env.Page(row.Session, 0)
	title, _ = page.Label(row)
	if row.Is(event.KindToolCall) {
		title, corner = safetext.Line(row.Event.Tool), page.Outcome(*row.Event, v.timeline.Pending(row))
	} else if row.Is(event.KindCompaction) {
		title = "compaction"
	}
	if raw {
		title += " · raw"
	}
	title = fmt.Sprintf("%s · #%d · %s %s", title, row.Seq, v.env.Day(row.Time()), row.Time().Local().Format("15:04:05"))
	return title, look.Join(" ", render.Visibility(v.env.Theme, v.timeline.Visibility(row)), corner)
}

func (v viewer) builder(row history.Row, raw bool) func(context.Context, render.Page) ([]string, error) {
	return func(ctx context.Context, page render.Page) ([]string, error) {
		switch {
		case raw:
			records, err := v.reader.Records(ctx, *row.Event)
			var lines []string
			for _, record := range records {
				lines = append(lines, page.Raw(record)...)
			}
			return lines, err
		case row.Is(event.KindCompaction):
			compaction, err := v.reader.ReadCompaction(ctx, *row.Event)
			return compactionLines(page, compaction), err
		}
		content, err := v.reader.Read(ctx, row)
		return page.Content(row, content), err
	}
}

// compactionLines sets the summary beside what it replaced, or above it where there is no room.
func compactionLines(page render.Page, c history.Compaction) []string {
	const roomForTwo = 72
	if len(c.Replaced) == 0 {
		return append([]string{page.Dim("What this summary replaced is not in this session's log."), ""}, render.Markdown(page.Theme, c.Summary, page.Width)...)
	}
	left, right := page, page
	if page.Width >= roomForTwo {
		left.Width = page.Width * 11 / 20
		right.Width = page.Width - left.Width - 3
	}
	summary := append([]string{page.Title("What the model kept"), ""}, render.Markdown(page.Theme, c.Summary, left.Width)...)
	replaced := []string{page.Title("What it replaced") + page.Dim(" · "+human.Plural(c.Count, "event")), ""}
	for _, row := range c.Replaced {
		replaced = append(replaced, right.Line(row))
	}
	if page.Width < roomForTwo {
		return slices.Concat(summary, []string{""}, replaced)
	}
	return look.Beside(summary, left.Width, page.Border(" │ "), replaced)
}
