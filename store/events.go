package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"reins/internal/event"
)

// Event is what a list needs of an event. Body reads its content.
type Event struct {
	Session event.SessionKey
	// Seq counts from 1, in the order of the log.
	Seq  int
	Time time.Time
	// ApproxTime says that the log has no time for it, so that this is when it was first seen.
	ApproxTime bool
	// AssumedOffset is that of the zone which Time was read in, where the log names none.
	AssumedOffset time.Duration
	Kind          event.Kind
	Tag           event.Tag
	Error         bool
	Tool          string
	Class         event.ToolClass
	// Summary is the start of the subject or the text, as one harmless line.
	Summary string
	// Digest is equal for events with the same tool and text.
	Digest int32
	Anchor Anchor
	// Pair is the Seq of a call's result or of a result's call, or zero.
	Pair int
	// Outcome is a call's result, once it has one.
	Outcome *Outcome
	// Child is the id of the subagent session that a call or result belongs to.
	Child string
	// Copy says that another session owns this event.
	Copy bool
	// Retracted says that the agent removed it from the model's view: see also Window.
	Retracted bool
	Sidechain bool
	// Echo says that it is a subagent's event, repeated in its parent's log.
	Echo bool
	// Added and Removed count an edit's lines.
	Added, Removed int
	// TokensBefore and TokensAfter are the context around a compaction, where the log tells.
	TokensBefore, TokensAfter int64

	row    *eventRow
	layout event.Layout
}

// Outcome is how a tool call ended.
type Outcome struct {
	Time    time.Time
	Error   bool
	Tag     event.Tag
	Summary string
	Digest  int32
}

// Anchor names an event in a way that survives a rebuild, which may change its Seq. The journal
// may keep one, as three integers that mean nothing outside this package.
type Anchor struct{ Key, Stream, Offset int64 }

const (
	listColumns = eventColumns + `, s.agent, s.name, coalesce(t.description ->> 'layout', ''),
		r.time, r.flags, r.tag, r.summary, r.digest, r.extra ->> 'child',
		(SELECT name FROM sessions WHERE agent = s.agent AND name = coalesce(e.extra ->> 'child', r.extra ->> 'child') || '@' || s.name)`
	listJoins = ` CROSS JOIN sessions s ON s.id = e.session CROSS JOIN streams t ON t.id = e.stream
		LEFT JOIN events r ON e.kind = 3 AND e.pair > 0 AND r.session = e.session AND r.seq = e.pair `
)

func scanEvent(row scanner) (Event, error) {
	var e Event
	var resultTime, resultFlags, resultDigest sql.NullInt64
	var resultTag, resultSummary, resultChild, namesake sql.NullString
	r, err := scanEventRow(row, &e.Session.Agent, &e.Session.ID, &e.layout,
		&resultTime, &resultFlags, &resultTag, &resultSummary, &resultDigest, &resultChild, &namesake)
	e.row, e.Seq, e.Pair, e.Time = r, int(r.seq), int(r.pair), time.UnixMilli(r.time).UTC()
	e.Kind, e.Tag, e.Tool, e.Class, e.Summary, e.Digest = r.kind, r.tag, r.tool, r.class, r.summary, int32(r.digest)
	e.Anchor = Anchor{r.key, r.record.stream, r.record.start}
	e.ApproxTime, e.Error, e.Copy = r.flags.has(flagApproxTime), r.flags.has(flagError), r.flags.has(flagCopy)
	e.Retracted, e.Sidechain, e.Echo = r.flags.has(flagRetracted), r.flags.has(flagSidechain), r.flags.has(flagEcho)
	e.Child, e.Added, e.Removed = r.extra.Child, r.extra.Added, r.extra.Removed
	e.TokensBefore, e.TokensAfter = r.extra.TokensBefore, r.extra.TokensAfter
	e.AssumedOffset = time.Duration(r.extra.Offset) * time.Second
	if resultTime.Valid {
		e.Outcome = &Outcome{Time: fromMillis(resultTime.Int64), Error: flags(resultFlags.Int64).has(flagError),
			Tag: event.Tag(resultTag.String), Summary: resultSummary.String, Digest: int32(resultDigest.Int64)}
	}
	e.Child = cmp.Or(namesake.String, e.Child, resultChild.String)
	return e, err
}

// EventFilter narrows a session's events. Zero fields do not.
type EventFilter struct {
	// From and To are inclusive.
	From, To int
	Kinds    []event.Kind
	Tool     string
	Class    event.ToolClass
	// Errors keeps errors and failed results.
	Errors bool
	Since  time.Time
	// Folded leaves out the results that are the Outcome of a call.
	Folded bool
	// Own leaves out copied history.
	Own bool
	// Limit keeps the first events that match or, with Last, the last ones.
	Limit int
	Last  bool
}

// List returns a session's events in order. A session that is not in the archive has none.
func (s Events) List(ctx context.Context, key event.SessionKey, filter EventFilter) ([]Event, error) {
	kinds := make([]int64, len(filter.Kinds))
	for i, kind := range filter.Kinds {
		kinds[i] = kindCode(kind)
	}
	var where conditions
	where.addIf(true, `e.session = (SELECT id FROM sessions WHERE name = ? AND agent = ?)`, key.ID, key.Agent)
	where.addIf(filter.From > 0, `e.seq >= ?`, filter.From)
	where.addIf(filter.To > 0, `e.seq <= ?`, filter.To)
	where.addIf(len(kinds) > 0, `e.kind IN (SELECT value FROM json_each(?))`, idList(kinds))
	where.addIf(filter.Tool != "", `e.tool = ? COLLATE NOCASE`, filter.Tool)
	where.addIf(filter.Class != "", `e.class = ?`, filter.Class)
	where.addIf(filter.Errors, `e.flags & 2`)
	where.addIf(filter.Folded, `NOT (e.kind = ? AND e.pair > 0)`, kindCode(event.KindToolResult))
	where.addIf(filter.Own, `e.flags & 1 = 0`)
	where.addIf(!filter.Since.IsZero(), `e.time >= ?`, toMillis(filter.Since))
	order := ` ORDER BY e.seq`
	if filter.Last {
		order += ` DESC`
	}
	events, err := collect(ctx, s.db, scanEvent, `SELECT `+listColumns+` FROM events e INDEXED BY events_by_seq`+listJoins+
		where.String()+order+` LIMIT ?`, append(where.args, sqlLimit(filter.Limit))...)
	if filter.Last {
		slices.Reverse(events)
	}
	return events, err
}

// Each visits the events that List would return, holding only a page of them at a time.
func (s Events) Each(ctx context.Context, key event.SessionKey, filter EventFilter, visit func(Event) error) error {
	const pageSize = 500
	for {
		page := filter
		if filter.Limit == 0 {
			page.Limit, page.Last = pageSize, false
		}
		events, err := s.List(ctx, key, page)
		for _, e := range events {
			if err == nil {
				err = visit(e)
			}
		}
		if err != nil || filter.Limit != 0 || len(events) < pageSize {
			return err
		}
		filter.From = events[len(events)-1].Seq + 1
	}
}

// Get returns the event at seq, or ErrNotFound.
func (s Events) Get(ctx context.Context, key event.SessionKey, seq int) (Event, error) {
	events, err := s.List(ctx, key, EventFilter{From: seq, Limit: 1})
	if err == nil && (len(events) == 0 || events[0].Seq != seq) {
		err = fmt.Errorf("event %d of session %s: %w", seq, key.ID, ErrNotFound)
	}
	if err != nil {
		return Event{}, err
	}
	return events[0], nil
}

// SeqOf returns the event that an anchor names. If a later decoder knows it by another key, that
// is the last event up to the same record; if there is none, zero.
func (s Events) SeqOf(ctx context.Context, key event.SessionKey, anchor Anchor) (int, error) {
	return scanValue[int](s.db.QueryRowContext(ctx, `SELECT coalesce(
			(SELECT seq FROM events WHERE key = ?3 AND +session = s.id),
			(SELECT seq FROM events WHERE session = s.id AND stream = ?4 AND start <= ?5 ORDER BY start DESC, seq LIMIT 1), 0)
		FROM (SELECT (SELECT id FROM sessions WHERE name = ?1 AND agent = ?2) AS id) s`,
		key.ID, key.Agent, anchor.Key, anchor.Stream, anchor.Offset))
}
