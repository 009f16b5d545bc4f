package tui

import (
	"context"
	"path/filepath"
	"time"

	"reins/actions"
	"reins/internal/event"
	"reins/internal/price"
	"reins/store"
)

// recentCrash is how long a crash counts as needing the operator.
const recentCrash = 12 * time.Hour

// catalog is every session, kept up by reading only those that changed.
type catalog struct {
	sessions map[event.SessionKey]*listed
	revision int64
	erasures int64
	loaded   bool
	snapshot *actions.Snapshot
	// active holds the top-level sessions that run or have crashed.
	active map[event.SessionKey]*listed

	today     price.Cost
	figuresAt time.Time

	loading, loadingFigures slot
}

// listed is a session with its live state and its place in the list's tree.
type listed struct {
	event.Session
	status   actions.Status
	activity []int

	children  []*listed
	successor *listed
	// urgency and latest cover the session and all beneath it.
	urgency int
	latest  time.Time
}

func newCatalog() catalog {
	return catalog{sessions: map[event.SessionKey]*listed{}, active: map[event.SessionKey]*listed{}}
}

// get never returns nil: a session that is not listed yet has only its key.
func (c *catalog) get(key event.SessionKey) *listed {
	if s, ok := c.sessions[key]; ok {
		return s
	}
	return &listed{Session: event.Session{Key: key}, status: actions.Status{State: event.StateUnknown}}
}

func (c *catalog) status(key event.SessionKey) actions.Status { return c.get(key).status }

func (c *catalog) put(session event.Session) {
	s := c.get(session.Key)
	s.Session, c.sessions[session.Key] = session, s
	c.observe(s)
}

func (c *catalog) observe(s *listed) {
	if c.snapshot != nil {
		s.status = c.snapshot.Status(s.Session)
	}
	if s.TopLevel() && (s.status.State.Live() || s.status.State == event.StateCrashed) {
		c.active[s.Key] = s
	} else {
		delete(c.active, s.Key)
	}
}

func busy(state event.State) bool { return state == event.StateWorking || state == event.StateBlocked }

func (s *listed) needsOperator(now time.Time) bool {
	state := s.status.State
	return state == event.StateBlocked || state == event.StateLimited || state == event.StateCrashed && now.Sub(s.UpdatedAt) < recentCrash
}

func (m *model) loadCatalog() {
	c := &m.catalog
	if c.loading.postpone(m.loadCatalog) {
		return
	}
	type changes struct {
		erasures int64
		sessions []event.Session
	}
	filter, erasures := store.SessionFilter{AfterRevision: c.revision, WithEmpty: true}, c.erasures
	loadInto(m, &c.loading, func(ctx context.Context) (found changes, err error) {
		if found.erasures, err = m.app.Store.Privacy.Erasures(ctx); err != nil {
			return found, err
		}
		if found.erasures != erasures {
			filter.AfterRevision = 0
		}
		found.sessions, err = m.app.Store.Sessions.List(ctx, filter)
		return found, err
	}, func(found changes) {
		changed := found.sessions
		if c.erasures = found.erasures; found.erasures != erasures && c.loaded {
			m.dropForgotten(changed)
		}
		for _, session := range changed {
			if c.revision = max(c.revision, session.Revision); session.LastSeq > 0 || c.sessions[session.Key] != nil {
				c.put(session)
			}
			if m.timeline.lacks(session) {
				m.reloadTimeline()
			}
		}
		if first := !c.loaded; first || len(changed) > 0 {
			c.loaded, m.list.stale = true, true
			m.selectUnasked()
		}
	})
}

// dropForgotten takes all sessions but those that remain off the screen, and any page that may quote them.
func (m *model) dropForgotten(remaining []event.Session) {
	c := &m.catalog
	known := c.sessions
	c.sessions, c.active = map[event.SessionKey]*listed{}, map[event.SessionKey]*listed{}
	for _, session := range remaining {
		if s := known[session.Key]; s != nil {
			c.sessions[s.Key] = s
		}
	}
	m.pages, m.timeline.trail, m.list.stale = nil, nil, true
	if key := m.timeline.key; c.sessions[key] == nil && known[key] != nil && known[key].LastSeq > 0 {
		m.timeline.loading.drop()
		m.timeline.seeking.drop()
		m.timeline.summarising.drop()
		m.timeline, m.dialog = newTimeline(), nil
	}
}

func (m *model) onSnapshot(snapshot *actions.Snapshot) {
	c := &m.catalog
	c.snapshot, m.list.stale = snapshot, true
	was := c.status(m.timeline.key).State
	for key, s := range c.sessions {
		if c.observe(s); s.LastSeq == 0 && !s.status.State.Live() {
			delete(c.sessions, key)
		}
	}
	for _, session := range snapshot.Unlogged() {
		if c.sessions[session.Key] == nil {
			c.put(session)
		}
	}
	if c.status(m.timeline.key).State != was {
		m.reloadTimeline()
		m.loadFigures()
	}
	m.selectUnasked()
	m.checkPlan()
	m.tick()
}

// loadFigures reads what is too costly to read on every change, and need not be as fresh.
func (m *model) loadFigures() {
	m.throttled(&m.timers.figures, 2*time.Second, func() {
		m.catalog.figuresAt = m.now
		m.loadToday()
		m.loadSummary()
		m.loadActivity()
	})
}

func (m *model) loadToday() {
	year, month, day := m.now.Date()
	filter := store.UsageFilter{Since: time.Date(year, month, day, 0, 0, 0, 0, time.Local)}
	if m.catalog.loadingFigures.busy() {
		return
	}
	loadInto(m, &m.catalog.loadingFigures, func(ctx context.Context) (price.Cost, error) {
		slices, err := m.app.Store.Spending.Usage(ctx, filter)
		var usage event.Usage
		for _, slice := range slices {
			usage.AddModel(slice.Model, slice.Spend)
		}
		return m.app.Prices.Cost(usage), err
	}, func(cost price.Cost) { m.catalog.today = cost })
}

// findFirstSession shows the session of this directory, and the newest, without waiting for the whole catalog.
func (m *model) findFirstSession() {
	const firstListed = 100
	load(m, func(ctx context.Context) ([]event.Session, error) { return m.app.Candidates(ctx, ".") }, func(here []event.Session) {
		if len(here) > 0 && !m.catalog.loaded {
			m.catalog.put(here[0])
			m.list.stale = true
			m.selectUnasked()
		}
	})
	load(m, func(ctx context.Context) ([]event.Session, error) {
		return m.app.Store.Sessions.List(ctx, store.SessionFilter{Limit: firstListed})
	}, func(newest []event.Session) {
		if m.catalog.loaded {
			return
		}
		for _, session := range newest {
			m.catalog.put(session)
		}
		m.list.stale = true
		m.selectUnasked()
	})
	load(m, func(context.Context) (string, error) {
		resolved, _ := filepath.EvalSymlinks(m.app.Cwd) // a directory that is gone has no sessions
		return resolved, nil
	}, func(resolved string) {
		m.list.trueCwd = resolved
		m.selectUnasked()
	})
}

// selectUnasked keeps the best session open until the operator takes over: the one in this
// directory, or else the first of the list. With several and none here, the list has the focus.
func (m *model) selectUnasked() {
	if m.touched && !m.timeline.key.IsZero() {
		return
	}
	roots := m.list.roots(m)
	if len(roots) == 0 {
		return
	}
	best, here := roots[0], false
	for _, s := range roots {
		if here = s.Cwd != "" && (s.Cwd == m.app.Cwd || s.Cwd == m.list.trueCwd); here {
			best = s
			break
		}
	}
	if m.list.focused = !here && len(roots) > 1; m.timeline.window.Index(best.Key) < 0 && m.timeline.key != best.Key {
		m.openSession(best.Key)
	}
}
