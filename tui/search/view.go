package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// split divides the page between the hits and the selected one's context: side by side where it is
// wide, one above the other where it is tall enough, and otherwise not at all.
func split(area look.Rect) (hitsWidth, contextHeight int) {
	const leastTall = 20
	switch {
	case area.W >= ui.WideScreen:
		return area.W / 2, area.H - 4
	case area.H >= leastTall:
		return area.W - 2, area.H/3 - (area.H-area.H/3+1)%2
	}
	return area.W - 2, 0
}

func (p *page) Arrange(area look.Rect) {
	const bodyTop = 3
	p.input.Fit(area.W - 7)
	room := area.H - 4
	p.earlier.Fit(bodyTop, room, 1)
	width, height := split(area)
	if width == area.W-2 && height > 0 {
		room -= height + 1
	}
	taken := p.fitSessions(bodyTop, room)
	p.hits.Fit(bodyTop+taken, room-taken, 2)
	hit, _, ok := p.selected()
	if !ok || height == 0 {
		p.loadingContext.Cancel()
		p.context, p.contextOf = nil, history.Place{}
		return
	}
	request := history.Request{Around: history.PlaceOf(hit.Event), Reach: height, Filter: history.Filter{Everything: history.Hides(hit.Event)}}
	if request.Around != p.contextOf && !p.loadingContext.Busy() {
		ui.Try(p.env, &p.loadingContext, func(ctx context.Context) (history.Window, error) { return p.sources.History.Load(ctx, request, false) },
			func(w history.Window, _ error) { p.context, p.contextOf = w.Rows, request.Around }) // going to the hit reports an error
	}
}

func (p *page) Click(x, y int) (wasSelected bool) {
	width, _ := split(p.env.Area(p))
	switch before := p.inSessions; {
	case x > width:
		return false
	case p.blank():
		return p.earlier.Click(x, y)
	case p.sessions.ItemAt(y) >= 0:
		p.inSessions = true
		return p.sessions.Click(x, y) && before
	case p.hits.ItemAt(y) >= 0:
		p.inSessions = false
		return p.hits.Click(x, y) && !before
	}
	return false
}

func (p *page) View(area look.Rect) look.Box {
	t := p.env.Theme
	box := look.Box{Title: t.Bold("Search"), Corner: p.settings(), Head: []string{" " + t.Accent("/ ") + p.input.View()}, Status: p.status()}
	width, height := split(area)
	switch {
	case p.blank():
		box.Body = p.earlierQueries(area.W - 2)
	case p.problem != nil:
		box.Body = p.env.Notice(area.W, "✗ "+p.problem.Error())
	case p.hits.Empty() && p.sessions.Empty():
		if !p.finding.Busy() {
			box.Body = p.env.Notice(area.W, p.advice("No match."))
		}
	case width < area.W-2:
		box.Body = look.Beside(look.Fill(p.resultLines(width), height), width, t.Border("│"), p.contextLines(area.W-3-width, height))
	default:
		box.Body, box.Foot = p.resultLines(width), p.contextLines(width, height)
	}
	return box
}

func (p *page) settings() string {
	t := p.env.Theme
	order, kind, within := "newest", "", ""
	if p.best {
		order = "best"
	}
	if p.regex {
		kind = t.Warn("regex")
	}
	for _, s := range scopes() {
		within += p.env.Option(string(s), s == p.within)
	}
	return look.Join(t.Dim(" · "), kind, within, t.Accent(order))
}

func (p *page) status() string {
	switch t := p.env.Theme; {
	case p.toScan > 0 && p.finding.Busy():
		return t.Progress("scanning", float64(p.scanned)/float64(p.toScan))
	case p.finding.Busy():
		return t.Dim("searching…")
	case len(p.query.Warnings) > 0 && !p.hits.Empty():
		filter, _, _ := strings.Cut(p.query.Warnings[0], ": ")
		return t.Warn(safetext.Line(filter)) + t.Dim(" · "+p.hits.Position())
	case p.more:
		return t.Dim(p.hits.Position() + "+")
	default:
		return t.Dim(p.hits.Position())
	}
}

func (p *page) advice(advice string) string {
	switch {
	case len(p.query.Warnings) > 0:
		advice += " " + safetext.Line(strings.Join(p.query.Warnings, ". ")) + "."
	case p.whyNone != "":
		advice += " " + safetext.Line(p.whyNone) + "."
	case !p.regex:
		advice += " Press " + p.env.KeyFor("search_regex") + " to scan for it as a regular expression, which also finds parts of words and punctuation."
	}
	if p.within != scopeAll {
		advice += " Press " + p.env.KeyFor("search_scope") + " to widen the scope."
	}
	if !p.env.Tail.CaughtUp {
		advice += " Indexing is not done yet."
	}
	return advice
}

func (p *page) earlierQueries(width int) []string {
	if p.earlier.Empty() {
		return p.env.Notice(width, "word   \"a phrase\"   prefix*   this OR that   -without\n"+
			"kind:reply   tool:Bash   agent:claude   project:shop   is:error\nsince:2d   until:2026-03-14   host:build-1")
	}
	t := p.env.Theme
	return p.earlier.Rows(t, width, func(text string) []string { return []string{t.Dim("↺ ") + safetext.Line(text)} })
}

func (p *page) hitLines(width int) []string {
	t, hits := p.env.Theme, p.hits
	if p.inSessions {
		hits.Cursor = -1
	}
	return hits.Rows(t, width, func(hit store.Hit) []string {
		label, ink := render.Page{Theme: t}.Label(history.Row{Event: &hit.Event})
		if hit.Tag == event.TagDenied {
			label, ink = label+" ⊘", t.Warn
		} else if hit.Error {
			label, ink = label+" ✗", t.Bad
		}
		when := fmt.Sprintf("#%d · %s ago", hit.Seq, human.Age(p.env.Now.Sub(hit.Time)))
		session := p.env.Catalog.Get(hit.Session).Session
		place := look.Spread(ink(label)+t.Dim(" in "+render.Title(session)), look.Join(" ", render.Host(t, session), t.Dim(when)), width-2)
		return []string{place, "  " + p.snippet(hit.Snippet, p.query, width-4)}
	})
}

// snippet keeps the first match within the width.
func (p *page) snippet(text string, q query.Query, width int) string {
	if spans := q.Find(text); len(spans) > 0 && look.Width(text[:spans[0].End]) > width*3/4 {
		text = look.CutLeft(text[:spans[0].Start], width/3) + text[spans[0].Start:]
	}
	return ui.Highlight(p.env.Theme, look.Cut(text, width), q)
}

// contextLines shows the rows around the hit, with the hit a third of the way down.
func (p *page) contextLines(width, height int) []string {
	t, page := p.env.Theme, p.env.Page(p.contextOf.Session, width-2)
	at := slices.IndexFunc(p.context, func(r history.Row) bool { return r.Session == p.contextOf.Session && r.Seq >= p.contextOf.Seq })
	first := look.Clamp(at-height/3, 0, len(p.context)-height)
	_, highlight, _ := p.selected()
	var lines []string
	for i := first; i < min(first+height, len(p.context)); i++ {
		row := p.context[i]
		row.Content = nil
		lines = append(lines, t.Row(ui.Highlight(t, page.Row(row, render.Circumstances{})[0], highlight), width, i == at))
	}
	return look.Fill(lines, height)
}
