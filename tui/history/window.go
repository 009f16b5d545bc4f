package history

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"reins/internal/event"
	"reins/store"
)

// Request asks for the rows around a place.
type Request struct {
	Around  Place
	Filter  Filter
	Density Density
	// Reach is the least number of rows to read each way.
	Reach int
	// Last, if set, ends the chain, whatever has succeeded it.
	Last event.SessionKey
	// Known is an earlier window, whose contents and tallies need not be read again.
	Known []Row
}

// Window is consecutive rows of a timeline.
type Window struct {
	// Chain is the sessions that read as one history, oldest first.
	Chain []event.Session
	Rows  []Row
	// AtStart and AtEnd say that the timeline has nothing before or after the rows.
	AtStart, AtEnd bool
}

// Index returns the position in the chain of a session, or -1.
func (w Window) Index(key event.SessionKey) int {
	return slices.IndexFunc(w.Chain, func(s event.Session) bool { return s.Key == key })
}

// Compare orders two places of the chain.
func (w Window) Compare(a, b Place) int {
	if a.Session == b.Session {
		return a.compare(b)
	}
	return cmp.Compare(w.Index(a.Session), w.Index(b.Session))
}

// Nearest returns the index of the first row that is not before a place, or else of the last row.
func (w Window) Nearest(place Place) int {
	i, _ := slices.BinarySearchFunc(w.Rows, place, func(r Row, p Place) int { return w.Compare(r.Place, p) })
	return max(min(i, len(w.Rows)-1), 0)
}

// chain is Relatives.Chain that also takes a session that has no log yet.
func (r Reader) chain(ctx context.Context, key event.SessionKey) ([]event.Session, error) {
	chain, err := r.relatives.Chain(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return []event.Session{{Key: key}}, nil
	}
	return chain, err
}

// Load reads a window. With toEnd, it is the end of the whole chain instead of Request.Around.
func (r Reader) Load(ctx context.Context, request Request, toEnd bool) (Window, error) {
	chain, err := r.chain(ctx, request.Around.Session)
	if err != nil {
		return Window{}, err
	}
	if i := (Window{Chain: chain}).Index(request.Last); i >= (Window{Chain: chain}).Index(request.Around.Session) {
		chain = chain[:i+1]
	}
	if toEnd {
		request.Around = End(chain[len(chain)-1].Key)
	}
	l := loader{Reader: r, Request: request, window: Window{Chain: chain},
		known: make(map[Place]Row, len(request.Known)), spans: map[event.SessionKey]store.SeqRange{}}
	for _, row := range request.Known {
		l.known[row.Place] = row
	}
	before, atStart, err := l.walk(ctx, true)
	if err != nil {
		return Window{}, err
	}
	after, atEnd, err := l.walk(ctx, false)
	if err != nil {
		return Window{}, err
	}
	w := Window{Chain: chain, Rows: append(before, after...), AtStart: atStart, AtEnd: atEnd}
	w.Rows, err = l.withJournal(ctx, w)
	if err != nil {
		return Window{}, err
	}
	return w, l.fill(ctx, w.Rows)
}

type loader struct {
	Request
	Reader
	window Window
	known  map[Place]Row
	// spans holds, for each session that was read, the events that the window covers.
	spans map[event.SessionKey]store.SeqRange
}

// walk reads rows away from the place, through the chain, until it has enough or there are no more.
func (l *loader) walk(ctx context.Context, back bool) (rows []Row, exhausted bool, _ error) {
	chain, step, seq := l.window.Chain, 1, l.Around.Seq
	if back {
		step, seq = -1, seq-1
	}
	for i := l.window.Index(l.Around.Session); i >= 0 && i < len(chain); {
		if len(rows) >= l.Reach {
			return rows, false, nil
		}
		events, err := l.page(ctx, chain[i].Key, seq, back)
		if err != nil {
			return nil, false, err
		}
		rows, err = l.appendRows(ctx, rows, events)
		if err != nil {
			return nil, false, err
		}
		reached := End(chain[i].Key).Seq
		switch {
		case len(events) == l.pageSize() && back:
			reached = events[0].Seq
		case len(events) == l.pageSize():
			reached = events[len(events)-1].Seq
		case back:
			reached = 0
		}
		l.cover(chain[i].Key, seq, reached)
		seq = reached + step
		if len(events) < l.pageSize() {
			i, seq = i+step, math.MaxInt32-reached
		}
	}
	return rows, true, nil
}

// pageSize allows for a few events that have no row.
func (l *loader) pageSize() int { return l.Reach + l.Reach/8 }

func (l *loader) cover(key event.SessionKey, a, b int) {
	span, known := l.spans[key]
	if !known {
		span = store.SeqRange{From: a, To: a}
	}
	l.spans[key] = store.SeqRange{From: min(span.From, a, b), To: max(span.To, a, b)}
}

func (l *loader) page(ctx context.Context, key event.SessionKey, seq int, back bool) ([]store.Event, error) {
	if l.Filter.Journal || l.Filter.Notes || back && seq < 1 {
		return nil, nil
	}
	filter := l.Filter.events()
	if l.Density == Turns {
		filter = store.EventFilter{Kinds: []event.Kind{event.KindPrompt, event.KindCompaction, event.KindLimit}}
	}
	filter.Limit, filter.Last = l.pageSize(), back
	if back {
		filter.To = seq
	} else {
		filter.From = seq
	}
	return l.archive.Events.List(ctx, key, filter)
}

func (l *loader) appendRows(ctx context.Context, rows []Row, events []store.Event) ([]Row, error) {
	for _, e := range events {
		if place := PlaceOf(e); place.Seq != e.Seq {
			var err error
			if call := l.known[place]; call.Failed() {
				e = *call.Event
			} else {
				e, err = l.archive.Events.Get(ctx, e.Session, place.Seq)
			}
			if err != nil {
				return nil, err
			}
		}
		if l.Filter.Everything || !Hides(e) {
			rows = append(rows, rowOf(e))
		}
	}
	return rows, nil
}

// withJournal adds the rows that are not events, and sorts them all.
func (l *loader) withJournal(ctx context.Context, w Window) ([]Row, error) {
	rows := w.Rows
	for i, session := range w.Chain {
		span, read := l.spans[session.Key]
		if !read {
			continue
		}
		others, err := l.journal(ctx, session.Key)
		if err != nil {
			return nil, err
		}
		if i > 0 && !l.Filter.narrows() {
			others = append(others, Row{Place: Place{Session: session.Key, Layer: LayerStart}, Start: &w.Chain[i]})
		}
		for _, row := range others {
			if !l.mergeSteer(rows, row) && row.Seq >= span.From && row.Seq <= span.To {
				rows = append(rows, row)
			}
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return w.Compare(a.Place, b.Place) })
	return slices.CompactFunc(rows, func(a, b Row) bool { return a.Place == b.Place }), nil
}

// mergeSteer puts a delivered steer in the place of the event that has the same text, if that is among the rows.
func (l *loader) mergeSteer(rows []Row, steer Row) (merged bool) {
	if steer.Entry == nil || !slices.Contains([]event.Verb{event.VerbSteer, event.VerbUndo, event.VerbStart}, steer.Entry.Verb) || l.Filter.Everything {
		return false
	}
	steer.Place = At(steer.Session, steer.Entry.ProofSeq)
	i := slices.IndexFunc(rows, func(r Row) bool { return r.Place == steer.Place && (r.Is(event.KindPrompt) || r.Is(event.KindSystem)) })
	if i >= 0 && l.Density != Turns {
		rows[i] = steer
	}
	return i >= 0
}

func (l *loader) journal(ctx context.Context, key event.SessionKey) (rows []Row, _ error) {
	if !l.Filter.narrows() || l.Filter.Journal || slices.Contains(l.Filter.Kinds, event.KindPrompt) {
		entries, err := l.archive.Journal.List(ctx, store.EntryFilter{Session: key})
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			rows = append(rows, Row{Place: Place{key, e.AfterSeq, LayerEntry, e.ID}, Entry: &e})
		}
	}
	if l.Filter.narrows() && !l.Filter.Notes {
		return rows, nil
	}
	notes, err := l.archive.Notes.List(ctx, key)
	for _, n := range notes {
		rows = append(rows, Row{Place: Place{key, n.Seq, LayerNote, n.ID}, Note: &n})
	}
	return rows, err
}
