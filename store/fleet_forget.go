package store

import (
	"context"
	"errors"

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

// MarkWithdrawn records that the hub has nothing of a session from this machine, and will tell the others.
func (s Fleet) MarkWithdrawn(ctx context.Context, session SessionDigest) error {
	return s.keepBooks(ctx, func(t *tx) error {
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
		byHost := map[event.Host]map[SessionDigest]bool{}
		for _, w := range withdrawals {
			if err := d.exec(`INSERT OR IGNORE INTO withdrawals (host, digest) VALUES (?, ?)`, w.Host, w.Value); err != nil {
				return err
			}
			if byHost[w.Host] == nil {
				byHost[w.Host] = map[SessionDigest]bool{}
			}
			byHost[w.Host][w.Value] = true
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

func (d *derivation) withdraw(host event.Host, digests map[SessionDigest]bool) error {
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
		UNION SELECT agent, session, '' FROM expected WHERE host = ?1`, host)
	if err != nil || len(keys) == 0 {
		return err
	}
	all, err := allErasures(d)
	for key := range keys {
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
	id, err := sessionID(d.ctx, d, key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	var theirs, others int
	err = d.queryRow(`SELECT count(*) FILTER (WHERE host = ?1), count(*) FILTER (WHERE host != ?1) FROM streams WHERE session = ?2`, host, id).Scan(&theirs, &others)
	if err != nil {
		return err
	}
	if theirs > 0 && others == 0 {
		return d.erase(key, all) // with no tombstone, which would keep out a log that this machine reads later
	}
	if theirs > 0 {
		if err := d.dropStreams(host, id); err != nil {
			return err
		}
	}
	for _, table := range []string{"journal", "notes", "shared_rows", "expected"} {
		if err := d.exec(`DELETE FROM `+table+` WHERE session = ? AND agent = ? AND host = ?`, key.ID, key.Agent, host); err != nil {
			return err
		}
	}
	return nil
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
