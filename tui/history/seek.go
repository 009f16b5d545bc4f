package history

import (
	"context"
	"slices"
	"time"

	"reins/internal/event"
	"reins/store"
)

// Seek returns the nearest row of the window's chain after a place, or with back before it, that the
// filter passes. It is the zero place if there is none.
func (r Reader) Seek(ctx context.Context, w Window, from Place, filter Filter, back bool) (Place, error) {
	step := 1
	if back {
		step = -1
	}
	for i := w.Index(from.Session); i >= 0 && i < len(w.Chain); i += step {
		places, err := r.near(ctx, w.Chain[i].Key, from, filter, back)
		places = slices.DeleteFunc(places, func(p Place) bool { return w.Compare(p, from) != step })
		if err != nil {
			return Place{}, err
		}
		if len(places) > 0 {
			return slices.MinFunc(places, func(a, b Place) int { return step * a.compare(b) }), nil
		}
	}
	return Place{}, nil
}

// near returns places of one session that the filter passes, the nearest to from among them.
func (r Reader) near(ctx context.Context, key event.SessionKey, from Place, filter Filter, back bool) (places []Place, _ error) {
	if filter.Notes {
		notes, err := r.archive.Notes.List(ctx, key)
		for _, n := range notes {
			places = append(places, Place{key, n.Seq, LayerNote, n.ID})
		}
		return places, err
	}
	// Calls that are made together end in any order, and after the row that shows them.
	const together = 16
	wanted := filter.events()
	wanted.Limit, wanted.Last = 2*together, back
	if key == from.Session && back {
		wanted.To = from.Seq + together
	} else if key == from.Session {
		wanted.From = from.Seq
	}
	events, err := r.archive.Events.List(ctx, key, wanted)
	for _, e := range events {
		places = append(places, PlaceOf(e))
	}
	return places, err
}

// SeekTime returns the first event of a chain that is not before a time, or else its end.
func (r Reader) SeekTime(ctx context.Context, chain []event.Session, at time.Time) (Place, error) {
	for _, session := range chain {
		if session.UpdatedAt.Before(at) {
			continue
		}
		events, err := r.archive.Events.List(ctx, session.Key, store.EventFilter{Since: at, Limit: 1})
		if err != nil {
			return Place{}, err
		}
		if len(events) > 0 {
			return PlaceOf(events[0]), nil
		}
	}
	return End(chain[len(chain)-1].Key), nil
}

// Locate returns the row that shows an event.
func (r Reader) Locate(ctx context.Context, key event.SessionKey, seq int) (Place, error) {
	e, err := r.archive.Events.Get(ctx, key, max(seq, 1))
	return PlaceOf(e), err
}

// Summary returns what a compaction left for the model, which some agents log as a later event.
func (r Reader) Summary(ctx context.Context, compaction store.Event) (string, error) {
	const within = 8
	near, err := r.archive.Events.List(ctx, compaction.Session, store.EventFilter{From: compaction.Seq, To: compaction.Seq + within})
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(near, func(n store.Event) bool { return n.Tag == event.TagSummary }); i >= 0 {
		compaction = near[i]
	}
	body, err := r.archive.Events.Body(ctx, compaction)
	return body.Text, err
}

// Compaction is a summary and what it replaced.
type Compaction struct {
	Summary string
	// Replaced is the latest of the Count events that the summary stands for.
	Replaced []Row
	Count    int
}

// ReadCompaction reads the compaction that is the event e.
func (r Reader) ReadCompaction(ctx context.Context, e store.Event) (Compaction, error) {
	const mostRows = 3000
	summary, err := r.Summary(ctx, e)
	c := Compaction{Summary: summary}
	if err != nil {
		return c, err
	}
	window, err := r.archive.Events.Window(ctx, e.Session)
	i := slices.IndexFunc(window.Compactions, func(c store.Compaction) bool { return c.Seq == e.Seq })
	if err != nil || i < 0 {
		return c, err
	}
	span := window.Compactions[i].Replaced
	c.Count = span.To - span.From
	if c.Count == 0 {
		return c, nil
	}
	events, err := r.archive.Events.List(ctx, e.Session, store.EventFilter{From: span.From, To: span.To - 1, Limit: mostRows, Last: true,
		Kinds: []event.Kind{event.KindPrompt, event.KindReply, event.KindToolCall}})
	for _, replaced := range events {
		c.Replaced = append(c.Replaced, rowOf(replaced))
	}
	return c, err
}
