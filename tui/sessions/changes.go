package sessions

import (
	"context"
	"maps"
	"slices"
	"time"

	"reins/internal/event"
	"reins/store"
	"reins/tui/ui"
)

// listedAtFirst is how many of the newest sessions are loaded until the operator looks further, so
// that the UI's memory and its work on each change do not grow with the archive.
const listedAtFirst = 1000

// reach is how much of the archive the catalog holds.
type reach struct {
	// partial says that older sessions were left out, and all that the operator has asked for them.
	partial, all bool
	// related holds the sessions whose families were asked for, and pending those not yet read.
	related map[event.SessionKey]bool
	pending []event.SessionKey
}

// sign follows a count that may be too low.
func (r reach) sign() string {
	if r.partial {
		return "+"
	}
	return ""
}

// loadAll is for a filter, a whole group and the end of the list.
func (p *Pane) loadAll() {
	p.reach.all = true
	if p.reach.partial {
		p.loadChanges()
	}
}

// loadRelatives completes the trees of sessions that may be older than the newest.
func (p *Pane) loadRelatives(keys ...event.SessionKey) {
	r, before := &p.reach, len(p.reach.pending)
	for _, key := range keys {
		if r.partial && !key.IsZero() && !r.related[key] {
			r.related[key], r.pending = true, append(r.pending, key)
		}
	}
	if len(r.pending) > before {
		p.loadChanges()
	}
}

// request is what the catalog has, and what it lacks.
type request struct {
	revision, erasures int64
	// anew asks for the sessions whether or not they changed: all, or the newest.
	anew, all bool
	// relatives are read with their families.
	relatives []event.SessionKey
}

// changes is the answer to a request.
type changes struct {
	request
	partial  bool
	sessions []event.Session
	families []event.Session
}

func (s Sources) read(ctx context.Context, r request, listed []event.SessionKey) (found changes, err error) {
	found.request = r
	found.erasures, err = s.Erasures(ctx)
	if err == nil {
		found.revision, err = s.Revision(ctx) // before the sessions, so that no change falls between the two
	}
	if err != nil {
		return found, err
	}
	found.anew = r.anew || r.revision == 0 || found.erasures != r.erasures
	filter := store.SessionFilter{WithEmpty: true}
	if !found.anew {
		filter.AfterRevision = r.revision
	} else if !r.all {
		filter.Limit = listedAtFirst
	}
	found.sessions, err = s.List(ctx, filter)
	found.partial = filter.Limit > 0 && len(found.sessions) == filter.Limit
	if found.partial {
		r.relatives = slices.Concat(r.relatives, listed)
		for _, session := range found.sessions {
			r.relatives = append(r.relatives, session.Key)
		}
	}
	if err == nil && len(r.relatives) > 0 {
		found.families, err = s.Families(ctx, r.relatives)
	}
	return found, err
}

// loadChanges reads the sessions that changed, or reads them anew after some were erased.
func (p *Pane) loadChanges() {
	if p.loading.Postpone(p.loadChanges) {
		return
	}
	r := request{revision: p.revision, erasures: p.erasures, anew: p.reach.all && p.reach.partial, all: p.reach.all, relatives: p.reach.pending}
	p.reach.pending = nil
	var listed []event.SessionKey
	if !r.all {
		listed = slices.Collect(maps.Keys(p.env.Catalog.All))
	}
	ui.Load(p.env, &p.loading, func(ctx context.Context) (changes, error) { return p.sources.read(ctx, r, listed) }, p.apply)
}

func (p *Pane) apply(found changes) {
	c := p.env.Catalog
	if found.anew {
		p.reach.partial = found.partial
	} else if !p.reach.all {
		found.sessions = p.withoutOld(found.sessions)
	}
	sessions := slices.Concat(found.sessions, found.families)
	if found.erasures != p.erasures && c.Loaded {
		wasLogged := p.env.Session().LastSeq > 0
		c.KeepOnly(sessions)
		p.env.Send(ui.Forgotten{Open: wasLogged && c.All[p.env.Open.Key()] == nil})
	}
	p.revision, p.erasures = found.revision, found.erasures
	for _, session := range sessions {
		if session.LastSeq > 0 || c.All[session.Key] != nil {
			c.Put(session)
		}
	}
	if !c.Loaded || len(sessions) > 0 {
		c.Loaded = true
		p.env.Send(ui.SessionsChanged{Sessions: sessions})
		p.openBest()
	}
	if p.filter != "" && found.anew && found.all && p.Len() > 0 && p.indexOfChosen() < 0 {
		p.Move(0) // the filter's first match may have only now arrived
	}
	if p.reach.all {
		p.loadAll() // the operator may have asked while this was read
	}
	if found.partial {
		p.loadRelatives(c.Running()...)
	}
}

// withoutOld leaves out the history that an index brings in once the catalog has its fill of newer sessions.
func (p *Pane) withoutOld(sessions []event.Session) []event.Session {
	all := p.env.Catalog.All
	isNew := func(s event.Session) bool {
		return all[s.Key] == nil && all[s.ParentKey()] == nil && !p.reach.related[s.Key]
	}
	if len(all) < listedAtFirst || !slices.ContainsFunc(sessions, isNew) {
		return sessions
	}
	var times []time.Time
	for _, s := range all {
		times = append(times, s.UpdatedAt)
	}
	slices.SortFunc(times, time.Time.Compare)
	oldest, count := times[len(times)-listedAtFirst], len(sessions)
	sessions = slices.DeleteFunc(sessions, func(s event.Session) bool { return isNew(s) && s.UpdatedAt.Before(oldest) })
	p.reach.partial = p.reach.partial || len(sessions) < count
	return sessions
}
