// Package timeline is the pane that shows a chain of sessions, under a header with its figures.
// It holds a window of rows, never all of them.
package timeline

import (
	"context"
	"slices"
	"time"

	"reins/actions/guard"
	"reins/actions/loop"
	"reins/internal/event"
	"reins/internal/price"
	"reins/store"
	"reins/store/query"
	"reins/tui/history"
	"reins/tui/ui"
)

// Sources are what the timeline reads.
type Sources struct {
	History interface {
		Load(ctx context.Context, request history.Request, toEnd bool) (history.Window, error)
		Seek(ctx context.Context, w history.Window, from history.Place, filter history.Filter, back bool) (history.Place, error)
		SeekTime(ctx context.Context, chain []event.Session, at time.Time) (history.Place, error)
		Locate(ctx context.Context, key event.SessionKey, seq int) (history.Place, error)
		Summarise(ctx context.Context, chain []event.Session, old history.Totals) (history.Totals, error)
	}
	Marks interface {
		Seen(ctx context.Context, key event.SessionKey) (int, error)
		MarkSeen(ctx context.Context, key event.SessionKey, seq int) error
	}
	Guards interface {
		Get(ctx context.Context, key event.SessionKey) (guard.Guard, error)
	}
	Runs Runs
	// SwapPages replaces the open pages, and returns them.
	SwapPages func([]ui.Screen) []ui.Screen
}

// Runs finds the run that a session belongs to.
type Runs interface {
	Of(ctx context.Context, session event.SessionKey) (loop.Run, bool, error)
	Spend(ctx context.Context, run loop.Run) (price.Cost, error)
}

// Pane is the timeline.
type Pane struct {
	env     *ui.Env
	sources Sources

	// key is the chain's latest session, and chosen the one that was asked for.
	key, chosen event.SessionKey
	window      history.Window
	loaded      bool
	filter      history.Filter
	density     history.Density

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
	// visits holds the ways back from subagents and search hits, the latest last.
	visits []visit

	summary summary
	marker  marker
	drawn   drawnRows
	shown   []shownLine

	loading, seeking, summarising ui.Slot
	reloads, saves                ui.Throttle
}

// visit is what was on the screen before a ui.Visit.
type visit struct {
	place     history.Place
	following bool
	pages     []ui.Screen
	// highlight is what the visit itself highlights.
	highlight query.Query
}

// New returns a timeline with no session.
func New(env *ui.Env, sources Sources) *Pane {
	return &Pane{env: env, sources: sources, following: true}
}

// Feature returns the pane's keys and its handler.
func (p *Pane) Feature() ui.Feature { return ui.Feature{Keys: keys(), Handle: p.handle} }

func (*Pane) Kind() ui.Kind            { return ui.Pane }
func (p *Pane) Key() event.SessionKey  { return p.key }
func (p *Pane) Chain() []event.Session { return p.window.Chain }

// Chosen returns the session of the chain that the list selects.
func (p *Pane) Chosen() event.SessionKey { return p.chosen }

// Holds reports whether a session is in the chain.
func (p *Pane) Holds(key event.SessionKey) bool { return p.window.Index(key) >= 0 }

// Following reports whether the cursor stays at the live end.
func (p *Pane) Following() bool { return p.following }

// Watched reports whether the operator sees a session's events as they come.
func (p *Pane) Watched(key event.SessionKey) bool {
	return p.env.Focused() == ui.Screen(p) && p.following && p.Holds(key)
}

// Rows returns the window.
func (p *Pane) Rows() []history.Row { return p.window.Rows }

// Row returns the row at the cursor.
func (p *Pane) Row() (history.Row, bool) {
	if p.cursor >= len(p.window.Rows) {
		return history.Row{}, false
	}
	return p.window.Rows[p.cursor], true
}

// Highlighted returns the query of the search that led here, if one did.
func (p *Pane) Highlighted() query.Query {
	if len(p.visits) == 0 {
		return query.Query{}
	}
	return p.visits[len(p.visits)-1].highlight
}

// Visibility says whether the model that runs now still sees a row.
func (p *Pane) Visibility(row history.Row) store.Visibility {
	if row.Session != p.key {
		return store.Compacted
	}
	if row.Event == nil {
		return p.summary.Windows[row.Session].Of(store.Event{Seq: max(row.Seq, 1)})
	}
	return p.summary.Windows[row.Session].Of(*row.Event)
}

func (p *Pane) handle(message ui.Message) {
	switch m := message.(type) {
	case ui.OpenSession:
		p.openSession(m.Session)
	case ui.Visit:
		p.visit(m)
	case ui.VisitEvent:
		reader := p.sources.History
		ui.Load(p.env, nil, func(ctx context.Context) (history.Place, error) { return reader.Locate(ctx, m.Session, m.Seq) },
			func(place history.Place) { p.visit(ui.Visit{Place: place}) })
	case ui.ArchiveChanged:
		// This is for the journal and the notes. Other agents' commits must not keep the timeline
		// loading, and new events of its own sessions come at once with SessionsChanged.
		p.env.Throttled(&p.reloads, 200*time.Millisecond, p.reload)
	case ui.SessionsChanged:
		if slices.ContainsFunc(m.Sessions, p.lacks) {
			p.reload()
		}
	case ui.StatesChanged:
		if m.Open {
			p.reload()
		}
	case ui.FiguresDue, ui.OversightChanged:
		p.loadSummary()
	case ui.Submitted:
		if ui.Is(p.env.Focused(), ui.Pane) && p.Holds(m.Entry.Session) {
			p.filter = history.Filter{}
			p.follow()
		}
	case ui.LookedAway:
		p.leaveMarker()
	case ui.Forgotten:
		p.visits = nil
		if m.Open {
			p.loading.Cancel()
			p.seeking.Cancel()
			p.summarising.Cancel()
			*p = *New(p.env, p.sources)
		}
	}
}

func (p *Pane) place() history.Place {
	if p.wanted != nil {
		return *p.wanted
	}
	if row, ok := p.Row(); ok {
		return row.Place
	}
	return history.End(p.key)
}

// lacks reports whether the window was read before this change to one of its sessions.
func (p *Pane) lacks(session event.Session) bool {
	if i := p.window.Index(session.Key); i >= 0 {
		return session.Revision > p.window.Chain[i].Revision
	}
	return session.Key == p.key || session.Relation.Succeeds() && session.ParentKey() == p.key
}

func (p *Pane) reload() {
	if !p.loading.Postpone(p.reload) {
		p.load()
	}
}

// reach is how many rows are held each way: a screen, and more to scroll into while others load.
func (p *Pane) reach() int { return max(p.env.Area(nil).H+2, 24) + 16 }

func (p *Pane) load() {
	if p.key.IsZero() {
		return
	}
	request := history.Request{Around: p.place(), Filter: p.filter, Density: p.density, Reach: p.reach(), Known: p.window.Rows}
	if p.env.Session().Status.State.Live() {
		request.Last = p.key
	}
	following, reader := p.following, p.sources.History
	if following {
		request.Around = history.End(p.key)
	}
	ui.Load(p.env, &p.loading, func(ctx context.Context) (history.Window, error) { return reader.Load(ctx, request, following) }, p.show)
}

func (p *Pane) show(w history.Window) {
	place, first := p.place(), !p.loaded
	p.window, p.loaded, p.cursor = w, true, w.Nearest(place)
	if p.wanted != nil {
		p.wanted, p.line = nil, p.room/3
	}
	if head := w.Chain[len(w.Chain)-1]; head.Key != p.key { // after /clear or a reset
		p.key, p.pausedAt = head.Key, 0
		if p.following {
			p.chosen = head.Key
		}
	}
	for _, session := range w.Chain {
		if session.Revision > p.env.Catalog.Get(session.Key).Revision && session.LastSeq > 0 {
			p.env.Catalog.Put(session)
		}
	}
	if first || !p.summary.Current(w.Chain[len(w.Chain)-1]) {
		p.loadSummary()
	}
	if first {
		p.pausedAt = p.env.Session().LastSeq
		p.loadMarker()
	}
	if p.following {
		p.cursor = max(len(w.Rows)-1, 0)
	} else if owed := p.owed; owed != 0 {
		p.owed = 0
		p.Move(owed)
	}
}
