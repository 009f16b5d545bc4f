package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"reins/internal/event"
)

// Process is what was journalled of the last process that a session was seen in.
type Process struct {
	// ID rises with every save.
	ID      int64
	Session event.SessionKey
	// Facts is JSON that package observe defines.
	Facts []byte
}

// SaveProcess replaces what is known of a session's process.
func (s Journal) SaveProcess(ctx context.Context, key event.SessionKey, facts []byte) error {
	return s.writeAbout(ctx, key, func(t *tx) error {
		return t.exec(`INSERT OR REPLACE INTO processes (agent, session, facts) VALUES (?, ?, ?)`, key.Agent, key.ID, string(facts))
	})
}

// RenewProcess makes a session's process the one that was saved last.
func (s Journal) RenewProcess(ctx context.Context, key event.SessionKey) error {
	return s.writeOne(ctx, killSafe, `INSERT OR REPLACE INTO processes (agent, session, facts)
		SELECT agent, session, facts FROM processes WHERE session = ? AND agent = ?`, key.ID, key.Agent)
}

const selectProcesses = `SELECT id, agent, session, facts FROM processes `

func scanProcess(row scanner) (Process, error) {
	var p Process
	err := row.Scan(&p.ID, &p.Session.Agent, &p.Session.ID, &p.Facts)
	return p, err
}

// Process returns what was last saved for a session.
func (s Journal) Process(ctx context.Context, key event.SessionKey) (_ Process, found bool, _ error) {
	p, err := scanProcess(s.db.QueryRowContext(ctx, selectProcesses+`WHERE session = ? AND agent = ?`, key.ID, key.Agent))
	if errors.Is(err, sql.ErrNoRows) {
		return p, false, nil
	}
	return p, err == nil, err
}

// Processes returns the latest of those that were saved after the one with this ID, oldest first.
func (s Journal) Processes(ctx context.Context, afterID int64, most int) ([]Process, error) {
	latest, err := collect(ctx, s.db, scanProcess, selectProcesses+`WHERE id > ? ORDER BY id DESC LIMIT ?`, afterID, most)
	slices.Reverse(latest)
	return latest, err
}
