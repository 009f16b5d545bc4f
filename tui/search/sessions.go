package search

import (
	"context"
	"errors"

	"reins/internal/find"
	"reins/internal/human"
	"reins/store"
	"reins/store/query"
	"reins/tui/look"
	"reins/tui/render"
)

// How many of the best sessions are listed above the hits, and how many when there is no hit.
const (
	sessionsAboveHits = 3
	sessionsAlone     = 8
)

// bestSessions finds none for a pattern, or for filters alone.
func (p *page) bestSessions(ctx context.Context, q query.Query, options store.SearchOptions) ([]find.Result, error) {
	options.Limit = sessionsAlone
	results, err := p.sources.Finder.Find(ctx, q, options)
	if errors.Is(err, find.ErrNoWords) {
		return nil, nil
	}
	return results, err
}

// showSessions leaves the cursor on the first hit, if there is one.
func (p *page) showSessions(results []find.Result) {
	if !p.hits.Empty() {
		results = results[:min(len(results), sessionsAboveHits)]
	}
	p.sessions.Items, p.sessions.Cursor, p.inSessions = results, 0, p.hits.Empty() && len(results) > 0
}

// moveInResults treats the sessions and the hits as one list.
func (p *page) moveInResults(by int) {
	above := len(p.sessions.Items)
	at := above + p.hits.Cursor
	if p.inSessions {
		at = p.sessions.Cursor
	}
	at = look.Clamp(at+by, 0, above+len(p.hits.Items)-1)
	p.inSessions, p.sessions.Cursor, p.hits.Cursor = at < above, min(at, max(above-1, 0)), max(at-above, 0)
}

// selected returns the place at the cursor, and what to highlight there.
func (p *page) selected() (_ store.Hit, _ query.Query, ok bool) {
	if result, ok := p.sessions.Selected(); ok && p.inSessions {
		return result.Hit, result.Highlight, true
	}
	hit, ok := p.hits.Selected()
	return hit, p.query, ok
}

// fitSessions gives the sessions their share of some lines, and returns how many they take.
func (p *page) fitSessions(top, room int) (taken int) {
	const heading, advice = 1, 3
	if p.sessions.Empty() {
		return 0
	}
	if p.hits.Empty() {
		p.sessions.Fit(top+heading, room-heading-advice, 2)
		return room
	}
	lines := look.Clamp(room/3, 1, len(p.sessions.Items))
	p.sessions.Fit(top+heading, lines, 1)
	return lines + 2*heading
}

// resultLines draws the sessions, and below them the hits or why there are none.
func (p *page) resultLines(width int) []string {
	t := p.env.Theme
	if p.sessions.Empty() {
		return p.hitLines(width)
	}
	sessions := p.sessions
	if !p.inSessions {
		sessions.Cursor = -1
	}
	lines := append([]string{t.Dim(" Best sessions")}, sessions.Rows(t, width, func(r find.Result) []string {
		age := t.Dim(human.Age(p.env.Now.Sub(r.Session.UpdatedAt)) + " ago")
		title := look.Spread(t.Accent("◆ ")+render.Title(r.Session), look.Join(" ", render.Host(t, r.Session), age), width-2)
		if !p.hits.Empty() {
			return []string{title}
		}
		return []string{title, "  " + p.snippet(r.Hit.Snippet, r.Highlight, width-4)}
	})...)
	if p.hits.Empty() && p.finding.Busy() {
		return lines
	} else if p.hits.Empty() {
		return append(lines, look.Indent(" ", look.Paint(t.Dim, look.Wrap(p.advice("No event has all of it."), width-2)))...)
	}
	return append(append(lines, t.Dim(" Events")), p.hitLines(width)...)
}
