package store

import (
	"context"
	"time"
)

// Refusal counts the messages of one kind that were malformed or too large.
type Refusal struct {
	Kind  string
	Count int64
	// Reason and At are the last one's.
	Reason string
	At     time.Time
}

// Refuse counts a message from the hub that was not taken. The kind says what it should have been.
func (s Fleet) Refuse(ctx context.Context, kind string, reason error) error {
	return s.writeOne(ctx, killSafe, `INSERT INTO refusals (kind, count, reason, time) VALUES (?1, 1, ?2, ?3)
		ON CONFLICT DO UPDATE SET count = count + 1, reason = ?2, time = ?3`, kind, summarise(reason.Error(), 2*summarySize), s.clock.Now().UnixMilli())
}

// Refusals lists what Refuse has counted.
func (s Fleet) Refusals(ctx context.Context) ([]Refusal, error) {
	return collect(ctx, s.db, func(row scanner) (Refusal, error) {
		var r Refusal
		var at int64
		err := row.Scan(&r.Kind, &r.Count, &r.Reason, &at)
		r.At = fromMillis(at)
		return r, err
	}, `SELECT kind, count, reason, time FROM refusals ORDER BY kind`)
}
