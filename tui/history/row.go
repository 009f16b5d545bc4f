// Package history reads a window of a timeline from the archive: the events of a chain of
// sessions, with the journal and the notes among them.
package history

import (
	"cmp"
	"math"
	"time"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
)

// Place names a row, and stays the same whatever is loaded or filtered.
type Place struct {
	Session event.SessionKey
	// Seq is the row's event, or the event that the row follows.
	Seq int
	// Layer and ID order the rows that follow one event.
	Layer Layer
	ID    int64
}

// Layer is what sort of row a place holds.
type Layer int

// The layers, in the order in which they stand at one event.
const (
	LayerStart Layer = iota - 1 // where a successor begins
	LayerEvent
	LayerNote
	LayerEntry
)

// At returns the place of an event.
func At(session event.SessionKey, seq int) Place { return Place{Session: session, Seq: seq} }

// End returns a place after all of a session's rows.
func End(session event.SessionKey) Place { return At(session, math.MaxInt32) }

// PlaceOf returns the row that shows an event: a result is in its call's row.
func PlaceOf(e store.Event) Place {
	if e.Kind == event.KindToolResult && e.Pair > 0 {
		return At(e.Session, e.Pair)
	}
	return At(e.Session, e.Seq)
}

// compare orders two places of one session.
func (p Place) compare(o Place) int {
	return cmp.Or(cmp.Compare(p.Seq, o.Seq), cmp.Compare(p.Layer, o.Layer), cmp.Compare(p.ID, o.ID))
}

// Row is one item of a timeline. Exactly one of Event, Entry, Note and Start is set.
type Row struct {
	Place
	Event *store.Event
	Entry *event.Entry
	Note  *store.Note
	Start *event.Session
	// Turn is set for a prompt that stands for its whole turn.
	Turn *store.Tally
	// Content is the start of the event's content, if the row shows any.
	Content *Content
}

func rowOf(e store.Event) Row {
	e.Summary = insight.Said(e.Kind, e.Summary)
	return Row{Place: PlaceOf(e), Event: &e}
}

// Time returns when the row's subject happened.
func (r Row) Time() time.Time {
	switch {
	case r.Event != nil:
		return r.Event.Time
	case r.Entry != nil:
		return r.Entry.CreatedAt
	case r.Note != nil:
		return r.Note.CreatedAt
	case r.Start != nil:
		return r.Start.StartedAt
	}
	return time.Time{}
}

// Is reports whether the row is an event of this kind.
func (r Row) Is(kind event.Kind) bool { return r.Event != nil && r.Event.Kind == kind }

// Failed reports whether the row is an error, or a call that ended in one.
func (r Row) Failed() bool {
	return r.Event != nil && (r.Event.Error || r.Event.Outcome != nil && r.Event.Outcome.Error)
}

// Filter chooses rows. The zero value shows all but the records that mean nothing to a reader.
type Filter struct {
	// Name is what the screen calls it.
	Name  string
	Kinds []event.Kind
	Tool  string
	Class event.ToolClass
	// Errors keeps what failed, Journal only actions and notices, and Notes only notes.
	Errors, Journal, Notes bool
	// Everything keeps the bookkeeping records too.
	Everything bool
}

func (f Filter) narrows() bool {
	return len(f.Kinds) > 0 || f.Tool != "" || f.Class != "" || f.Errors || f.Journal || f.Notes
}

func (f Filter) events() store.EventFilter {
	filter := store.EventFilter{Kinds: f.Kinds, Tool: f.Tool, Class: f.Class, Errors: f.Errors, Folded: !f.Errors}
	switch {
	case f.Tool != "" || f.Class != "":
		filter.Kinds = []event.Kind{event.KindToolCall}
	case len(f.Kinds) == 0 && !f.Everything:
		for _, kind := range event.Kinds() {
			if kind != event.KindOther {
				filter.Kinds = append(filter.Kinds, kind)
			}
		}
	}
	return filter
}

// Hides reports whether only Filter.Everything shows an event.
func Hides(e store.Event) bool {
	wordless := e.Summary == "" && (e.Kind == event.KindThinking || e.Kind == event.KindReply || e.Kind == event.KindSystem)
	return wordless || e.Kind == event.KindOther || e.Tag == event.TagContext
}

// Density is how much of each row is shown.
type Density int

// The densities.
const (
	Rows     Density = iota // a row an event, with the start of what was said
	Turns                   // a row a turn
	Expanded                // also the start of each diff, output and list
)
