package tui

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"reins/actions/guard"
	"reins/actions/loop"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/price"
	"reins/store"
	"reins/tui/history"
)

// summary is what is known of the open chain as a whole.
type summary struct {
	// windows says what the model sees, as of the counts in marks.
	windows map[event.SessionKey]store.Window
	marks   map[event.SessionKey]marks
	// began is the time of the chain's first event, which a log may date before its session's start.
	began time.Time
	// others is the usage of all that worked for the chain but its latest session.
	others event.Usage
	meters []guard.Meter
	// run is set if a run started the chain's latest session.
	run      *loop.Run
	runState loop.State
	runCost  price.Cost
}

type marks struct{ prompts, compactions, lastPrompt int }

func (s summary) current(session event.Session) bool {
	known, ok := s.marks[session.Key]
	return ok && known.prompts == session.Prompts && known.compactions == session.Compactions
}

func (s summary) outdated(chain []event.Session) bool {
	return len(chain) > 0 && !s.current(chain[len(chain)-1])
}

func (s summary) lastPrompt(key event.SessionKey) int { return s.marks[key].lastPrompt }

func (s summary) replaced(row history.Row) int {
	if row.Is(event.KindCompaction) {
		for _, c := range s.windows[row.Session].Compactions {
			if c.Seq == row.Seq {
				return c.Replaced.To - c.Replaced.From
			}
		}
	}
	return 0
}

func (m *model) loadSummary() {
	t := &m.timeline
	if !t.loaded || t.summarising.postpone(m.loadSummary) {
		return
	}
	key, chain, old := t.key, t.window.Chain, t.summary
	loadInto(m, &t.summarising, func(ctx context.Context) (summary, error) {
		s, err := summarise(ctx, m.app.Store, chain, old)
		if head := chain[len(chain)-1]; err == nil && head.LastSeq > 0 {
			err = s.readOversight(ctx, m.app, head.Key)
		}
		return s, err
	}, func(s summary) {
		if key == t.key {
			t.summary = s
		}
	})
}

func summarise(ctx context.Context, archive *store.Store, chain []event.Session, old summary) (summary, error) {
	s := summary{windows: map[event.SessionKey]store.Window{}, marks: map[event.SessionKey]marks{}}
	first, err := archive.Events.List(ctx, chain[0].Key, store.EventFilter{Own: true, Limit: 1})
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return s, err
	}
	s.began = append(first, store.Event{})[0].Time
	maps.Copy(s.windows, old.windows)
	maps.Copy(s.marks, old.marks)
	for _, session := range slices.DeleteFunc(slices.Clone(chain), func(s event.Session) bool { return s.LastSeq == 0 }) {
		family, err := archive.Sessions.Descendants(ctx, session.Key, func(r event.Relation) bool { return r == event.RelationSubagent })
		if err != nil {
			return s, err
		}
		for _, member := range family {
			if member.Key != chain[len(chain)-1].Key {
				s.others.Add(member.Usage)
			}
		}
		if old.current(session) {
			continue
		}
		if s.windows[session.Key], err = archive.Events.Window(ctx, session.Key); err != nil {
			return s, err
		}
		last, err := archive.Events.List(ctx, session.Key, store.EventFilter{Kinds: []event.Kind{event.KindPrompt}, Limit: 1, Last: true})
		if err != nil {
			return s, err
		}
		s.marks[session.Key] = marks{session.Prompts, session.Compactions, append(last, store.Event{})[0].Seq}
	}
	return s, nil
}

// readOversight reads the guard and the run that a session is under.
func (s *summary) readOversight(ctx context.Context, a *app.App, key event.SessionKey) error {
	rules, err := a.Guards.Get(ctx, key)
	if s.meters = rules.Meters; err != nil {
		return err
	}
	run, found, err := a.Runs.Of(ctx, key)
	if err != nil || !found {
		return err
	}
	s.run, s.runState = &run, run.Standing()
	s.runCost, err = a.Runs.Spend(ctx, run)
	return err
}

// cost is that of the whole chain, with its subagents.
func (m *model) cost() price.Cost {
	var usage event.Usage
	usage.Add(m.timeline.summary.others)
	usage.Add(m.catalog.get(m.timeline.key).Usage)
	return m.app.Prices.Cost(usage)
}

// span is how long the open chain has gone on, or zero if that is not known yet.
func (m *model) span() time.Duration {
	began := m.timeline.summary.began
	if chain := m.timeline.window.Chain; began.IsZero() && len(chain) > 0 && chain[0].LastSeq > 0 {
		began = chain[0].StartedAt
	}
	if began.IsZero() {
		return 0
	}
	return m.catalog.get(m.timeline.key).UpdatedAt.Sub(began)
}
