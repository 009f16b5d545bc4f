package tui

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/store"
	"reins/store/query"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
)

// selectedRow returns the row that is open, or else the one at the timeline's cursor.
func (m *model) selectedRow() (history.Row, bool) {
	if p, ok := m.topPage().(*pager); ok && p.in == inEvent {
		return p.row, true
	}
	return m.timeline.row()
}

func (m *model) openRow(raw bool) {
	row, ok := m.selectedRow()
	if !ok {
		return
	}
	if m.scope() == inEvent {
		m.pop()
	}
	p := &pager{in: inEvent, session: row.Session, row: row, raw: raw, find: m.timeline.highlighted(), build: m.builder(row, raw)}
	p.title, p.corner = m.rowTitle(row, raw)
	if !raw && row.Is(event.KindToolCall) && row.Event.Outcome != nil { // its start is at hand, however long the rest takes
		start := history.Content{Body: event.Body{Text: row.Event.Summary, Subject: row.Event.Summary}, Result: row.Event.Outcome.Summary}
		p.lines = m.pageFor(row.Session, m.width-4).Content(row, start)
	}
	m.push(p)
}

func (m *model) toggleRaw() {
	p, open := m.topPage().(*pager)
	m.openRow(!open || !p.raw)
}

func (m *model) openNeighbour(by int) {
	m.pop()
	m.timeline.move(m, by)
	m.openRow(false)
}

func (m *model) rowTitle(row history.Row, raw bool) (title, corner string) {
	page := m.pageFor(row.Session, 0)
	title, _ = page.Label(row)
	if row.Is(event.KindToolCall) {
		title, corner = safetext.Line(row.Event.Tool), page.Outcome(*row.Event, m.pending(row))
	} else if row.Is(event.KindCompaction) {
		title = "compaction"
	}
	if raw {
		title += " · raw"
	}
	title = fmt.Sprintf("%s · #%d · %s %s", title, row.Seq, m.day(row.Time()), row.Time().Local().Format("15:04:05"))
	return title, look.Join(" ", m.theme.Warn(sightOf(m.timeline.visibility(row))), corner)
}

func (m *model) builder(row history.Row, raw bool) func(context.Context, render.Page) (document, error) {
	archive := m.app.Store
	return func(ctx context.Context, page render.Page) (document, error) {
		switch {
		case raw:
			records, err := history.Records(ctx, archive, *row.Event)
			var lines []string
			for _, record := range records {
				lines = append(lines, page.Raw(record)...)
			}
			return document{lines: lines}, err
		case row.Is(event.KindCompaction):
			compaction, err := history.ReadCompaction(ctx, archive, *row.Event)
			return document{lines: compactionLines(page, compaction)}, err
		}
		content, err := history.Read(ctx, archive, row)
		return document{lines: page.Content(row, content)}, err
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

// literally is a query for a text as it is, in any case.
func literally(text string) query.Query {
	pattern, _ := regexp.Compile("(?i)" + regexp.QuoteMeta(text)) // nil, and so no query, for bytes that are not text
	return query.Query{Pattern: pattern}
}

// highlighted returns the query of the search that led here, if one did.
func (t *timeline) highlighted() query.Query {
	if len(t.trail) > 0 {
		for _, p := range t.trail[len(t.trail)-1].pages {
			if s, ok := p.(*search); ok {
				return s.query
			}
		}
	}
	return query.Query{}
}

func (m *model) forgotten() bool {
	row, ok := m.selectedRow()
	return ok && m.timeline.visibility(row) != store.InView && m.catalog.status(m.timeline.key).State.Live()
}

// copy puts the selection on the clipboard of the terminal, wherever that runs.
func (m *model) copy() {
	if r, ok := m.topPage().(*report); ok {
		m.copyText(r.markdown)
		return
	}
	row, ok := m.selectedRow()
	p, open := m.topPage().(*pager)
	if raw := open && p.raw; ok {
		load(m, func(ctx context.Context) (string, error) {
			if raw {
				record, err := m.app.Store.Events.Raw(ctx, *row.Event)
				return string(record), err
			}
			content, err := history.Read(ctx, m.app.Store, row)
			return content.Plain(), err
		}, m.copyText)
	}
}

// copyText makes the text harmless, since it is likely to be pasted into a terminal.
func (m *model) copyText(text string) {
	const mostCopied = 500_000 // terminals drop longer sequences
	said := "copied " + human.Bytes(int64(len(text)))
	if len(text) > mostCopied {
		text, said = text[:mostCopied], "copied the first "+human.Bytes(mostCopied)
	}
	m.emit(ansi.SetSystemClipboard(safetext.Block(text)), func() { m.say(said) })
}

func (m *model) emit(sequence string, done func()) {
	m.perform(func(context.Context) error {
		m.console.Emit(sequence)
		return nil
	}, done)
}
