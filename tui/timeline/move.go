package timeline

import (
	"slices"

	"reins/internal/event"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/ui"
)

// openSession shows the end of a session, and follows it unless it has been succeeded.
func (p *Pane) openSession(key event.SessionKey) {
	session := p.env.Catalog.Get(key)
	p.visits = nil
	if key != p.key && session.Status.State.Live() {
		p.window = history.Window{} // it runs again beside its successor, and is to be acted on by itself
	}
	p.switchTo(key)
	if session.Successor != nil {
		p.goTo(history.At(key, session.LastSeq))
	} else {
		p.follow()
	}
}

func (p *Pane) switchTo(key event.SessionKey) {
	p.chosen = key
	if p.Holds(key) {
		return
	}
	p.saveSeen()
	p.seeking.Cancel()
	p.key, p.window, p.loaded, p.cursor, p.owed = key, history.Window{}, false, 0, 0
	p.summary, p.marker, p.filter = summary{}, marker{}, history.Filter{}
}

// follow goes to the end of the timeline and stays there.
func (p *Pane) follow() {
	p.following, p.wanted, p.owed = true, nil, 0
	p.load()
}

func (p *Pane) pause() {
	if p.following {
		p.following, p.pausedAt = false, p.env.Session().LastSeq
	}
}

// goTo moves the cursor to a place, in whichever session it is.
func (p *Pane) goTo(place history.Place) {
	if !p.Holds(place.Session) {
		p.switchTo(place.Session)
	}
	p.pause()
	p.wanted, p.owed = &place, 0
	if i := p.window.Nearest(place); len(p.window.Rows) > 0 && p.window.Rows[i].Place == place {
		// The row is loaded already. If it is on the screen too, nothing scrolls.
		p.wanted, p.cursor = nil, i
		p.line = slices.IndexFunc(p.shown, func(l shownLine) bool { return l.row == i && !l.divider })
		if p.line < 0 {
			p.line = p.room / 3
		}
	}
	p.load()
}

func (p *Pane) visit(to ui.Visit) {
	p.visits = append(p.visits, visit{p.place(), p.following, p.sources.SwapPages(nil), to.Highlight})
	p.env.Send(ui.Focus{})
	p.switchTo(to.Place.Session)
	p.filter = history.Filter{}
	if to.Everything {
		p.filter = everythingFilter()
	}
	p.unfold()
	p.goTo(to.Place)
}

// back undoes the latest narrowing: a filter, a visit, and last the choice of a session.
func (p *Pane) back() {
	switch last := len(p.visits) - 1; {
	case p.filter.Name != "" && (last < 0 || !p.filter.Everything):
		p.setFilter(history.Filter{})
	case last >= 0:
		from := p.visits[last]
		p.visits, p.filter = p.visits[:last], history.Filter{}
		p.sources.SwapPages(from.pages)
		p.switchTo(from.place.Session)
		if from.following {
			p.follow()
		} else {
			p.goTo(from.place)
		}
	default:
		p.env.Send(ui.Focus{Sessions: true})
	}
}

func (p *Pane) PageSize() int {
	if len(p.shown) == 0 {
		return 1
	}
	return max(p.shown[len(p.shown)-1].row-p.shown[0].row, 1)
}

func (p *Pane) Move(by int) {
	switch {
	case by >= ui.Farthest:
		p.follow()
	case by <= -ui.Farthest && p.loaded:
		p.goTo(history.At(p.window.Chain[0].Key, 0))
	case p.wanted != nil || !p.loaded:
		p.owed += by
	case len(p.window.Rows) > 0:
		p.moveInWindow(by)
	}
}

func (p *Pane) moveInWindow(by int) {
	last := len(p.window.Rows) - 1
	to := look.Clamp(p.cursor+by, 0, last)
	if beyond := p.cursor + by - to; beyond < 0 && !p.window.AtStart || beyond > 0 && !p.window.AtEnd {
		p.owed += beyond
	}
	p.line += p.distance(p.cursor, to)
	p.cursor = to
	if to == last && p.window.AtEnd && by > 0 {
		p.following = true
	} else if by != 0 {
		p.pause()
	}
	if margin := p.reach() - 8; to < margin && !p.window.AtStart || last-to < margin && !p.window.AtEnd {
		p.reload()
	}
}

func (p *Pane) Click(_, y int) (wasSelected bool) {
	i := y - p.box(p.env.Area(p)).BodyTop()
	if i < 0 || i >= len(p.shown) {
		return false
	}
	row := p.shown[i].row
	if p.selected(row) {
		return true
	}
	p.env.Send(ui.Focus{})
	p.Move(row - p.cursor)
	p.pause()
	return false
}

// selected reports whether a row is drawn as the selected one.
func (p *Pane) selected(row int) bool {
	return row == p.cursor && !p.following && !p.env.SessionsFocused()
}

func (p *Pane) unfold() {
	if p.density == history.Turns {
		p.density = history.Rows
	}
}

// toggleDensity switches between a density and the usual one. Folding lands on the current turn.
func (p *Pane) toggleDensity(density history.Density) {
	if p.density == density {
		density = history.Rows
	}
	p.density = density
	if density == history.Turns {
		p.filter = history.Filter{}
		if row, ok := p.Row(); ok && !p.following && !row.Is(event.KindPrompt) {
			p.seekFrom(p.place(), promptFilter(), true, p.load)
			return
		}
	}
	p.load()
}
