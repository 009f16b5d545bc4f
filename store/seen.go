package store

import (
	"context"
	"database/sql"
	"errors"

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
