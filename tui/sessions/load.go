package sessions

import (
	"context"
	"path/filepath"
	"slices"

	"reins/internal/event"
	"reins/internal/session"
	"reins/store"
	"reins/tui/catalog"
	"reins/tui/ui"
)

func (p *Pane) handle(message ui.Message) {
	switch message.(type) {
	case ui.Started:
		p.loadFirst()
	case ui.ArchiveChanged:
		p.loadChanges()
	case ui.StatesChanged:
		p.loadRelatives(p.env.Catalog.Running()...)
		p.openBest()
	case ui.FiguresDue:
		p.loadActivity()
		p.outdateVerdicts()
	}
}

// loadFirst shows the session of this directory, and the newest, without waiting for the whole catalog.
func (p *Pane) loadFirst() {
	const firstListed = 100
	show := func(sessions []event.Session) {
		if p.env.Catalog.Loaded {
			return
		}
		for _, session := range sessions {
			p.env.Catalog.Put(session)
		}
		p.openBest()
	}
	ui.Load(p.env, nil, func(ctx context.Context) ([]event.Session, error) {
		here, err := p.sources.Named(ctx, ".")
		return here[:min(len(here), 1)], err
	}, show)
	ui.Load(p.env, nil, func(ctx context.Context) ([]event.Session, error) {
		return p.sources.List(ctx, store.SessionFilter{Limit: firstListed})
	}, show)
	ui.Try(p.env, nil, func(context.Context) (string, error) { return filepath.EvalSymlinks(p.env.Cwd) },
		func(resolved string, _ error) { // a directory that is gone has no sessions
			p.realCwd = resolved
			p.openBest()
		})
}

// openBest keeps the best session open until the operator takes over: the one in this directory,
// or else the first of the list. With several and none here, the list has the focus.
func (p *Pane) openBest() {
	open := p.env.Open
	if p.env.Touched && !open.Key().IsZero() {
		return
	}
	tops := p.trees()
	if len(tops) == 0 {
		return
	}
	here := slices.IndexFunc(tops, func(s *catalog.Session) bool {
		return s.Host == "" && (session.IsHere(s.Session, p.env.Cwd) || session.IsHere(s.Session, p.realCwd))
	})
	best := tops[max(here, 0)].Key
	p.env.Send(ui.Focus{Sessions: here < 0 && len(tops) > 1})
	if open.Key() != best && !slices.ContainsFunc(open.Chain(), func(s event.Session) bool { return s.Key == best }) {
		p.env.Send(ui.OpenSession{Session: best})
	}
}

// loadActivity reads the sparklines of the sessions that have any activity to show.
func (p *Pane) loadActivity() {
	const most = 100
	var keys []event.SessionKey
	now := p.env.Now
	for key, s := range p.env.Catalog.All {
		if now.Sub(s.UpdatedAt) > catalog.ActivityBars*catalog.ActivitySpan {
			s.Activity = nil
		} else if len(keys) < most {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 || p.loadingActivity.Busy() {
		return
	}
	ui.Load(p.env, &p.loadingActivity, func(ctx context.Context) (counts [][]int, err error) {
		counts = make([][]int, len(keys))
		for i := 0; err == nil && i < len(keys); i++ {
			counts[i], err = p.sources.Activity(ctx, keys[i], now, catalog.ActivitySpan, catalog.ActivityBars)
		}
		return counts, err
	}, func(counts [][]int) {
		for i, key := range keys {
			p.env.Catalog.Get(key).Activity = counts[i]
		}
	})
}
