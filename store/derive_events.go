package store

import (
	"database/sql"
	"errors"
	"strconv"

	"reins/internal/event"
	"reins/store/query"
	"reins/store/segment"
)

// eventEdits applies one batch's steps to one session's events.
type eventEdits struct {
	*derivation
	session *sessionRow
	byKey   map[int64]*editedEvent
	// owned has the rows of other sessions that own one of the keys.
	owned   map[int64]*eventRow
	touched []*editedEvent
	crowded bool
}

type editedEvent struct {
	*eventRow
	stored, touched bool
	// words is set when the event has to be indexed.
	words *string
}

func (d *derivation) applySteps(session *sessionRow, stream int64, batch *Batch) error {
	if key := batch.before.progress.Provisional; key != 0 {
		if err := d.removeProvisional(session, key); err != nil {
			return err
		}
	}
	if len(batch.steps) == 0 {
		return nil
	}
	edits := &eventEdits{derivation: d, session: session, byKey: make(map[int64]*editedEvent, len(batch.steps)),
		owned: map[int64]*eventRow{}}
	steps, err := edits.load(stream, batch.steps)
	if err != nil {
		return err
	}
	lastSeq := session.lastSeq
	for _, next := range steps {
		if next.row != nil {
			edits.upsert(next)
		} else if err := edits.retract(next); err != nil {
			return err
		}
	}
	if session.lastSeq > lastSeq {
		if batch.after.Order < session.LastSortKey {
			d.disordered[session.id] = session
		}
		session.LastSortKey = max(session.LastSortKey, batch.after.Order)
	}
	return edits.save()
}

// load gives every step its final key, and reads the stored events that the steps name.
func (e *eventEdits) load(stream int64, prepared []step) ([]step, error) {
	steps := make([]step, len(prepared))
	keys := make([]int64, 0, len(steps))
	inBatch := make(map[int64]bool, len(steps))
	for i, next := range prepared {
		if next.row != nil {
			row := *next.row // the batch stays as it is, in case this transaction fails
			row.session, row.record.stream, next.row = e.session.id, stream, &row
			if next.keyless {
				if err := e.countRepeat(&row); err != nil {
					return nil, err
				}
			}
			keys, inBatch[row.key] = append(keys, row.key), true
		}
		if next.target != 0 && !inBatch[next.target] {
			keys = append(keys, next.target)
		}
		steps[i] = next
	}
	var copies holders
	if e.session.lastSeq > int64(e.session.Events) { // it has copies
		copies[0] = e.session.id
	}
	stored, err := e.eventsWithKeys(keys, &copies)
	for _, row := range stored {
		if row.session == e.session.id {
			e.byKey[row.key] = &editedEvent{eventRow: row, stored: true}
		} else {
			e.owned[row.key] = row
		}
	}
	return steps, err
}

// countRepeat turns a record's digest into a key, so that equal lines are separate events while a
// second generation of the same file doubles none.
func (e *eventEdits) countRepeat(row *eventRow) error {
	count, err := scanValue[int64](e.queryRow(
		`INSERT INTO repeats (stream, digest, count) VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count`, row.record.stream, row.key))
	row.key = keyOf(e.session.key, event.Identity{Key: strconv.FormatInt(row.key, 36) + "#" + strconv.FormatInt(count, 36)})
	return err
}

func (e *eventEdits) touch(edited *editedEvent) {
	if !edited.touched {
		edited.touched = true
		e.touched = append(e.touched, edited)
	}
}

func (e *eventEdits) upsert(next step) {
	row := next.row
	edited, known := e.byKey[row.key]
	if known {
		old := edited.eventRow
		e.session.count(old, -1)
		if old.flags.has(flagMarked) != row.flags.has(flagMarked) {
			e.contestedEvents = append(e.contestedEvents, row.key)
		}
		row.id, row.time, row.seq, row.pair = old.id, old.time, old.seq, old.pair
		row.flags = row.flags.with(flagCopy, old.flags.has(flagCopy)).with(flagApproxTime, old.flags.has(flagApproxTime))
	} else {
		e.session.lastSeq++
		row.seq = e.session.lastSeq
		e.session.note(row, next.seen)
		edited = &editedEvent{}
		e.byKey[row.key] = edited
	}
	if call, ok := e.byKey[next.target]; ok && call != edited {
		call.pair, row.pair = row.seq, call.seq
		if row.tool == "" {
			row.tool, row.class = call.tool, call.class
		}
		e.touch(call)
	}
	if !known || edited.digest != row.digest || edited.attachment != row.attachment || edited.filterWords() != row.filterWords() {
		edited.words = &next.words
		if known && mayHaveProse(edited.eventRow) {
			e.prose.remove(row.session, row.seq)
		}
		e.prose.add(row.session, row.seq, proseText{next.prose, roleOf(e.session, row)})
	}
	edited.eventRow = row
	e.session.count(row, +1)
	e.touch(edited)
}

func (e *eventEdits) retract(next step) error {
	first, ok := e.byKey[next.target]
	if !ok {
		return nil
	}
	first.flags |= flagRetracted
	e.touch(first)
	if !next.onward {
		return nil
	}
	for _, edited := range e.byKey {
		if edited.seq > first.seq {
			edited.flags |= flagRetracted
		}
	}
	return e.exec(`UPDATE events SET flags = flags | ? WHERE session = ? AND seq > ?`, int64(flagRetracted), e.session.id, first.seq)
}

// claim sets each new event that another session has against its owner's.
func (e *eventEdits) claim() error {
	var rivals []*eventRow
	for _, edited := range e.touched {
		if owner, shared := e.owned[edited.key]; shared && !edited.stored {
			rivals = append(rivals, owner, edited.eventRow)
		}
	}
	return e.settleEvents(rivals)
}

func (e *eventEdits) save() error {
	if err := e.claim(); err != nil {
		return err
	}
	for _, edited := range e.touched {
		var err error
		if edited.stored {
			_, err = edited.put(e.tx, `INSERT OR REPLACE`+eventValues)
		} else {
			err = e.insert(edited.eventRow)
		}
		if err != nil {
			return err
		}
		if edited.words == nil {
			continue
		}
		if edited.stored {
			e.unindex(edited.id)
		}
		if err := e.index(edited.eventRow, *edited.words); err != nil {
			return err
		}
	}
	return nil
}

// insert gives the row a free id at or soon after its time, and after the session's last if that
// one had to move past this time.
func (e *eventEdits) insert(row *eventRow) error {
	first, last := row.time/millisPerID, &e.session.LastID
	row.id = first
	if last.Wanted <= first && first <= last.Given {
		row.id = last.Given + 1
	}
	for tried := false; ; tried = true {
		// Where one id was taken the next tends to be, and looking costs less than a failed insert.
		if tried || e.crowded {
			free, err := e.freeID(row.id)
			if err != nil {
				return err
			}
			row.id, e.crowded = free, free != row.id
		}
		if inserted, err := row.put(e.tx, `INSERT OR IGNORE`+eventValues); inserted || err != nil {
			*last, e.idDrift = assignedID{first, row.id}, max(e.idDrift, row.id-first)
			return err
		}
	}
}

// freeID passes the ids that are taken in the next half second, in ever longer strides if all are.
func (d *derivation) freeID(from int64) (int64, error) {
	for stride := int64(500 / millisPerID); ; from, stride = from+stride, 2*stride {
		free, err := scanValue[int64](d.queryRow(`SELECT coalesce(max(id) + 1, ?1) FROM events WHERE id BETWEEN ?1 AND ?1 + ?2`, from, stride))
		if err != nil || free <= from+stride {
			return free, err
		}
	}
}

func (d *derivation) index(row *eventRow, words string) error {
	if row.attachment != "" {
		text, found, err := d.store.attachment(d.ctx, d, row.attachment)
		if err != nil {
			return err
		}
		if found {
			words = string(new(query.Distinct).Append(nil, text))
		}
	}
	d.documents[row.id] = segment.Document{ID: row.id, Texts: [2]string{words, row.filterWords()}}
	return nil
}

// indexAttachment gives a side file's words to the events that were waiting for it.
func (d *derivation) indexAttachment(batch *Batch) error {
	if !batch.atEnd {
		return nil
	}
	rows, err := collect(d.ctx, d, scanOnlyEventRow, `SELECT `+eventColumns+` FROM events e WHERE attachment = ?`,
		attachmentName(batch.after.Session.Agent, batch.after.Attachment))
	if err != nil {
		return err
	}
	for _, row := range rows {
		d.unindex(row.id)
		if err := d.index(row, ""); err != nil {
			return err
		}
	}
	return nil
}

func (d *derivation) removeProvisional(session *sessionRow, key int64) error {
	row, err := scanEventRow(d.queryRow(`SELECT `+eventColumns+` FROM events e WHERE key = ?`, key))
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	session.count(row, -1)
	if row.seq == session.lastSeq {
		session.lastSeq--
	}
	if session.Facts.Title == row.summary {
		session.Facts.Title = ""
	}
	if session.lastSeq == 0 {
		session.FirstTime, session.LastTime, session.Timed = 0, 0, false
	}
	d.unindex(row.id)
	d.prose.remove(row.session, row.seq)
	return d.exec(`DELETE FROM events WHERE id = ?`, row.id)
}
