package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"reins/internal/event"
	"reins/internal/session"
	"reins/store"
)

// point is a place in a history. Without a session, it is the end of one that has no set end.
type point struct {
	// Session is a long name, with the agent.
	Session string `json:"s,omitempty"`
	Seq     int    `json:"n,omitempty"`
}

func pointOf(e store.Event) point { return point{session.FullName(e.Session), e.Seq} }

// stretch is the events of one session that a reading wants. Its filter always has both ends.
type stretch struct {
	key    event.SessionKey
	filter store.EventFilter
}

func (s stretch) name() string { return session.FullName(s.key) }

func (s stretch) each(ctx context.Context, events eventReader, visit func(store.Event) error) error {
	if s.filter.To < max(s.filter.From, 1) {
		return nil
	}
	return events.Each(ctx, s.key, s.filter, visit)
}

// history is one session, or a lineage, as one run of events.
type history []stretch

func (v *view) historyOf(q eventsQuestion, named event.Session) history {
	sessions := []event.Session{named}
	if q.Lineage {
		sessions = v.lineage(named)
	}
	var h history
	for i, s := range sessions {
		// What lies just before a session, or at the end of a lineage, is not some subagent's work.
		if s.TopLevel() || s.Key == named.Key || q.Around+q.Last == 0 {
			// Later sessions leave out what they copied from the earlier ones.
			h = append(h, stretch{s.Key, store.EventFilter{From: 1, To: s.LastSeq, Kinds: q.Kinds, Own: i > 0}})
		}
	}
	return h
}

// historyAt returns the history that a cursor is in.
func (v *view) historyAt(q eventsQuestion, place eventsPlace) (history, error) {
	session, err := v.resolve(cmp.Or(place.Named, place.Next.Session))
	if err != nil {
		return nil, err
	}
	h := v.historyOf(q, session)
	if !slices.ContainsFunc(h, func(s stretch) bool { return s.name() == place.Next.Session }) {
		return nil, errors.New("the cursor is in a session that is no longer there: start again without it")
	}
	return h, nil
}

// between returns the part of the history from one point to another, both included.
func (h history) between(first, last point) history {
	h = slices.Clone(h)
	if at := slices.IndexFunc(h, func(s stretch) bool { return s.name() == last.Session }); at >= 0 {
		h = h[:at+1]
		h[at].filter.To = min(h[at].filter.To, last.Seq)
	}
	if at := slices.IndexFunc(h, func(s stretch) bool { return s.name() == first.Session }); at >= 0 {
		h = h[at:]
		h[0].filter.From = first.Seq
	}
	return h
}

// nth returns the nth event from the start or from the end. If there are fewer, it is the farthest,
// and with none it is otherwise.
func (h history) nth(ctx context.Context, events eventReader, n int, fromEnd bool, otherwise point) (point, error) {
	h = slices.Clone(h)
	if fromEnd {
		slices.Reverse(h)
	}
	for _, s := range h {
		s.filter.Limit, s.filter.Last = n, fromEnd
		if n == 0 {
			break
		}
		first := true
		err := s.each(ctx, events, func(e store.Event) error {
			if first || !fromEnd {
				otherwise = pointOf(e)
			}
			first, n = false, n-1
			return nil
		})
		if err != nil {
			return point{}, err
		}
	}
	return otherwise, nil
}

// planReading turns a question into where to start and where to end.
func (v *view) planReading(ctx context.Context, q eventsQuestion) (h history, place eventsPlace, err error) {
	named, err := v.resolve(q.Session)
	if err != nil {
		return nil, place, err
	}
	h, name := v.historyOf(q, named), session.FullName(named.Key)
	if q.Lineage {
		place.Named = name
	}
	if q.From > 0 {
		place.Next, place.Offset = point{name, q.From}, q.Offset
	}
	if q.To > 0 {
		place.End = point{name, q.To}
	}
	switch {
	case q.Around > named.LastSeq:
		err = fmt.Errorf("there is no event %d: session %s ends at %d", q.Around, named.Key.ID, named.LastSeq)
	case q.Around > 0:
		centre := point{name, q.Around}
		place.Next, err = h.between(point{}, point{name, q.Around - 1}).nth(ctx, v.Events, q.context(), true, centre)
		if err == nil {
			place.End, err = h.between(point{name, q.Around + 1}, point{}).nth(ctx, v.Events, q.context(), false, centre)
		}
	case q.Last > 0:
		wanted := h.between(place.Next, place.End)
		place.End, err = wanted.nth(ctx, v.Events, 1, true, place.End)
		if err == nil {
			place.Next, err = wanted.nth(ctx, v.Events, q.Last, true, place.Next)
		}
	}
	return h, place, err
}
