package store

import (
	"context"
	"errors"

	"reins/internal/event"
)

// GetOrLink is Get, but a session with no log comes back with its key and any parent that Link gave it.
func (s Sessions) GetOrLink(ctx context.Context, key event.SessionKey) (event.Session, error) {
	session, err := s.Get(ctx, key)
	if !errors.Is(err, ErrNotFound) {
		return session, err
	}
	session = event.Session{Key: key}
	err = eachRow(ctx, s.db, func(row scanner) error { return row.Scan(&session.Parent, &session.Relation) },
		`SELECT parent, relation FROM links WHERE agent = ? AND session = ?`, key.Agent, key.ID)
	return session, err
}

// Below returns all that descends from key through some relations, or through any if none is given,
// the least recently active first. Package session puts them in a tree.
func (s Sessions) Below(ctx context.Context, key event.SessionKey, relations ...event.Relation) ([]event.Session, error) {
	wanted, _ := toJSON(relations) // texts always can be
	return collect(ctx, s.db, scanSession, `WITH RECURSIVE family (member) AS (
			SELECT ?1 UNION SELECT name FROM family CROSS JOIN sessions
			WHERE parent = member AND parent != '' AND +agent = ?2 AND (?3 OR relation IN (SELECT value FROM json_each(?4))))
		`+selectSessions+`WHERE name IN family AND name != ?1 AND +agent = ?2 ORDER BY updated_at, name`,
		key.ID, key.Agent, len(relations) == 0, wanted)
}
