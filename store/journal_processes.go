package store

import (
	"context"

	"reins/internal/event"
)

// Process is what was journalled of the last process that a session was seen in.
type Process struct {
	// ID rises with every save.
	ID      int64
	Session event.SessionKey
	// Facts is JSON that package actions defines.
	Facts []byte
}

// SaveProcess replaces what is known of a session's process.
func (s Journal) SaveProcess(ctx context.Context, key event.SessionKey, facts []byte) error {
	return s.writeAbout(ctx, key, func(t *tx) error {
		return t.exec(`INSERT OR REPLACE INTO processes (agent, session, facts) VALUES (?, ?, ?)`, key.Agent, key.ID, string(facts))
	})
}

// Processes returns those that were saved after the one with this ID, oldest first.
func (s Journal) Processes(ctx context.Context, afterID int64) ([]Process, error) {
	return collect(ctx, s.db, func(row scanner) (Process, error) {
		var p Process
		err := row.Scan(&p.ID, &p.Session.Agent, &p.Session.ID, &p.Facts)
		return p, err
	}, `SELECT id, agent, session, facts FROM processes WHERE id > ? ORDER BY id`, afterID)
}

// ProcessBeforeLast returns the ID after which only so many processes are journalled.
func (s Journal) ProcessBeforeLast(ctx context.Context, count int) (int64, error) {
	return scanValue[int64](s.db.QueryRowContext(ctx, `SELECT coalesce((SELECT id FROM processes ORDER BY id DESC LIMIT 1 OFFSET ?), 0)`, count))
}
