package tui

import (
	"context"
	"fmt"
	"slices"

	"reins/internal/human"
	"reins/internal/safetext"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
)

// split divides the page between the hits and the selected one's context: side by side where it is
// wide, one above the other where it is tall enough, and otherwise not at all.
func (s *search) split(area look.Rect) (hitsWidth, contextHeight int) {
	const leastTall = 20
	switch {
	case area.W >= twoColumns:
		return area.W / 2, area.H - 4
	case area.H >= leastTall:
		return area.W - 2, area.H/3 - (area.H-area.H/3+1)%2
	}
	return area.W - 2, 0
}

func (s *search) itemHeight() int {
	if s.blank() {
		return 1
	}
	return 2
}

func (s *search) arrange(m *model, area look.Rect) {
	fitField(&s.field, area.W-7)
	room := area.H - 4
	width, height := s.split(area)
	if width == area.W-2 && height > 0 && !s.blank() {
		room -= height + 1
	}
	if s.scroll.fit(s.count(), room/s.itemHeight()); len(s.hits) == 0 || s.blank() || height == 0 {
		s.aside.drop()
		s.context, s.contextOf = nil, history.Place{}
		return
	}
	hit := s.hits[s.scroll.cursor]
	request := history.Request{Around: history.PlaceOf(hit.Event), Reach: height, Filter: history.Filter{Everything: history.Hides(hit.Event)}}
	if request.Around != s.contextOf && !s.aside.busy() {
		loadInto(m, &s.aside, func(ctx context.Context) ([]history.Row, error) {
			w, err := history.Load(ctx, m.app.Store, request, false)
			if err != nil {
				return nil, nil //nolint:nilerr // going to the hit reports it
			}
			return w.Rows, nil
		}, func(rows []history.Row) { s.context, s.contextOf = rows, request.Around })
	}
}

func (s *search) view(m *model, area look.Rect) []string {
	t := m.theme
	box := look.Box{Title: t.Bold("Search"), Corner: s.settings(m), Head: []string{" " + t.Accent("/ ") + s.field.View()}, Status: s.status(t)}
	width, height := s.split(area)
	switch {
	case s.blank():
		box.Body = s.earlierQueries(m, area.W-2)
	case s.problem != nil:
		box.Body = m.notice(area.W, "✗ "+s.problem.Error())
	case len(s.hits) == 0 && !s.finding.busy():
		box.Body = m.notice(area.W, s.advice(m))
	case width < area.W-2 && len(s.hits) > 0:
		box.Body = look.Beside(look.Fill(s.hitLines(m, width), height), width, t.Border("│"), s.contextLines(m, area.W-3-width, height))
	case height > 0 && len(s.hits) > 0:
		box.Body, box.Foot = s.hitLines(m, width), s.contextLines(m, width, height)
	default:
		box.Body = s.hitLines(m, width)
	}
	return t.Draw(box, area.W, area.H)
}

func (s *search) settings(m *model) string {
	order, kind := "newest", ""
	if s.best {
		order = "best"
	}
	if s.regex {
		kind = m.theme.Warn("regex")
	}
	scopes := m.option("all", s.within == scopeAll) + m.option("project", s.within == scopeProject) + m.option("session", s.within == scopeSession)
	return look.Join(m.theme.Dim(" · "), kind, scopes, m.theme.Accent(order))
}

func (s *search) status(t *look.Theme) string {
	switch {
	case s.toScan > 0 && s.finding.busy():
		share := float64(s.scanned) / float64(s.toScan)
		return t.Dim("scanning ") + t.Gauge(t.Accent, share, 10) + fmt.Sprintf(" %d%%", int(100*share))
	case s.finding.busy():
		return t.Dim("searching…")
	case len(s.hits) == 0:
		return ""
	case s.more:
		return t.Dim(fmt.Sprintf("%d of %d+", s.scroll.cursor+1, len(s.hits)))
	}
	return t.Dim(fmt.Sprintf("%d of %d", s.scroll.cursor+1, len(s.hits)))
}

func (s *search) advice(m *model) string {
	advice := "No match."
	if !s.regex {
		advice += " Ctrl+R scans for it as a regular expression, which also finds parts of words and punctuation."
	}
	if s.within != scopeAll {
		advice += " Tab widens the scope."
	}
	if !m.watching.CaughtUp {
		advice += " Indexing is not done yet."
	}
	return advice
}

func (s *search) earlierQueries(m *model, width int) []string {
	if s.count() == 0 {
		return m.notice(width, "word   \"a phrase\"   prefix*   this OR that   -without\n"+
			"kind:reply   tool:Bash   agent:claude   project:shop   is:error\nsince:2d   until:2026-03-14")
	}
	var lines []string
	for i := s.scroll.top; i < s.scroll.end(s.count()); i++ {
		lines = append(lines, m.theme.Row(m.theme.Dim("↺ ")+safetext.Line(s.history.earlier[i]), width, i == s.scroll.cursor))
	}
	return lines
}

func (s *search) hitLines(m *model, width int) []string {
	t := m.theme
	var lines []string
	for i := s.scroll.top; i < s.scroll.end(len(s.hits)); i++ {
		hit := s.hits[i]
		label, ink := render.Page{Theme: t}.Label(history.Row{Event: &hit.Event})
		if hit.Error {
			label, ink = label+" ✗", t.Bad
		}
		when := fmt.Sprintf("#%d · %s ago", hit.Seq, human.Age(m.now.Sub(hit.Time)))
		place := look.Spread(ink(label)+t.Dim(" in "+title(m.catalog.get(hit.Session).Session)), t.Dim(when), width-2)
		lines = append(lines, t.Row(place, width, i == s.scroll.cursor), t.Row("  "+s.snippet(t, hit.Snippet, width-4), width, i == s.scroll.cursor))
	}
	return lines
}

// snippet keeps the first match within the width.
func (s *search) snippet(t *look.Theme, text string, width int) string {
	if spans := s.query.Find(text); len(spans) > 0 && look.Width(text[:spans[0].End]) > width*3/4 {
		text = look.CutLeft(text[:spans[0].Start], width/3) + text[spans[0].Start:]
	}
	return highlight(t, look.Cut(text, width), s.query)
}

// contextLines shows the rows around the hit, with the hit a third of the way down.
func (s *search) contextLines(m *model, width, height int) []string {
	page := m.pageFor(s.contextOf.Session, width-2)
	at := slices.IndexFunc(s.context, func(r history.Row) bool { return r.Session == s.contextOf.Session && r.Seq >= s.contextOf.Seq })
	first := look.Clamp(at-height/3, 0, len(s.context)-height)
	var lines []string
	for i := first; i < min(first+height, len(s.context)); i++ {
		row := s.context[i]
		row.Content = nil
		lines = append(lines, m.theme.Row(highlight(m.theme, page.Row(row, render.Circumstances{})[0], s.query), width, i == at))
	}
	return look.Fill(lines, height)
}

func (s *search) click(m *model, x, y int) {
	const bodyTop = 3
	if width, _ := s.split(m.layout().body); y >= bodyTop && x <= width {
		clickItem(m, s, &s.scroll, (y-bodyTop)/s.itemHeight(), s.count())
	}
}

// clickItem selects the item so far down a list, or opens it if it was selected.
func clickItem(m *model, p opener, scroll *scroller, down, count int) {
	switch i := scroll.top + down; {
	case down < 0 || i >= scroll.end(count):
	case i == scroll.cursor:
		p.open(m)
	default:
		scroll.cursor = i
	}
}
