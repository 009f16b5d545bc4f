package store

import (
	"database/sql"
	"errors"
	"maps"
	"slices"

	"reins/internal/event"
)

// History that several sessions hold is owned by one of them: an occurrence that is not marked as
// a copy if there is one, and among those the session that precedes the others.

type overlap struct{ first, second int64 }

func (d *derivation) noteOverlaps(session *sessionRow, sharers map[int64]bool) error {
	for sharer := range sharers {
		// settleOwners puts the pair in order.
		if err := d.exec(`INSERT OR IGNORE INTO overlaps (first, second) SELECT ?1, ?2
			WHERE NOT EXISTS (SELECT 1 FROM overlaps WHERE first = ?2 AND second = ?1)`, sharer, session.id); err != nil {
			return err
		}
	}
	return nil
}

func (d *derivation) settleOwners() error {
	if err := d.reorderOverlaps(); err != nil {
		return err
	}
	const keysAtOnce = 5000
	forks := map[int64]bool{}
	for keys := range slices.Chunk(distinct(d.contestedEvents), keysAtOnce) {
		if err := d.settleEvents(keys, forks); err != nil {
			return err
		}
	}
	for keys := range slices.Chunk(distinct(d.contestedCalls), keysAtOnce) {
		if err := d.settleCalls(keys); err != nil {
			return err
		}
	}
	for id := range forks {
		if err := d.inferParent(d.sessions[id]); err != nil {
			return err
		}
	}
	return nil
}

// reorderOverlaps has owners chosen again where new records have changed which of two sessions precedes.
func (d *derivation) reorderOverlaps() error {
	pairs, err := collect(d.ctx, d, scanOverlap, `SELECT first, second FROM overlaps
		WHERE first IN (SELECT value FROM json_each(?1)) OR second IN (SELECT value FROM json_each(?1))`,
		idList(slices.Collect(maps.Keys(d.sessions))))
	if err != nil {
		return err
	}
	for _, pair := range pairs {
		first, err := d.session(pair.first)
		if err != nil {
			return err
		}
		second, err := d.session(pair.second)
		if err != nil {
			return err
		}
		if first.precedes(second) {
			continue
		}
		if err := d.exec(`UPDATE overlaps SET first = ?2, second = ?1 WHERE first = ?1 AND second = ?2`, pair.first, pair.second); err != nil {
			return err
		}
		if err := d.contestShared(second); err != nil {
			return err
		}
	}
	return nil
}

func scanOverlap(row scanner) (overlap, error) {
	var pair overlap
	err := row.Scan(&pair.first, &pair.second)
	return pair, err
}

// contestShared has the owner chosen again for everything that the session shares with another.
func (d *derivation) contestShared(session *sessionRow) error {
	events, err := collect(d.ctx, d, scanValue[int64], `SELECT key FROM events e WHERE session = ?
		AND EXISTS (SELECT 1 FROM events WHERE key = e.key AND id != e.id)`, session.id)
	if err != nil {
		return err
	}
	calls, err := collect(d.ctx, d, scanValue[int64], `SELECT key FROM model_calls c WHERE session = ?
		AND EXISTS (SELECT 1 FROM model_calls WHERE key = c.key AND session != c.session)`, session.id)
	d.contestedEvents, d.contestedCalls = append(d.contestedEvents, events...), append(d.contestedCalls, calls...)
	return err
}

// owners finds the owning session of each key from its occurrences.
type owners map[int64]claim

type claim struct {
	session *sessionRow
	marked  bool
}

func (o owners) consider(d *derivation, key, sessionID int64, occurrence flags) error {
	session, err := d.session(sessionID)
	if err != nil {
		return err
	}
	next := claim{session, occurrence.has(flagMarked)}
	best, ok := o[key]
	if !ok || best.marked && !next.marked || best.marked == next.marked && session.precedes(best.session) {
		o[key] = next
	}
	return nil
}

func (d *derivation) settleEvents(keys []int64, forks map[int64]bool) error {
	rows, err := d.eventsWithKeys(keys)
	if err != nil {
		return err
	}
	owner := owners{}
	for _, row := range rows {
		if err := owner.consider(d, row.key, row.session, row.flags); err != nil {
			return err
		}
	}
	for _, row := range rows {
		session := d.sessions[row.session]
		forks[session.id] = true
		if isCopy := owner[row.key].session != session; isCopy != row.flags.has(flagCopy) {
			session.count(row, -1)
			row.flags = row.flags.with(flagCopy, isCopy)
			session.count(row, +1)
			if err := d.exec(`UPDATE events SET flags = ? WHERE id = ?`, int64(row.flags), row.id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *derivation) settleCalls(keys []int64) error {
	calls, err := d.callsWithKeys(keys)
	if err != nil {
		return err
	}
	owner, largest := owners{}, map[int64]event.Spend{}
	for _, call := range calls {
		if err := owner.consider(d, call.key, call.session, call.flags); err != nil {
			return err
		}
		// What an older decoder counted must not outlive it in another session.
		if session := d.sessions[call.session]; !d.store.isOutdated(session.key.Agent, session.version) {
			largest[call.key] = largest[call.key].Max(call.spend)
		}
	}
	for _, call := range calls {
		session := d.sessions[call.session]
		settled := *call
		settled.spend, settled.flags = call.spend.Max(largest[call.key]), call.flags.with(flagCopy, owner[call.key].session != session)
		settled.spend.LoggedNanoUSD = call.spend.LoggedNanoUSD // it can come from this session's own totals
		if settled != *call {
			session.charge(call, -1)
			session.charge(&settled, +1)
			if err := settled.put(d.tx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *derivation) inferParent(session *sessionRow) error {
	parent, err := scanValue[string](d.queryRow(`SELECT s.name FROM events e JOIN sessions s ON s.id = e.session
		WHERE e.flags & 1 = 0 AND e.key = (SELECT key FROM events WHERE session = ? AND flags & (1 | ?) = 1 ORDER BY seq DESC LIMIT 1)`,
		session.id, int64(flagEcho)))
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if parent != session.ForkOf {
		session.ForkOf, session.changed = parent, true
	}
	return nil
}

func distinct(keys []int64) []int64 {
	slices.Sort(keys)
	return slices.Compact(keys)
}
