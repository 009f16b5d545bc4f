package tui

import (
	"context"
	"math"
	"slices"

	"reins/internal/event"
	"reins/store"
	"reins/tui/history"
	"reins/tui/look"
)

// timeline is the pane that shows a chain of sessions. It holds a window of rows, never all of them.
type timeline struct {
	// key is the session that the header describes and that actions go to.
	key     event.SessionKey
	window  history.Window
	loaded  bool
	filter  history.Filter
	density history.Density

	following bool
	cursor    int
	// line is the line of the pane on which the cursor's row starts. Everything is laid out from
	// there, so that rows that come and go elsewhere move nothing.
	line int
	room int
	// wanted is where the cursor goes when the load under way ends.
	wanted *history.Place
	// owed is how far the operator has moved beyond the window while more of it loads.
	owed int
	// pausedAt is the session's last event when following stopped.
	pausedAt int
	// trail holds the places to go back to, from a subagent or a search hit.
	trail []crumb

	summary summary
	marker  marker
	drawn   drawnRows
	shown   []shownLine

	loading, seeking, summarising slot
}

type crumb struct {
	place     history.Place
	following bool
	// pages are those that were open, such as the search that led away.
	pages []page
}

func newTimeline() timeline { return timeline{following: true} }

// row returns the row at the cursor.
func (t *timeline) row() (history.Row, bool) {
	if t.cursor >= len(t.window.Rows) {
		return history.Row{}, false
	}
	return t.window.Rows[t.cursor], true
}

func (t *timeline) place() history.Place {
	if t.wanted != nil {
		return *t.wanted
	}
	if row, ok := t.row(); ok {
		return row.Place
	}
	return history.End(t.key)
}

// lacks reports whether the window was read before this change to one of its sessions.
func (t *timeline) lacks(session event.Session) bool {
	if i := t.window.Index(session.Key); i >= 0 {
		return session.Revision > t.window.Chain[i].Revision
	}
	return session.Key == t.key || session.Relation.Succeeds() && session.ParentKey() == t.key
}

// openSession shows the end of a session, and follows it unless it has been succeeded.
func (m *model) openSession(key event.SessionKey) {
	t := &m.timeline
	if t.trail = nil; key != t.key && m.catalog.status(key).State.Live() {
		t.window = history.Window{} // it runs again beside its successor, and is to be acted on by itself
	}
	if m.switchTo(key); m.catalog.get(key).successor != nil {
		m.goTo(history.At(key, m.catalog.get(key).LastSeq))
	} else {
		m.follow()
	}
}

func (m *model) switchTo(key event.SessionKey) {
	t := &m.timeline
	if m.list.selected = key; t.window.Index(key) >= 0 {
		return
	}
	m.markSeenNow()
	t.seeking.drop()
	t.key, t.window, t.loaded, t.cursor, t.owed, t.summary, t.marker = key, history.Window{}, false, 0, 0, summary{}, marker{}
	t.filter = history.Filter{}
	m.tick()
}

// follow goes to the end of the timeline and stays there.
func (m *model) follow() {
	t := &m.timeline
	t.following, t.wanted, t.owed = true, nil, 0
	m.loadTimeline()
}

// goTo moves the cursor to a place, in whichever session it is.
func (m *model) goTo(place history.Place) {
	t := &m.timeline
	if t.window.Index(place.Session) < 0 {
		m.switchTo(place.Session)
	}
	m.pause()
	t.wanted, t.owed = &place, 0
	if i := t.window.Nearest(place); len(t.window.Rows) > 0 && t.window.Rows[i].Place == place {
		// It is at hand. If it is on the screen too, nothing scrolls.
		if t.line = slices.IndexFunc(t.shown, func(l shownLine) bool { return l.row == i && !l.divider }); t.line < 0 {
			t.line = t.room / 3
		}
		t.wanted, t.cursor = nil, i
	}
	m.loadTimeline()
}

func (m *model) pause() {
	if t := &m.timeline; t.following {
		t.following, t.pausedAt = false, m.catalog.get(t.key).LastSeq
	}
}

// visit goes to an event from a page or from a parent, so that esc comes back.
func (m *model) visit(place history.Place, everything bool) {
	t := &m.timeline
	t.trail = append(t.trail, crumb{t.place(), t.following, m.pages})
	m.pages, m.list.focused = nil, false
	m.switchTo(place.Session)
	if t.filter = (history.Filter{}); everything {
		t.filter = everythingFilter()
	}
	if t.density == history.Turns {
		t.density = history.Rows
	}
	m.goTo(place)
}

// back undoes the latest narrowing: a filter, a visit, and last the choice of a session.
func (m *model) back() {
	t := &m.timeline
	switch last := len(t.trail) - 1; {
	case t.filter.Name != "" && (last < 0 || !t.filter.Everything):
		m.setFilter(history.Filter{})
	case last >= 0:
		from := t.trail[last]
		t.trail, m.pages, t.filter = t.trail[:last], from.pages, history.Filter{}
		if m.switchTo(from.place.Session); from.following {
			m.follow()
		} else {
			m.goTo(from.place)
		}
	default:
		m.list.focused = true
	}
}

func (m *model) reloadTimeline() {
	if !m.timeline.loading.postpone(m.reloadTimeline) {
		m.loadTimeline()
	}
}

// reach is how many rows are held each way: a screen, and more to scroll into while others load.
func (m *model) reach() int { return max(m.height, 24) + 16 }

func (m *model) loadTimeline() {
	t := &m.timeline
	if t.key.IsZero() {
		return
	}
	request := history.Request{Around: t.place(), Filter: t.filter, Density: t.density, Reach: m.reach(), Known: t.window.Rows}
	if m.catalog.status(t.key).State.Live() {
		request.Last = t.key
	}
	following := t.following
	if following {
		request.Around = history.End(t.key)
	}
	loadInto(m, &t.loading, func(ctx context.Context) (history.Window, error) {
		return history.Load(ctx, m.app.Store, request, following)
	}, m.onWindow)
}

func (m *model) onWindow(w history.Window) {
	t := &m.timeline
	place, first := t.place(), !t.loaded
	t.window, t.loaded = w, true
	if t.cursor = w.Nearest(place); t.wanted != nil {
		t.wanted, t.line = nil, t.room/3
	}
	if head := w.Chain[len(w.Chain)-1]; head.Key != t.key { // after /clear or a reset
		if t.key, t.pausedAt = head.Key, 0; t.following {
			m.list.selected = head.Key
		}
		m.tick()
	}
	for _, session := range w.Chain {
		if session.Revision > m.catalog.get(session.Key).Revision && session.LastSeq > 0 {
			m.catalog.put(session)
			m.list.stale = true
		}
	}
	if first || t.summary.outdated(w.Chain) {
		m.loadSummary()
	}
	if first {
		t.pausedAt = m.catalog.get(t.key).LastSeq
		m.loadMarker()
	}
	if owed := t.owed; t.following {
		t.cursor = max(len(w.Rows)-1, 0)
	} else if t.owed = 0; owed != 0 {
		t.move(m, owed)
	}
}

func (t *timeline) pageSize() int {
	if len(t.shown) == 0 {
		return 1
	}
	return max(t.shown[len(t.shown)-1].row-t.shown[0].row, 1)
}

func (t *timeline) move(m *model, by int) {
	switch {
	case by >= farthest:
		m.follow()
		return
	case by <= -farthest && t.loaded:
		m.goTo(history.At(t.window.Chain[0].Key, 0))
		return
	case t.wanted != nil || !t.loaded:
		t.owed += by
		return
	case len(t.window.Rows) == 0:
		return
	}
	last := len(t.window.Rows) - 1
	to := look.Clamp(t.cursor+by, 0, last)
	if beyond := t.cursor + by - to; beyond < 0 && !t.window.AtStart || beyond > 0 && !t.window.AtEnd {
		t.owed += beyond
	}
	t.line += t.distance(m, t.cursor, to)
	if t.cursor = to; to == last && t.window.AtEnd && by > 0 {
		t.following = true
	} else if by != 0 {
		m.pause()
	}
	if margin := m.reach() - 8; to < margin && !t.window.AtStart || last-to < margin && !t.window.AtEnd {
		m.reloadTimeline()
	}
}

func (m *model) setFilter(filter history.Filter) {
	t := &m.timeline
	if t.filter = filter; t.density == history.Turns {
		t.density = history.Rows
	}
	m.loadTimeline()
}

// toggleDensity switches between a density and the usual one. Folding lands on the turn at hand.
func (m *model) toggleDensity(density history.Density) {
	t := &m.timeline
	if t.density == density {
		density = history.Rows
	}
	if t.density = density; density != history.Turns {
		m.loadTimeline()
		return
	}
	t.filter = history.Filter{}
	if row, ok := t.row(); ok && !t.following && !row.Is(event.KindPrompt) {
		m.seekFrom(t.place(), promptFilter(), true, m.loadTimeline)
	} else {
		m.loadTimeline()
	}
}

// visibility says whether the model that runs now still sees a row.
func (t *timeline) visibility(row history.Row) store.Visibility {
	if row.Session != t.key {
		return store.Compacted
	}
	if row.Event == nil {
		return t.summary.windows[row.Session].Of(store.Event{Seq: max(row.Seq, 1)})
	}
	return t.summary.windows[row.Session].Of(*row.Event)
}

// farthest is a move to the start or the end of anything.
const farthest = math.MaxInt32
