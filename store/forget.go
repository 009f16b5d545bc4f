package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"reins/internal/event"
)

const (
	streamsOfSession = `(SELECT id FROM streams WHERE session = ?1)`
	runsOfSession    = `(SELECT run FROM run_steps WHERE session = ?2 AND agent = ?3)`
	logsOfSession    = `(SELECT path FROM streams WHERE session = ?1 AND description ->> 'rows' IS NULL)`
)

// erasure removes a session from a table. Its condition has the session's row as ?1, its id as ?2
// and its agent as ?3.
type erasure struct{ table, condition string }

// erasures lists, in order, the tables that derivation.clear leaves and that do not simply name a
// session in the columns agent and session. A run goes whole: its task and its reasons quote its sessions.
func erasures() []erasure {
	return []erasure{
		{"run_amendments", `run IN ` + runsOfSession},
		{"run_baselines", `run IN ` + runsOfSession},
		{"runs", `id IN ` + runsOfSession},
		{"run_steps", `run IN ` + runsOfSession},
		{"files", `path IN ` + logsOfSession},
		{"paths", `path IN ` + logsOfSession},
		{"chunks", `stream IN ` + streamsOfSession},
		{"arrivals", `stream IN ` + streamsOfSession},
		{"streams", `session = ?1`},
		{"sessions", `id = ?1`},
	}
}

// tablesNamingSessions finds the tables with the columns agent and session, so that a new one is
// not overlooked.
func tablesNamingSessions(ctx context.Context, db querier) ([]string, error) {
	return collect(ctx, db, scanValue[string], `SELECT l.name FROM pragma_table_list l WHERE l.type = 'table' AND l.schema = 'main'
		AND (SELECT count(*) FROM pragma_table_info(l.name) WHERE name IN ('agent', 'session') AND type = 'TEXT') = 2`)
}

// Forget removes sessions from every table, and keeps them from being archived again. What they
// shared with another session becomes that one's. Their bytes stay in the files until Scrub.
func (s Privacy) Forget(ctx context.Context, keys []event.SessionKey) error {
	err := s.derive(ctx, durable, func(d *derivation) error {
		all, err := allErasures(d)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if err := d.erase(key, all); err != nil {
				return err
			}
			if err := d.exec(`INSERT OR IGNORE INTO tombstones (digest) VALUES (?)`, tombstone("", key)); err != nil {
				return err
			}
		}
		return d.noteErasure()
	})
	if err != nil {
		return err
	}
	return s.ingest().Derive(ctx)
}

func allErasures(d *derivation) ([]erasure, error) {
	all := erasures()
	tables, err := tablesNamingSessions(d.ctx, d)
	for _, table := range tables {
		all = append(all, erasure{table, `session = ?2 AND agent = ?3`})
	}
	return all, err
}

// noteErasure makes a Scrub due.
func (d *derivation) noteErasure() error {
	d.guessAgain = true // other sessions may be listed under a forgotten one's directory
	// What the operator typed names no session, and a search may have been for the very secret.
	return d.script(`DELETE FROM inputs WHERE kind != 'steer' OR text NOT IN (SELECT text FROM journal);
		INSERT INTO erasures DEFAULT VALUES; UPDATE counters SET revision = revision + 1`)
}

func (d *derivation) erase(key event.SessionKey, all []erasure) error {
	id, err := sessionID(d.ctx, d, key)
	if err == nil {
		err = d.clearWithBorrowers(id)
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if err := d.withdrawOwn(key, id); err != nil {
		return err
	}
	for _, e := range all {
		if err := d.exec(`DELETE FROM "`+e.table+`" WHERE (`+e.condition+`) AND ?3 IS NOT NULL`, id, key.ID, key.Agent); err != nil {
			return fmt.Errorf("%s: %w", e.table, err)
		}
	}
	// The text of the restart that began it is its first prompt.
	return d.exec(`UPDATE journal SET text = '', version = version + (host = '') WHERE successor = ? AND agent = ?`, key.ID, key.Agent)
}

// clearWithBorrowers clears a session, and those whose events were indexed by the text of its side files.
func (d *derivation) clearWithBorrowers(id int64) error {
	borrowers, err := collect(d.ctx, d, scanValue[int64], `SELECT DISTINCT e.session FROM streams t
		CROSS JOIN events e ON e.attachment = t.attachment WHERE t.session = ?1 AND e.session != ?1`, id)
	if err != nil {
		return err
	}
	for _, affected := range append(borrowers, id) {
		session, err := d.session(affected)
		if err == nil {
			err = d.clear(session)
		}
		if err != nil {
			return err
		}
	}
	delete(d.sessions, id)
	return nil
}

// Copies counts, for each other session that holds history of this one, the events that they share.
func (s Privacy) Copies(ctx context.Context, key event.SessionKey) (map[event.SessionKey]int, error) {
	copies := map[event.SessionKey]int{}
	err := eachRow(ctx, s.db, func(row scanner) error {
		var holder event.SessionKey
		var events int
		err := row.Scan(&holder.Agent, &holder.ID, &events)
		copies[holder] = events
		return err
	}, `SELECT h.agent, h.name, count(*) FROM sessions s CROSS JOIN events e ON e.session = s.id
		CROSS JOIN events c ON c.key = e.key AND c.session != s.id CROSS JOIN sessions h ON h.id = c.session
		WHERE s.name = ? AND s.agent = ? GROUP BY h.id`, key.ID, key.Agent)
	return copies, err
}

// Erasures rises whenever sessions are forgotten, which no Revision can tell.
func (s Privacy) Erasures(ctx context.Context) (int64, error) {
	return scanValue[int64](s.often.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM erasures`))
}

// Scrub takes what was forgotten out of the index, the free pages and the write-ahead log, by
// writing the whole archive again. It does nothing unless a Forget is unfinished.
func (s Privacy) Scrub(ctx context.Context) error {
	due, err := scanValue[int64](s.db.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM erasures WHERE NOT scrubbed`))
	if err != nil || due == 0 {
		return err
	}
	// Until its segments are merged, an index only marks a row as deleted, and keeps its words.
	const merge = `INSERT INTO words (words) VALUES ('optimize'); INSERT INTO prose (prose) VALUES ('optimize')`
	if err := s.write(ctx, func(t *tx) error { return t.script(merge) }); err != nil {
		return err
	}
	if err := s.vacuum(ctx); err != nil {
		return err
	}
	if err := s.emptyLog(ctx); err != nil {
		return err
	}
	return s.writeOne(ctx, durable, `UPDATE erasures SET scrubbed = 1 WHERE id <= ?`, due)
}

// vacuum makes its copy on disk, since an archive can be larger than memory.
func (s *database) vacuum(ctx context.Context) error {
	return s.writer.exclusively(ctx, func(t *tx) error {
		if err := t.script(`PRAGMA temp_store = FILE`); err != nil {
			return err
		}
		return errors.Join(s.writer.whenFree(ctx, t, `VACUUM`), t.script(`PRAGMA temp_store = MEMORY`))
	})
}

// emptyLog waits for every reader of the old pages to finish.
func (s *database) emptyLog(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, writePatience,
		fmt.Errorf("another process has been reading the archive for %s, which keeps its old pages", writePatience))
	defer cancel()
	for ctx.Err() == nil {
		var busy, frames, moved int
		err := s.writer.exclusively(ctx, func(t *tx) error {
			return t.queryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved)
		})
		if ctx.Err() == nil && (err != nil || busy == 0) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return context.Cause(ctx)
}
