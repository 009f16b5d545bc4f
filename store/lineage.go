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
// the least recently active first. Package session puts them in a tree. Their Usage must not be changed.
func (s Sessions) Below(ctx context.Context, key event.SessionKey, relations ...event.Relation) ([]event.Session, error) {
	found, err := s.familyBelow(ctx, key, relations)
	if err != nil || len(found.members) == 0 {
		return nil, err
	}
	sessions := make([]event.Session, len(found.members))
	for i, member := range found.members {
		sessions[i] = member.Session
		redact(ctx, &sessions[i])
	}
	return sessions, nil
}
