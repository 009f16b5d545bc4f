package store

import (
	"database/sql"
	"errors"
	"slices"

	"reins/internal/event"
)

// History that several sessions hold is owned by one of them: an occurrence that is not marked as
// a copy if there is one, and among those the session that precedes the others.

// copyIn is the second column of the indexes by key: 0 in an owner's row, and the session in a copy's.
const copyIn = `(flags & 1) * session`

// holders names up to two sessions whose rows are wanted besides the owner's. Nil stands for all sessions.
type holders [2]int64

// query returns the end of a SELECT for the rows e of a table that have these keys.
func (h *holders) query(table string, keys []int64) (string, []any) {
	from, list := ` FROM json_each(?1) k CROSS JOIN `+table+` e ON e.key = k.value`, idList(distinct(keys))
	if h == nil {
		return from, []any{list}
	}
	return from + ` AND ` + copyIn + ` IN (0, ?2, ?3)`, []any{list, h[0], h[1]}
}

func (d *derivation) eventsWithKeys(keys []int64, of *holders) ([]*eventRow, error) {
	from, args := of.query("events", keys)
	return collect(d.ctx, d, scanOnlyEventRow, `SELECT `+eventColumns+from, args...)
}

func (d *derivation) callsWithKeys(keys []int64, of *holders) ([]*callRow, error) {
	from, args := of.query("model_calls", keys)
	return collect(d.ctx, d, scanCallRow, `SELECT session, e.key, flags, time, model, prompt, `+spendColumns+from, args...)
}

func (d *derivation) settleOwners() error {
	for _, step := range []func() error{
		func() error { return d.settleKeys(d.contestedEvents, d.contestedCalls, nil) },
		d.saveOverlaps, d.reorderOverlaps, d.saveOverlaps, d.inferParents,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (d *derivation) settleKeys(events, calls []int64, among *holders) error {
	const keysAtOnce = 500
	for keys := range slices.Chunk(distinct(events), keysAtOnce) {
		rows, err := d.eventsWithKeys(keys, among)
		if err == nil {
			err = d.settleEvents(rows)
		}
		if err != nil {
			return err
		}
	}
	for keys := range slices.Chunk(distinct(calls), keysAtOnce) {
		rows, err := d.callsWithKeys(keys, among)
		if err == nil {
			err = d.settleCalls(rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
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

// isCopyIn also remembers the pair whose order has decided that.
func (o owners) isCopyIn(d *derivation, key int64, session *sessionRow) bool {
	owner := o[key].session
	if owner != session {
		d.noteOverlap(owner, session)
	}
	return owner != session
}

// settleEvents gives each key to one of these rows, which must include its owner's. A row with no id
// is yet to be inserted.
func (d *derivation) settleEvents(rows []*eventRow) error {
	owner := owners{}
	for _, row := range rows {
		if err := owner.consider(d, row.key, row.session, row.flags); err != nil {
			return err
		}
	}
	for _, row := range rows {
		session := d.sessions[row.session]
		session.shares = true
		isCopy := owner.isCopyIn(d, row.key, session)
		if isCopy == row.flags.has(flagCopy) {
			continue
		}
		session.count(row, -1)
		row.flags = row.flags.with(flagCopy, isCopy)
		session.count(row, +1)
		if row.id == 0 {
			continue
		}
		session.gaveUpEvents = session.gaveUpEvents || isCopy
		if err := d.exec(`UPDATE events SET flags = ? WHERE id = ?`, int64(row.flags), row.id); err != nil {
			return err
		}
	}
	return nil
}

// settleCalls is settleEvents for stored model calls. It also gives each the largest usage among them.
func (d *derivation) settleCalls(calls []*callRow) error {
	owner, largest := owners{}, map[int64]event.Spend{}
	for _, call := range calls {
		if err := owner.consider(d, call.key, call.session, call.flags); err != nil {
			return err
		}
		// What an older decoder counted must not outlive it in another session.
		if !d.isOutdated(d.sessions[call.session]) {
			largest[call.key] = largest[call.key].Max(call.spend)
		}
	}
	for _, call := range calls {
		session := d.sessions[call.session]
		settled := *call
		settled.spend = call.raisedTo(largest[call.key])
		settled.flags = call.flags.with(flagCopy, owner.isCopyIn(d, call.key, session))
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

func (d *derivation) isOutdated(session *sessionRow) bool {
	return d.store.isOutdated(session.key.Agent, session.version)
}

// raisedTo leaves the logged cost alone, since that can come from the call's own session's totals.
func (c *callRow) raisedTo(other event.Spend) event.Spend {
	raised := c.spend.Max(other)
	raised.LoggedNanoUSD = c.spend.LoggedNanoUSD
	return raised
}

// inferParents looks at the sessions that were settled, and at the forks of those that gave events up.
func (d *derivation) inferParents() error {
	var due []int64
	for _, session := range d.sessions {
		if session.shares {
			due = append(due, session.id)
		}
		if session.gaveUpEvents {
			forks, err := collect(d.ctx, d, scanValue[int64],
				`SELECT id FROM sessions WHERE parent = ? AND parent != '' AND relation = 'fork'`, session.key.ID)
			if err != nil {
				return err
			}
			due = append(due, forks...)
		}
	}
	for _, id := range distinct(due) {
		session, err := d.session(id)
		if err == nil {
			err = d.inferParent(session)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *derivation) inferParent(session *sessionRow) error {
	parent, err := scanValue[string](d.queryRow(`SELECT s.name FROM events e JOIN sessions s ON s.id = e.session
		WHERE `+copyIn+` = 0 AND e.key = (SELECT key FROM events WHERE session = ? AND flags & (1 | ?) = 1 ORDER BY seq DESC LIMIT 1)`,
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
