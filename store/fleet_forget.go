package store

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"reins/internal/event"
)

// withdrawOwn has what this machine may have sent of a session taken back. It comes before the session's rows go.
func (d *derivation) withdrawOwn(key event.SessionKey, id int64) error {
	return d.exec(`INSERT OR IGNORE INTO withdrawals (host, digest) SELECT '', ?1 WHERE EXISTS (SELECT 1 FROM streams WHERE session = ?2 AND host = '')
		OR EXISTS (SELECT 1 FROM shared_rows WHERE session = ?3 AND agent = ?4 AND host = '')`, DigestOf(key), id, key.ID, key.Agent)
}

// UnsentWithdrawals lists the sessions that were forgotten here, and that the hub may still have.
func (s Fleet) UnsentWithdrawals(ctx context.Context) ([]SessionDigest, error) {
	return collect(ctx, s.db, scanValue[SessionDigest], `SELECT digest FROM withdrawals INDEXED BY withdrawals_unsent WHERE host = '' AND NOT sent`)
}

// MarkWithdrawn records that the hub has nothing of a session from this machine under any name, and will tell the others.
func (s Fleet) MarkWithdrawn(ctx context.Context, session SessionDigest) error {
	return s.keepBooks(ctx, func(t *tx) error {
		if err := t.exec(`UPDATE superseded SET sent = 1 WHERE digest = ?`, session); err != nil {
			return err
		}
		return t.exec(`UPDATE withdrawals SET sent = 1 WHERE host = '' AND digest = ?`, session)
	})
}

// ReceiveWithdrawals erases what machines sent of the sessions that they have forgotten. A session
// goes whole, unless this machine or a third has a log of it too.
func (s Fleet) ReceiveWithdrawals(ctx context.Context, withdrawals []Received[SessionDigest]) error {
	if len(withdrawals) == 0 {
		return nil
	}
	err := s.derive(ctx, durable, func(d *derivation) error {
		byHost := sessionsByHost{}
		for _, w := range withdrawals {
			if err := d.exec(`INSERT OR IGNORE INTO withdrawals (host, digest) VALUES (?, ?)`, w.Host, w.Value); err != nil {
				return err
			}
			byHost.add(w.Host, w.Value)
		}
		for host, digests := range byHost {
			if err := d.withdraw(host, digests); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = s.ingest().Derive(ctx)
	}
	if err != nil {
		return err
	}
	return s.privacy().Scrub(ctx)
}

// sessionsByHost is a set of sessions for each machine that tells of them.
type sessionsByHost map[event.Host]map[SessionDigest]bool

func (s sessionsByHost) add(host event.Host, session SessionDigest) {
	if s[host] == nil {
		s[host] = map[SessionDigest]bool{}
	}
	s[host][session] = true
}

// sentBy returns those of some sessions of which the archive has anything under a machine's name.
func (d *derivation) sentBy(host event.Host, digests map[SessionDigest]bool) ([]event.SessionKey, error) {
	keys := map[event.SessionKey]bool{}
	// A stream's name has the owner's digest, which differs from ours for a subagent that is a namesake only here.
	err := eachRow(d.ctx, d, func(row scanner) error {
		var key event.SessionKey
		var theirs SessionDigest
		err := row.Scan(&key.Agent, &key.ID, &theirs)
		if digests[theirs] || theirs == "" && digests[DigestOf(key)] {
			keys[key] = true
		}
		return err
	}, `SELECT s.agent, s.name, substr(t.name, 1, instr(t.name, '-') - 1) FROM streams t CROSS JOIN sessions s ON s.id = t.session
			WHERE t.host = ?1 AND t.host != ''
		UNION SELECT agent, session, '' FROM shared_rows WHERE host = ?1 UNION SELECT agent, session, '' FROM journal WHERE host = ?1
		UNION SELECT agent, session, '' FROM expected WHERE host = ?1 UNION SELECT agent, name, '' FROM sessions WHERE host = ?1`, host)
	return slices.Collect(maps.Keys(keys)), err
}

func (d *derivation) withdraw(host event.Host, digests map[SessionDigest]bool) error {
	keys, err := d.sentBy(host, digests)
	if err != nil || len(keys) == 0 {
		return err
	}
	all, err := allErasures(d)
	for _, key := range keys {
		if err == nil {
			err = d.withdrawSession(host, key, all)
		}
	}
	if err != nil {
		return err
	}
	return d.noteErasure()
}

func (d *derivation) withdrawSession(host event.Host, key event.SessionKey, all []erasure) error {
	// A session whose logs were superseded, and have not come again, has no stream at all.
	onlyTheirs, err := scanValue[bool](d.queryRow(`SELECT EXISTS (SELECT 1 FROM sessions s WHERE name = ?1 AND agent = ?2
		AND coalesce((SELECT min(t.host = ?3) FROM streams t WHERE t.session = s.id), s.host = ?3))`, key.ID, key.Agent, host))
	if err != nil {
		return err
	}
	if onlyTheirs {
		return d.erase(key, all) // with no tombstone, which would keep out a log that this machine reads later
	}
	if err := d.dropCopy(host, key); err != nil {
		return err
	}
	return d.exec(`DELETE FROM journal WHERE session = ? AND agent = ? AND host = ?`, key.ID, key.Agent, host)
}

// dropCopy removes what one machine sent of a session. An action that is still on its way to that machine stays.
func (d *derivation) dropCopy(host event.Host, key event.SessionKey) error {
	id, err := scanValue[int64](d.queryRow(`SELECT s.id FROM sessions s CROSS JOIN streams t ON t.session = s.id
		WHERE s.name = ? AND s.agent = ? AND t.host = ?`, key.ID, key.Agent, host))
	if err == nil {
		err = d.dropStreams(host, id)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	const theirs = ` WHERE session = ? AND agent = ? AND host = ?`
	for _, table := range []string{"notes", "shared_rows", "expected"} {
		if err := d.exec(`DELETE FROM `+table+theirs, key.ID, key.Agent, host); err != nil {
			return err
		}
	}
	return d.exec(`DELETE FROM journal`+theirs+` AND host_id != 0`, key.ID, key.Agent, host)
}

// dropStreams leaves the session to be derived from the other machines' logs.
func (d *derivation) dropStreams(host event.Host, id int64) error {
	if err := d.clearWithBorrowers(id); err != nil {
		return err
	}
	for _, statement := range []string{
		`DELETE FROM chunks WHERE stream IN (SELECT id FROM streams WHERE session = ? AND host = ?)`,
		`DELETE FROM arrivals WHERE stream IN (SELECT id FROM streams WHERE session = ? AND host = ?)`,
		`DELETE FROM streams WHERE session = ? AND host = ?`,
	} {
		if err := d.exec(statement, id, host); err != nil {
			return err
		}
	}
	session, err := d.session(id)
	if err == nil {
		err = d.clear(session)
	}
	if err == nil {
		_, err = d.settleHost(session)
	}
	return err
}
