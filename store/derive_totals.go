package store

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"

	"reins/internal/event"
)

// A running total tells two things that the calls do not: what the calls without a record used, and
// what a model costs that the price table lacks. Both are worked out again whenever a call that a
// total covers changes, so the order in which logs are read does not matter.

// totalRow is one row of the running_totals table.
type totalRow struct {
	session, start, tokens, time int64
	models                       map[string]event.Spend
}

const totalColumns = `session, start, tokens, time, models`

func newTotalRow(total event.RunningTotal, millis int64) totalRow {
	row := totalRow{start: toMillis(total.Start), time: max(millis, toMillis(total.LastCall)), models: total.Models}
	for _, spend := range total.Models {
		row.tokens += spend.Tokens.Total()
	}
	return row
}

func scanTotalRow(row scanner) (totalRow, error) {
	var t totalRow
	var models []byte
	if err := row.Scan(&t.session, &t.start, &t.tokens, &t.time, &models); err != nil {
		return t, err
	}
	return t, json.Unmarshal(models, &t.models)
}

func (d *derivation) applyTotals(session *sessionRow, batch *Batch) error {
	if len(batch.facts.ContinuedIn) > 0 {
		session.chargedFrom = 1 // it changes what the next session inherits
	}
	for _, total := range batch.totals {
		models, err := toJSON(total.models)
		if err != nil {
			return err
		}
		added, err := d.affect(`INSERT OR IGNORE INTO running_totals (`+totalColumns+`) VALUES (?, ?, ?, ?, ?)`,
			session.id, total.start, total.tokens, total.time, models)
		if err != nil {
			return err
		}
		if added && total.tokens > 0 {
			session.TotalsUntil, session.chargedFrom = math.MaxInt64, 1
		}
	}
	return nil
}

// settleTotals needs the sessions to be saved, since it finds subagents and forks by their parents.
func (d *derivation) settleTotals() error {
	var due []int64
	for _, session := range slices.Collect(maps.Values(d.sessions)) {
		if session.chargedFrom == 0 {
			continue
		}
		top, err := d.topOf(session)
		if err != nil {
			return err
		}
		if session.chargedFrom > top.TotalsUntil {
			continue
		}
		heirs, err := collect(d.ctx, d, scanValue[int64], `SELECT DISTINCT s.id FROM running_totals own
			CROSS JOIN running_totals other ON other.start = own.start CROSS JOIN sessions s ON s.id = other.session
			WHERE own.session = ? AND s.parent != ''`, top.id)
		if err != nil {
			return err
		}
		due = append(append(due, top.id), heirs...)
	}
	for _, id := range distinct(due) {
		session, err := d.session(id)
		if err == nil {
			err = d.reconcile(session)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// topOf returns the session whose totals cover a subagent, or the session itself.
func (d *derivation) topOf(session *sessionRow) (*sessionRow, error) {
	const deepest = 16 // damaged logs can make a cycle
	for depth := 0; depth < deepest && session.Facts.Relation == event.RelationSubagent; depth++ {
		id, err := sessionID(d.ctx, d, event.SessionKey{Agent: session.key.Agent, ID: session.Facts.Parent})
		if errors.Is(err, ErrNotFound) {
			break
		}
		if err == nil {
			session, err = d.session(id)
		}
		if err != nil {
			return nil, err
		}
	}
	return session, nil
}

// reconcile gives the session's calls their share of its totals' cost, and stores the rest as unlogged calls.
func (d *derivation) reconcile(session *sessionRow) error {
	totals, err := collect(d.ctx, d, scanTotalRow, `SELECT `+totalColumns+` FROM running_totals WHERE session = ? ORDER BY start, tokens`, session.id)
	if err != nil || len(totals) == 0 {
		return err
	}
	stored, err := d.familyCalls(session.id)
	if err != nil {
		return err
	}
	books := newLedger(session, stored)
	session.TotalsUntil, session.changed = 0, true
	for len(totals) > 0 {
		count := slices.IndexFunc(totals, func(t totalRow) bool { return t.start != totals[0].start })
		if count < 0 {
			count = len(totals)
		}
		inherited, err := d.inheritance(books, totals[0])
		if err != nil {
			return err
		}
		session.TotalsUntil = max(session.TotalsUntil, books.enter(totals[:count], inherited))
		totals = totals[count:]
	}
	return d.replaceCalls(stored, books.rows())
}

// familyCalls returns the calls of a session and of the subagents below it, oldest first.
func (d *derivation) familyCalls(session int64) ([]*callRow, error) {
	return collect(d.ctx, d, scanCallRow, `WITH RECURSIVE family (id, agent, name) AS (
			SELECT id, agent, name FROM sessions WHERE id = ?
			UNION SELECT s.id, s.agent, s.name FROM family f CROSS JOIN sessions s
			WHERE s.parent = f.name AND s.parent != '' AND +s.agent = f.agent AND s.relation = 'subagent')
		SELECT `+callColumns+` FROM family CROSS JOIN model_calls ON session = id ORDER BY time, key`, session)
}

// inheritance finds the total that a fork began with: the last that an ancestor had written by then.
func (d *derivation) inheritance(books *ledger, first totalRow) (inheritance, error) {
	totals, err := collect(d.ctx, d, scanTotalRow, `WITH RECURSIVE line (id, agent, parent) AS (
			SELECT id, agent, parent FROM sessions WHERE id = ?1
			UNION SELECT s.id, s.agent, s.parent FROM line l CROSS JOIN sessions s WHERE s.name = l.parent AND s.agent = l.agent)
		SELECT `+totalColumns+` FROM line CROSS JOIN running_totals ON session = id
		WHERE id != ?1 AND start = ?2 AND tokens <= ?3 AND time < ?4 ORDER BY tokens DESC, time LIMIT 1`,
		first.session, first.start, first.tokens, books.nextOwnCall(first.start-1))
	if err != nil || len(totals) == 0 {
		return inheritance{}, err
	}
	inherited := inheritance{models: totals[0].models}
	ancestor, err := d.session(totals[0].session)
	if err != nil || len(ancestor.Facts.ContinuedIn) == 0 {
		return inherited, err
	}
	family, err := d.familyCalls(ancestor.id)
	inherited.late = lateCalls(totals[0], family)
	return inherited, err
}

// replaceCalls writes only the rows that differ.
func (d *derivation) replaceCalls(stored, wanted []*callRow) error {
	type id struct{ session, key int64 }
	old := map[id]*callRow{}
	for _, call := range stored {
		old[id{call.session, call.key}] = call
	}
	for _, call := range wanted {
		was := old[id{call.session, call.key}]
		delete(old, id{call.session, call.key})
		if was != nil && was.spend == call.spend && was.time == call.time {
			continue
		}
		session, err := d.session(call.session)
		if err != nil {
			return err
		}
		if was != nil {
			session.charge(was, -1)
		}
		session.charge(call, +1)
		if err := call.put(d.tx); err != nil {
			return err
		}
	}
	for _, call := range old {
		session, err := d.session(call.session)
		if err != nil {
			return err
		}
		session.charge(call, -1)
		if err := d.exec(`DELETE FROM model_calls WHERE session = ? AND key = ?`, call.session, call.key); err != nil {
			return err
		}
	}
	return nil
}
