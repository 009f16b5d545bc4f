package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"reins/internal/event"
	"reins/internal/repository"
	"reins/store/segment"
)

// ErrConflict says that another process moved a stream on first. Nothing is lost: look again.
var ErrConflict = errors.New("another process read this log first")

// Commit archives batches, with their cursors and all that derives from them, in one transaction.
// A batch whose stream is no longer where it began is left out and marked Conflict.
func (s Ingest) Commit(ctx context.Context, batches ...*Batch) error {
	return s.commitReplacing(ctx, nil, batches)
}

// commitReplacing first clears those of the sessions that are still outdated, in the same transaction.
func (s Ingest) commitReplacing(ctx context.Context, outdated []event.SessionKey, batches []*Batch) error {
	for _, batch := range batches {
		if batch.after.Host == "" {
			batch.checkout = repository.Of(batch.dir()) // before the write lock, since a folder may be slow to answer
		}
	}
	var disordered []event.SessionKey
	err := s.derive(ctx, killSafe, func(d *derivation) error {
		for _, key := range outdated {
			if err := d.clearOutdated(key); err != nil {
				return err
			}
		}
		for _, batch := range batches {
			if err := d.commit(batch); err != nil {
				return err
			}
		}
		for _, session := range d.disordered {
			disordered = append(disordered, session.key)
			if err := d.clear(session); err != nil {
				return err
			}
		}
		return nil
	})
	for _, session := range disordered {
		if err == nil {
			err = s.deriveSession(ctx, session)
		}
	}
	return err
}

// derivation is a transaction that changes derived data. It collects the work that finish does
// once for all batches.
type derivation struct {
	*tx
	store    *database
	sessions map[int64]*sessionRow
	// documents are indexed last, as one segment.
	documents map[int64]segment.Document
	unindexed []int64
	prose     proseEdits
	idDrift   int64
	// contested keys need their owner chosen among all the sessions that hold them.
	contestedEvents, contestedCalls []int64
	// overlaps are the pairs that have yet to be saved.
	overlaps map[overlap]bool
	// disordered sessions got events from a stream that sorts before one already decoded.
	disordered map[int64]*sessionRow
	// guessAgain says that more, or less, is known of the sessions' directories.
	guessAgain bool
}

func (s *database) derive(ctx context.Context, level durability, change func(*derivation) error) error {
	return s.writeWith(ctx, level, func(t *tx) error {
		d := &derivation{tx: t, store: s, sessions: map[int64]*sessionRow{}, documents: map[int64]segment.Document{},
			disordered: map[int64]*sessionRow{}, overlaps: map[overlap]bool{}}
		if err := change(d); err != nil {
			return err
		}
		return d.finish()
	})
}

func (d *derivation) finish() error {
	for _, step := range []func() error{d.settleOwners, d.saveSessions, d.settleTotals, d.saveSessions, d.guessRepositories} {
		if err := step(); err != nil {
			return err
		}
	}
	if d.idDrift > 0 {
		if err := d.exec(`UPDATE counters SET id_drift = ?1 WHERE id_drift < ?1`, d.idDrift); err != nil {
			return err
		}
	}
	if len(d.unindexed) > 0 {
		if err := d.exec(`DELETE FROM words WHERE rowid IN (SELECT value FROM json_each(?))`, idList(d.unindexed)); err != nil {
			return err
		}
	}
	if err := wordIndex.add(d.tx, slices.Collect(maps.Values(d.documents))); err != nil {
		return err
	}
	return d.prose.save(d.tx)
}

func (d *derivation) saveSessions() error {
	for _, id := range slices.Sorted(maps.Keys(d.sessions)) {
		if session := d.sessions[id]; session.changed {
			d.prose.retitle(session)
			if err := session.save(d.tx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *derivation) unindex(id int64) {
	if _, pending := d.documents[id]; pending {
		delete(d.documents, id)
	} else {
		d.unindexed = append(d.unindexed, id)
	}
}

func (d *derivation) session(id int64) (*sessionRow, error) {
	if session, ok := d.sessions[id]; ok {
		return session, nil
	}
	session, err := scanSessionRow(d.queryRow(selectSessionRow+`WHERE id = ?`, id))
	if err == nil {
		d.sessions[id] = session
	}
	return session, err
}

func sessionID(ctx context.Context, db querier, key event.SessionKey) (int64, error) {
	id, err := scanValue[int64](db.QueryRowContext(ctx, `SELECT id FROM sessions WHERE name = ? AND agent = ?`, key.ID, key.Agent))
	return id, notFound(err, key)
}

func (d *derivation) sessionNamed(key event.SessionKey, formatVersion int) (*sessionRow, error) {
	id, err := sessionID(d.ctx, d, key)
	if errors.Is(err, ErrNotFound) {
		if forgotten, err := hasTombstone(d.ctx, d, tombstone("", key)); err != nil || forgotten {
			return nil, cmp.Or(err, ErrConflict) // it was forgotten while the batch was on its way
		}
		id, err = scanValue[int64](d.queryRow(`INSERT INTO sessions (agent, name, format_version) VALUES (?, ?, ?) RETURNING id`,
			key.Agent, key.ID, formatVersion))
	}
	if err != nil {
		return nil, err
	}
	return d.session(id)
}

func (d *derivation) commit(batch *Batch) error {
	var stream int64
	session, err := d.sessionFor(batch)
	if err == nil {
		stream, err = d.advance(session, batch)
	}
	batch.Conflict = errors.Is(err, ErrConflict)
	if batch.Conflict {
		return nil
	} else if err != nil {
		return err
	}
	if err := d.archive(stream, batch); err != nil {
		return err
	}
	if takes, err := d.takesEvents(session, stream, batch); err != nil || !takes {
		return err
	}
	if batch.after.Attachment != "" {
		return d.indexAttachment(batch)
	}
	session.changed = true
	session.version = min(session.version, batch.version)
	told := session.directory()
	if batch.before.decoded == 0 {
		session.Facts.Merge(batch.after.Known)
	}
	session.Facts.Merge(batch.facts)
	if found := batch.checkout; found.Repository != "" && batch.dir() == session.Facts.Cwd {
		if err := d.exec(`UPDATE sessions SET repository = ?, worktree = ?, on_disk = 1 WHERE id = ? AND NOT on_disk`,
			found.Repository, found.Worktree, session.id); err != nil {
			return err
		}
	}
	if session.directory() != told {
		if err := d.noteDirectory(session); err != nil {
			return err
		}
	}
	for _, id := range batch.facts.ContinuedIn {
		if err := link(d.tx, event.SessionKey{Agent: session.key.Agent, ID: id}, session.key.ID, event.RelationContinuation); err != nil {
			return err
		}
	}
	if batch.Size() > 0 && !batch.after.Side && batch.after.Order < session.LastSortKey {
		d.disordered[session.id] = session // an earlier stream's facts must not be the last word
	}
	if err := d.applySteps(session, stream, batch); err != nil {
		return err
	}
	if err := d.applyCalls(session, batch.calls); err != nil {
		return err
	}
	if err := d.applyTotals(session, batch); err != nil {
		return err
	}
	return d.recordProblems(stream, batch.problems)
}

// advance compares and swaps the stream's cursor, and returns the stream's id.
func (d *derivation) advance(session *sessionRow, batch *Batch) (int64, error) {
	before, after := batch.before, batch.after
	if before.id == 0 && before.Size == 0 {
		description, err := toJSON(after.Stream)
		if err != nil {
			return 0, err
		}
		if err := d.exec(`INSERT OR IGNORE INTO streams (session, path, generation, description, sort_key, attachment, first_seen, host, name)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`, session.id, after.Path, after.Generation, description, after.Order,
			nullIfEmpty(attachmentName(session.key.Agent, after.Attachment)), after.firstSeen, after.Host, after.name); err != nil {
			return 0, err
		}
	}
	state, err := toJSON(after.progress)
	if err != nil {
		return 0, err
	}
	id, err := scanValue[int64](d.queryRow(`UPDATE streams SET size = ?, cursor = ?, decoded = ?, progress = ?
		WHERE path = ? AND session = ? AND generation = ? AND size = ? AND cursor = ? AND decoded = ? RETURNING id`,
		after.Size, after.Cursor, after.decoded, state,
		after.Path, session.id, after.Generation, before.Size, before.Cursor, before.decoded))
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrConflict
	}
	return id, err
}

func (d *derivation) archive(stream int64, batch *Batch) error {
	if err := d.store.insertChunks(d.tx, stream, batch.chunks); err != nil {
		return err
	}
	if batch.usedSeen && len(batch.chunks) > 0 {
		if err := d.exec(`INSERT INTO arrivals (stream, up_to, time) VALUES (?, ?, ?)`, stream, batch.after.Size, batch.seen); err != nil {
			return err
		}
	}
	if batch.Stamp == "" {
		return nil
	}
	return setStamp(d.tx, batch.after.Path, batch.Stamp)
}
