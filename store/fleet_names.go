package store

import (
	"context"
	"database/sql"
	"errors"

	"reins/internal/event"
)

// A machine that changes its name sends everything again under the new one. It then tells the others, session by
// session, that what it sent under the old name is superseded. The name alone would not do, since other archives
// may have had it before, or may take it later.

// OwnName is a name under which this archive has been in a fleet, with the flags that it last had then.
type OwnName struct {
	Host                     event.Host
	AcceptsActions, SendOnly bool
}

// OwnNames lists them, the latest first. It is empty for an archive that has never been in a fleet.
func (s Fleet) OwnNames(ctx context.Context) ([]OwnName, error) {
	return collect(ctx, s.db, func(row scanner) (n OwnName, _ error) {
		err := row.Scan(&n.Host, &n.AcceptsActions, &n.SendOnly)
		return n, err
	}, `SELECT host, accepts_actions, send_only FROM own_names ORDER BY id DESC`)
}

// TakeName must come before anything is sent under a name. After a change of name, StartOver must follow.
func (s Fleet) TakeName(ctx context.Context, name OwnName) error {
	if had, err := s.OwnNames(ctx); err != nil || len(had) > 0 && had[0] == name {
		return err
	}
	return s.write(ctx, func(t *tx) error {
		old, err := scanValue[event.Host](t.queryRow(`SELECT host FROM own_names ORDER BY id DESC LIMIT 1`))
		if err == nil && old != name.Host {
			err = rename(t, old, name.Host)
		}
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		return t.exec(`INSERT OR REPLACE INTO own_names (host, accepts_actions, send_only) VALUES (?, ?, ?)`, name.Host, name.AcceptsActions, name.SendOnly)
	})
}

// rename notes each session of which something may have been sent under the old name, forgotten ones too.
func rename(t *tx, from, to event.Host) error {
	sessions, err := collect(t.ctx, t, func(row scanner) (SessionDigest, error) {
		var key event.SessionKey
		err := row.Scan(&key.Agent, &key.ID)
		return DigestOf(key), err
	}, `SELECT s.agent, s.name FROM streams t CROSS JOIN sessions s ON s.id = t.session WHERE t.host = ''
		UNION SELECT agent, session FROM shared_rows WHERE host = ''`)
	forgotten, unread := collect(t.ctx, t, scanValue[SessionDigest], `SELECT digest FROM withdrawals WHERE host = ''`)
	if err := errors.Join(err, unread); err != nil {
		return err
	}
	for _, session := range append(sessions, forgotten...) {
		if err := t.exec(`INSERT OR REPLACE INTO superseded (host, digest, own) VALUES (?, ?, 1)`, from, session); err != nil {
			return err
		}
	}
	if err := t.exec(`DELETE FROM superseded WHERE host = ?`, to); err != nil {
		return err
	}
	return t.exec(`UPDATE hub SET identity = ''`) // so that StartOver follows even after a kill
}

// FormerNames lists the earlier names under which this archive may have sent something of a session.
func (s Fleet) FormerNames(ctx context.Context, session SessionDigest) ([]event.Host, error) {
	return collect(ctx, s.db, scanValue[event.Host], `SELECT host FROM superseded WHERE digest = ? AND own`, session)
}

// Superseded says that what was sent of a session under a name, up to a position in the hub's log, no longer counts.
type Superseded struct {
	Host    event.Host
	Session SessionDigest
	UpTo    HubPosition
}

// UnsentSuperseded returns up to so many of this archive's own that the hub does not have. It leaves out the
// forgotten sessions, whose withdrawal stands in the same place on the hub.
func (s Fleet) UnsentSuperseded(ctx context.Context, most int) ([]Superseded, error) {
	return collect(ctx, s.db, func(row scanner) (old Superseded, _ error) {
		err := row.Scan(&old.Host, &old.Session, &old.UpTo)
		return old, err
	}, `SELECT host, digest, position FROM superseded INDEXED BY superseded_unsent WHERE own AND NOT sent
		AND digest NOT IN (SELECT digest FROM withdrawals WHERE host = '') LIMIT ?`, most)
}

// MarkSuperseded records that the hub has acknowledged these.
func (s Fleet) MarkSuperseded(ctx context.Context, sent []Superseded) error {
	return s.keepBooks(ctx, func(t *tx) error {
		for _, old := range sent {
			if err := t.exec(`UPDATE superseded SET sent = 1 WHERE digest = ? AND host = ?`, old.Session, old.Host); err != nil {
				return err
			}
		}
		return nil
	})
}

// ReceiveSuperseded drops the copies that came under a machine's old name, and keeps out those that are still on
// their way. What this machine and others have added to those sessions stays.
func (s Fleet) ReceiveSuperseded(ctx context.Context, received []Superseded) error {
	if len(received) == 0 {
		return nil
	}
	err := s.derive(ctx, durable, func(d *derivation) error {
		named := sessionsByHost{}
		for _, old := range received {
			if err := d.exec(`INSERT INTO superseded (host, digest, position) VALUES (?1, ?2, ?3)
				ON CONFLICT DO UPDATE SET position = max(position, ?3)`, old.Host, old.Session, int64(old.UpTo)); err != nil {
				return err
			}
			named.add(old.Host, old.Session)
		}
		for host, digests := range named {
			keys, err := d.sentBy(host, digests)
			for _, key := range keys {
				if err == nil {
					err = d.dropCopy(host, key)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.ingest().Derive(ctx)
}
