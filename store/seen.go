package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"reins/internal/event"
)

// Seen returns the last event of a session that the operator saw, or zero if they saw none.
func (s Sessions) Seen(ctx context.Context, key event.SessionKey) (int, error) {
	var anchor Anchor
	err := s.db.QueryRowContext(ctx, `SELECT key, stream, start FROM seen WHERE session = ? AND agent = ?`, key.ID, key.Agent).
		Scan(&anchor.Key, &anchor.Stream, &anchor.Offset)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return s.events().SeqOf(ctx, key, anchor)
}

// MarkSeen records that the operator has seen a session up to the event at seq. The mark never moves
// back, and a call that would not move it writes nothing and does not signal Changes.
func (s Sessions) MarkSeen(ctx context.Context, key event.SessionKey, seq int) error {
	if seen, err := s.Seen(ctx, key); err != nil || seq <= seen {
		return err
	}
	e, err := s.events().Get(ctx, key, seq)
	if err != nil {
		return err
	}
	return s.writeOne(ctx, durable, `INSERT OR REPLACE INTO seen (agent, session, key, stream, start) VALUES (?, ?, ?, ?, ?)`, key.Agent, key.ID,
		e.Anchor.Key, e.Anchor.Stream, e.Anchor.Offset)
}

// absence is how long the operator must stay away for their next look to begin a new visit.
const absence = 30 * time.Minute

// Looks is when the operator last looked at reins, and when their visit before that one ended. Either may be zero.
type Looks struct{ latest, left time.Time }

// Away reports whether a look now would begin a new visit.
func (l Looks) Away(now time.Time) bool { return now.Sub(l.latest) >= absence }

// Left returns when the last visit before the present one ended, or zero if there was none.
func (l Looks) Left(now time.Time) time.Time {
	if l.Away(now) {
		return l.latest
	}
	return l.left
}

// Looks returns what MarkLooked has recorded.
func (s Sessions) Looks(ctx context.Context) (Looks, error) {
	var latest, left int64
	err := s.db.QueryRowContext(ctx, `SELECT coalesce(max(latest), 0), coalesce(max(left_at), 0) FROM looks`).Scan(&latest, &left)
	return Looks{fromMillis(latest), fromMillis(left)}, err
}

// MarkLooked records that the operator is looking at reins.
func (s Sessions) MarkLooked(ctx context.Context, now time.Time) error {
	return s.writeOne(ctx, durable, `INSERT INTO looks (id, latest, left_at) VALUES (1, ?1, 0)
		ON CONFLICT DO UPDATE SET latest = ?1, left_at = iif(latest <= ?2, latest, left_at)`, now.UnixMilli(), now.Add(-absence).UnixMilli())
}
