package store

import (
	"context"
	"time"

	"reins/internal/event"
)

// ClaimNotification reports true to only the first of all processes that name the same occasion of a session.
func (s Journal) ClaimNotification(ctx context.Context, key event.SessionKey, occasion string) (first bool, _ error) {
	const kept = 30 * 24 * time.Hour
	now := time.Now()
	err := s.write(ctx, func(t *tx) (err error) {
		err = t.exec(`DELETE FROM notified WHERE time < ?`, toMillis(now.Add(-kept)))
		if err == nil {
			first, err = t.affect(`INSERT OR IGNORE INTO notified (agent, session, occasion, time) VALUES (?, ?, ?, ?)`, key.Agent, key.ID, occasion, toMillis(now))
		}
		return err
	})
	return first && err == nil, err
}
