package store

import (
	"context"
	"time"

	"reins/internal/event"
)

// Tally is what a range of a session's events comes to.
type Tally struct {
	ToolCalls, Errors int
	// End is the time of the latest event.
	End time.Time
}

// Tally counts the events in a range.
func (s Events) Tally(ctx context.Context, key event.SessionKey, span SeqRange) (Tally, error) {
	var tally Tally
	var last int64
	err := s.db.QueryRowContext(ctx, `SELECT calls, errors, coalesce((SELECT time FROM events WHERE id = latest), 0) FROM (
		SELECT count(*) FILTER (WHERE kind = ?) AS calls, count(*) FILTER (WHERE flags & 2) AS errors, max(id) AS latest
		FROM events INDEXED BY events_by_seq
		WHERE session = (SELECT id FROM sessions WHERE name = ? AND agent = ?) AND seq >= ? AND seq < ?)`,
		kindCode(event.KindToolCall), key.ID, key.Agent, span.From, span.To).Scan(&tally.ToolCalls, &tally.Errors, &last)
	tally.End = fromMillis(last)
	return tally, err
}
