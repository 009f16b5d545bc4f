package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"reins/internal/event"
	"reins/store/query"
)

// errEnough ends a search that has found as many hits as were asked for.
var errEnough = errors.New("enough hits")

// EachHit visits the events and the notes that match. History that a fork copied is found once.
// A note is a hit of event.KindNote at its event's Seq, with the time at which it was written.
// With options.Best, notes come first.
func (s Index) EachHit(ctx context.Context, q query.Query, options SearchOptions, visit func(Hit) error) error {
	notes, err := s.noteHits(ctx, q, options)
	if err != nil {
		return err
	}
	found := 0
	emit := func(hit Hit) error {
		err := visit(hit)
		found++
		if err == nil && found == options.Limit {
			return errEnough
		}
		return err
	}
	emitNotesAfter := func(position Position) (err error) {
		for ; err == nil && len(notes) > 0 && (options.Best || notes[0].Position > position); notes = notes[1:] {
			err = emit(notes[0])
		}
		return err
	}
	if q, wanted := withoutNotes(q); wanted {
		err = s.eachEventHit(ctx, q, options, func(hit Hit) error {
			if err := emitNotesAfter(hit.Position); err != nil {
				return err
			}
			return emit(hit)
		})
	}
	if err == nil {
		err = emitNotesAfter(0)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	if text, differs := q.AsText(); differs && err == nil && found == 0 {
		return s.EachHit(ctx, text, options, visit)
	}
	return err
}

// HitTimes returns the time of every hit that EachHit would visit, newest first.
func (s Index) HitTimes(ctx context.Context, q query.Query, options SearchOptions) ([]time.Time, error) {
	var times []time.Time
	notes, err := s.noteHits(ctx, q, options)
	if q, wanted := withoutNotes(q); wanted && err == nil {
		times, err = s.eventHitTimes(ctx, q, options)
	}
	for _, note := range notes {
		at, _ := slices.BinarySearchFunc(times, note.Time, func(a, b time.Time) int { return b.Compare(a) })
		times = slices.Insert(times, at, note.Time)
	}
	if text, differs := q.AsText(); differs && err == nil && len(times) == 0 {
		return s.HitTimes(ctx, text, options)
	}
	return times, err
}

// withoutNotes returns the query for events, and whether any event could pass it.
func withoutNotes(q query.Query) (_ query.Query, wanted bool) {
	eventKinds := func(kinds []event.Kind) []event.Kind { return slices.DeleteFunc(slices.Clone(kinds), isNote) }
	anyKind := len(q.Kinds.Only) == 0
	q.Kinds.Only, q.Kinds.Except = eventKinds(q.Kinds.Only), eventKinds(q.Kinds.Except)
	return q, anyKind || len(q.Kinds.Only) > 0
}

func isNote(kind event.Kind) bool { return kind == event.KindNote }

// noteHits returns the notes that match, newest first. They are few, so they need no index.
func (s *database) noteHits(ctx context.Context, q query.Query, options SearchOptions) ([]Hit, error) {
	if !q.Kinds.Passes(isNote) || len(q.Tools.Only)+len(q.Errors.Only) > 0 {
		return nil, nil
	}
	if some, err := scanValue[bool](s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM notes)`)); err != nil || !some {
		return nil, err
	}
	sessions, narrowed, err := s.sessionsFor(ctx, q, options)
	if err != nil {
		return nil, err
	}
	var where conditions
	where.addIf(narrowed, `(agent, session) IN (SELECT agent, name FROM sessions WHERE id IN (SELECT value FROM json_each(?)))`, idList(sessions))
	where.addIf(!q.Since.IsZero(), `created_at >= ?`, toMillis(q.Since))
	where.addIf(!q.Until.IsZero(), `created_at < ?`, toMillis(q.Until))
	notes, err := s.readNotes(ctx, where)
	if err != nil {
		return nil, err
	}
	var hits []Hit
	var position Position
	for _, note := range notes {
		position = max(Position(firstID(note.CreatedAt)), position+1)
		if options.After != 0 && position >= options.After || !q.Matches(note.Text) {
			continue
		}
		e, err := s.noteEvent(ctx, note)
		if errors.Is(err, ErrNotFound) {
			continue // its session is being rebuilt
		} else if err != nil {
			return nil, err
		}
		hits = append(hits, Hit{Event: e, Text: note.Text, Snippet: q.Snippet(note.Text), Position: position})
	}
	slices.Reverse(hits)
	return hits, nil
}

// noteEvent describes a note. Body and Raw read the event that it is on.
func (s *database) noteEvent(ctx context.Context, note Note) (Event, error) {
	seq, err := s.events().SeqOf(ctx, note.Session, note.anchor)
	if err != nil {
		return Event{}, err
	}
	on, err := s.events().Get(ctx, note.Session, max(seq, 1))
	return Event{Session: note.Session, Seq: on.Seq, Time: note.CreatedAt, Kind: event.KindNote, Summary: summarise(note.Text, summarySize),
		Anchor: on.Anchor, row: on.row, layout: on.layout}, err
}
