package store

import (
	"context"
	"strings"
	"time"

	"reins/internal/event"
	"reins/store/query"
)

// Quarter is what a session's own events and model calls come to in a quarter of an hour. Every
// time zone's days and hours are made of whole quarters.
type Quarter struct {
	Start time.Time
	// FirstSeq is the quarter's first event.
	FirstSeq                                int
	Events, ToolErrors, Compactions, Limits int
	// ContextTokens is the size of the largest model call.
	ContextTokens int64
}

// Quarters returns the quarters in which a session has events, oldest first.
func (s Events) Quarters(ctx context.Context, key event.SessionKey) ([]Quarter, error) {
	const length = 15 * time.Minute
	return collect(ctx, s.db, func(row scanner) (Quarter, error) {
		var q Quarter
		var number int64
		err := row.Scan(&number, &q.FirstSeq, &q.Events, &q.ToolErrors, &q.Compactions, &q.Limits, &q.ContextTokens)
		q.Start = time.UnixMilli(number * length.Milliseconds()).UTC()
		return q, err
	}, `SELECT quarter, min(seq), count(seq), sum(kind = ?4 AND flags & 2), sum(kind = ?5), sum(kind = ?6), max(tokens) FROM (
			SELECT time / ?3 AS quarter, seq, kind, flags, 0 AS tokens FROM events INDEXED BY events_by_seq
			WHERE session = (SELECT id FROM sessions WHERE name = ?1 AND agent = ?2) AND flags & 1 = 0
			UNION ALL SELECT time / ?3, NULL, -1, 0, iif(prompt, prompt + output, (input + output + cache_read + cache_write) / max(calls, 1))
			FROM model_calls WHERE session = (SELECT id FROM sessions WHERE name = ?1 AND agent = ?2) AND flags & (1 | 16) = 0)
		GROUP BY quarter HAVING count(seq) > 0 ORDER BY quarter`,
		key.ID, key.Agent, length.Milliseconds(), kindCode(event.KindToolResult), kindCode(event.KindCompaction), kindCode(event.KindLimit))
}

// Activity counts a session's events in each of bars spans of time that end at end, oldest first.
// Its cost grows with the events of those spans, not with the length of the session.
func (s Events) Activity(ctx context.Context, key event.SessionKey, end time.Time, span time.Duration, bars int) ([]int, error) {
	counts, width := make([]int, bars), max(span.Milliseconds(), 1)
	start := toMillis(end) + 1 - int64(bars)*width
	err := eachRow(ctx, s.db, func(row scanner) error {
		var bar, count int
		err := row.Scan(&bar, &count)
		counts[bar] = count
		return err
	}, `SELECT (time - ?3) / ?4 AS bar, count(*) FROM events NOT INDEXED
		WHERE id BETWEEN ?5 AND ?6 + (SELECT id_drift FROM counters) AND time BETWEEN ?3 AND ?7
			AND session = (SELECT id FROM sessions WHERE name = ?1 AND agent = ?2) GROUP BY bar`,
		key.ID, key.Agent, start, width, firstID(time.UnixMilli(start)), firstID(end), toMillis(end))
	return counts, err
}

// CallsMentioning returns a session's own tool calls, from the event at from on, whose text has all the
// words of any of the phrases. The index finds them, so that only their bodies need to be read.
func (s Events) CallsMentioning(ctx context.Context, key event.SessionKey, from int, phrases []string) ([]Event, error) {
	id, err := scanValue[int64](s.db.QueryRowContext(ctx, `SELECT id FROM sessions WHERE name = ? AND agent = ?`, key.ID, key.Agent))
	if err != nil {
		return nil, notFound(err, key)
	}
	terms := make([]query.Term, len(phrases))
	for i, phrase := range phrases {
		terms[i] = query.Term{Words: strings.Fields(string(query.AppendWords(nil, phrase)))}
	}
	q := query.Query{Groups: [][]query.Term{terms}, Kinds: query.Filter[event.Kind]{Only: []event.Kind{event.KindToolCall}}}
	return collect(ctx, s.db, scanEvent, `SELECT `+listColumns+matchingEvents+listJoins+
		`WHERE words MATCH ? AND e.flags & 1 = 0 AND e.seq >= ? ORDER BY e.seq`, matchExpression(q, []int64{id}), from)
}

// Pairs returns the result of each call and the call of each result, by its Seq, in one query. The
// events must be of one session.
func (s Events) Pairs(ctx context.Context, events []Event) (map[int]Event, error) {
	pairs := make(map[int]Event, len(events))
	if len(events) == 0 {
		return pairs, nil
	}
	seqs := make([]int64, len(events))
	for i, e := range events {
		seqs[i] = int64(e.Pair)
	}
	err := eachRow(ctx, s.db, func(row scanner) error {
		e, err := scanEvent(row)
		redact(ctx, &e)
		pairs[e.Seq] = e
		return err
	}, `SELECT `+listColumns+` FROM json_each(?) k CROSS JOIN events e INDEXED BY events_by_seq`+listJoins+
		`WHERE e.session = ? AND e.seq = k.value`, idList(seqs), events[0].row.session)
	return pairs, err
}
