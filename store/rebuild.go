package store

import (
	"context"
	"iter"
	"sort"

	"reins/internal/event"
)

// Deriving can lag behind archiving: a stream notes how many of its bytes are decoded. A rebuild
// sets that back and catches up in short transactions, which any process can finish.

// deriveStep is how many raw bytes one such transaction decodes.
const deriveStep = 8 * blockSize

// Rebuild remakes everything that is derived from the raw chunks.
func (s Ingest) Rebuild(ctx context.Context) error {
	err := s.writeWith(ctx, killSafe, func(t *tx) error {
		revision, err := nextRevision(t)
		if err != nil {
			return err
		}
		if err := t.exec(`UPDATE sessions SET summary = '{}', last_seq = 0, revision = ?`, revision); err != nil {
			return err
		}
		for agent, format := range s.formats {
			if err := t.exec(`UPDATE sessions SET format_version = ? WHERE agent = ?`, format.Version(), agent); err != nil {
				return err
			}
		}
		return t.script(`INSERT INTO words (words) VALUES ('delete-all'); INSERT INTO prose (prose) VALUES ('delete-all');
			DELETE FROM events; DELETE FROM model_calls;
			DELETE FROM spending; DELETE FROM running_totals; DELETE FROM overlaps; DELETE FROM repeats; DELETE FROM problems;
			UPDATE streams SET decoded = 0, progress = '{}'`)
	})
	if err != nil {
		return err
	}
	return s.Derive(ctx)
}

// Derive finishes any rebuild that was cut short. It costs next to nothing when there is none.
func (s Ingest) Derive(ctx context.Context) error {
	behind, err := collect(ctx, s.db, scanSessionKey, `SELECT agent, name FROM sessions
		WHERE id IN (SELECT session FROM streams WHERE decoded < size) ORDER BY updated_at DESC`)
	for _, session := range behind {
		if _, known := s.formats[session.Agent]; known && err == nil {
			err = s.deriveSession(ctx, session)
		}
	}
	return err
}

// clear removes all that was derived for a session, and hands what it owned to the next in line.
func (d *derivation) clear(session *sessionRow) error {
	if err := d.contestShared(session); err != nil {
		return err
	}
	ids, err := collect(d.ctx, d, scanValue[int64], `SELECT id FROM events WHERE session = ?`, session.id)
	if err != nil {
		return err
	}
	for _, id := range ids {
		d.unindex(id)
	}
	d.prose.removeSession(session.id)
	for _, statement := range []string{
		`DELETE FROM events WHERE session = ?`,
		`DELETE FROM model_calls WHERE session = ?`,
		`DELETE FROM spending WHERE session = ?`,
		`DELETE FROM running_totals WHERE session = ?`,
		`DELETE FROM overlaps WHERE first = ?1 OR second = ?1`,
		`DELETE FROM repeats WHERE stream IN (SELECT id FROM streams WHERE session = ?)`,
		`DELETE FROM problems WHERE stream IN (SELECT id FROM streams WHERE session = ?)`,
		`UPDATE streams SET decoded = 0, progress = '{}' WHERE session = ?`,
	} {
		if err := d.exec(statement, session.id); err != nil {
			return err
		}
	}
	*session = sessionRow{id: session.id, key: session.key, changed: true}
	if format, ok := d.store.formats[session.key.Agent]; ok {
		session.version = format.Version()
	}
	return nil
}

func (s *database) deriveSession(ctx context.Context, session event.SessionKey) error {
	for {
		behind, err := collect(ctx, s.db, scanStream, selectStreams+`WHERE s.name = ? AND s.agent = ? AND t.decoded < t.size`+
			inDecodingOrder+` LIMIT 1`, session.ID, session.Agent)
		if err != nil || len(behind) == 0 {
			return err
		}
		if err := s.deriveStream(ctx, behind[0]); err != nil {
			return err
		}
	}
}

// deriveStream stops early, without an error, if another process is at the same work.
func (s *database) deriveStream(ctx context.Context, stream Stream) error {
	for batch, err := range s.decodeArchived(ctx, stream) {
		if err == nil {
			err = s.ingest().Commit(ctx, batch)
		}
		if err != nil || batch.Conflict {
			return err
		}
	}
	return nil
}

// decodeArchived yields the batches of the bytes that a stream has not decoded yet.
func (s *database) decodeArchived(ctx context.Context, stream Stream) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		seenAt, err := s.arrivals(ctx, stream)
		var appender *Appender
		if err == nil {
			appender, err = s.newAppender(ctx, stream)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		for at := stream.decoded; at < stream.Size; {
			next := extent{stream.id, at, min(deriveStep, stream.Size-at)}
			at = next.end()
			var batch *Batch
			raw, err := s.readRaw(ctx, s.db, next)
			if err == nil {
				batch, err = appender.decode(raw, at == stream.Size, seenAt)
			}
			if !yield(batch, err) || err != nil {
				return
			}
		}
	}
}

func (s *database) arrivals(ctx context.Context, stream Stream) (seenAt func(upTo int64) int64, _ error) {
	type arrival struct{ upTo, time int64 }
	all, err := collect(ctx, s.db, func(row scanner) (arrival, error) {
		var a arrival
		err := row.Scan(&a.upTo, &a.time)
		return a, err
	}, `SELECT up_to, time FROM arrivals WHERE stream = ? ORDER BY up_to`, stream.id)
	return func(upTo int64) int64 {
		if i := sort.Search(len(all), func(i int) bool { return all[i].upTo >= upTo }); i < len(all) {
			return all[i].time
		}
		return stream.firstSeen
	}, err
}
