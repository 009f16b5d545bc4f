package store

import (
	"context"
	"encoding/json"
	"time"

	"reins/internal/event"
)

// Guard is the settings that the operator gave a session, or with the zero key, every session.
type Guard struct {
	Session  event.SessionKey
	Settings map[string]string
	SetAt    time.Time
}

// keyList binds sessions of one agent as one parameter, for `IN (SELECT value FROM json_each(?))`.
func keyList(keys []event.SessionKey) (event.Agent, string) {
	ids := make([]string, len(keys))
	for i, key := range keys {
		ids[i] = key.ID
	}
	list, _ := toJSON(ids) // texts always can be
	return keys[0].Agent, list
}

// List returns what was set for one or more sessions of one agent, oldest first.
func (s Guards) List(ctx context.Context, keys ...event.SessionKey) ([]Guard, error) {
	return guardsOf(ctx, s.db, keys)
}

func guardsOf(ctx context.Context, db querier, keys []event.SessionKey) ([]Guard, error) {
	agent, ids := keyList(keys)
	return collect(ctx, db, func(row scanner) (Guard, error) {
		var g Guard
		var settings []byte
		var setAt int64
		if err := row.Scan(&g.Session.Agent, &g.Session.ID, &settings, &setAt); err != nil {
			return g, err
		}
		g.SetAt = fromMillis(setAt)
		return g, json.Unmarshal(settings, &g.Settings)
	}, `SELECT agent, session, settings, set_at FROM guards WHERE session IN (SELECT value FROM json_each(?)) AND agent = ?
		ORDER BY set_at`, ids, agent)
}

// Change replaces the guards of a chain of sessions with one for its first, in one transaction.
func (s Guards) Change(ctx context.Context, chain []event.SessionKey, change func([]Guard) map[string]string) error {
	return s.write(ctx, func(t *tx) error {
		before, err := guardsOf(ctx, t, chain)
		if err != nil {
			return err
		}
		settings, err := toJSON(change(before))
		if err != nil {
			return err
		}
		agent, ids := keyList(chain)
		if err := t.exec(`DELETE FROM guards WHERE session IN (SELECT value FROM json_each(?)) AND agent = ?`, ids, agent); err != nil {
			return err
		}
		return t.exec(`INSERT INTO guards (agent, session, settings, set_at) VALUES (?, ?, ?, ?)`, agent, chain[0].ID, settings, s.clock.Now().UnixMilli())
	})
}

// SetResumable records whether a session is to be resumed if it crashes.
func (s Guards) SetResumable(ctx context.Context, key event.SessionKey, resumable bool) error {
	return s.write(ctx, func(t *tx) error {
		if resumable {
			return t.exec(`INSERT OR IGNORE INTO resumable (agent, session) VALUES (?, ?)`, key.Agent, key.ID)
		}
		return t.exec(`DELETE FROM resumable WHERE agent = ? AND session = ?`, key.Agent, key.ID)
	})
}

// Resumable lists the sessions that are to be resumed if they crash.
func (s Guards) Resumable(ctx context.Context) ([]event.SessionKey, error) {
	return collect(ctx, s.db, scanSessionKey, `SELECT agent, session FROM resumable`)
}

// Heads returns this machine's journal of one or more sessions of one agent, oldest first, with only
// each entry's session, verb, origin, evidence, status and times. That is cheap enough to poll.
func (s Journal) Heads(ctx context.Context, keys ...event.SessionKey) ([]event.Entry, error) {
	agent, ids := keyList(keys)
	return collect(ctx, s.db, func(row scanner) (event.Entry, error) {
		var e event.Entry
		var created, updated int64
		err := row.Scan(&e.Session.Agent, &e.Session.ID, &e.Verb, &e.Origin, &e.Evidence, &e.Status, &created, &updated)
		e.CreatedAt, e.UpdatedAt = fromMillis(created), fromMillis(updated)
		return e, err
	}, `SELECT agent, session, verb, origin, evidence, status, created_at, updated_at FROM journal
		WHERE session IN (SELECT value FROM json_each(?)) AND agent = ? AND +host = '' ORDER BY id`, ids, agent)
}
