package tui

import (
	"context"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"reins/internal/event"
	"reins/store/query"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
)

// document is text that has been laid out for one width.
type document struct {
	lines []string
	// matches are the lines that hold what is being looked for.
	matches []int
}

// pager shows a document of any length. Laying it out happens off the UI's goroutine.
type pager struct {
	in            scope
	title, corner string
	session       event.SessionKey
	build         func(context.Context, render.Page) (document, error)
	find          query.Query
	// row is the row that is shown, if one is, and raw says that it is shown as logged.
	row history.Row
	raw bool
	// ask is the ID of the request that is shown, if one is.
	ask string

	document
	page      render.Page
	top, room int
	// match is the index in matches that was last gone to, or -1.
	match    int
	building slot
}

func (p *pager) scope() scope  { return p.in }
func (p *pager) pageSize() int { return p.room }

func (p *pager) move(_ *model, by int) { p.top = look.Clamp(p.top+by, 0, len(p.lines)-p.room) }

func (p *pager) arrange(m *model, area look.Rect) {
	p.room = area.H - 2
	p.move(m, 0)
	if page := m.pageFor(p.session, area.W-4); page != p.page {
		p.page = page
		p.rebuild(m)
	}
}

func (p *pager) rebuild(m *model) {
	page, build, find := p.page, p.build, p.find
	loadInto(m, &p.building, func(ctx context.Context) (document, error) {
		d, err := build(ctx, page)
		for i := 0; i < len(d.lines) && !find.IsZero() && ctx.Err() == nil; i++ {
			if len(find.Find(ansi.Strip(d.lines[i]))) > 0 {
				d.matches = append(d.matches, i)
			}
		}
		return d, err
	}, func(d document) {
		if len(p.lines) > 0 {
			p.top = p.top * len(d.lines) / len(p.lines)
		}
		if p.document, p.match = d, -1; p.top == 0 && len(d.matches) > 0 {
			p.nextMatch(m)
		}
	})
}

func (p *pager) askFind(m *model) {
	m.askLine("Find", "text to look for here; tab goes to the next match", "", func(text string) {
		if p.find, p.top = (query.Query{}), 0; text != "" {
			p.find = literally(text)
		}
		p.rebuild(m)
	})
}

func (p *pager) nextMatch(m *model) {
	if len(p.matches) == 0 {
		m.say("no match here")
		return
	}
	p.match = (p.match + 1) % len(p.matches)
	p.top = p.matches[p.match] - p.room/3
	p.move(m, 0)
}

func (m *model) hasMatches() bool {
	p, ok := m.topPage().(*pager)
	return ok && len(p.matches) > 0
}

func (p *pager) view(m *model, area look.Rect) []string {
	t := m.theme
	box := look.Box{Title: t.Bold(p.title), Corner: p.corner}
	end := min(p.top+p.room, len(p.lines))
	for _, line := range p.lines[p.top:end] {
		box.Body = append(box.Body, " "+highlight(t, line, p.find))
	}
	if len(p.lines) > p.room {
		box.Status = t.Dim(fmt.Sprintf("%d–%d of %d", p.top+1, end, len(p.lines)))
	}
	switch {
	case p.building.busy():
		box.Hint = t.Dim("reading…")
	case len(p.matches) > 0:
		box.Hint = t.Dim(fmt.Sprintf("match %d of %d", max(p.match, 0)+1, len(p.matches)))
	case !p.find.IsZero():
		box.Hint = t.Dim("no match here")
	}
	return t.Draw(box, area.W, area.H)
}

// highlight marks a query's matches in a styled line.
func highlight(t *look.Theme, line string, q query.Query) string {
	if q.IsZero() {
		return line
	}
	// A cut keeps every escape sequence, so cutting one's own result again would double them with each match.
	plain, done := ansi.Strip(line), 0
	var marked strings.Builder
	for _, span := range q.Find(plain) {
		marked.WriteString(ansi.Cut(line, done, look.Width(plain[:span.Start])))
		marked.WriteString(t.Match(plain[span.Start:span.End]))
		done = look.Width(plain[:span.End])
	}
	if done == 0 {
		return line
	}
	return marked.String() + ansi.TruncateLeft(line, done, "")
}
