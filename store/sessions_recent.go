package store

import (
	"context"
	"iter"
	"strings"
	"time"

	"reins/internal/event"
)

// These reads cost as much as their answers, however many sessions the archive has.

// Recent yields the sessions that have events, the most recently active first, reading only as far as
// it is asked. With dirs that are not nil, it keeps those that started in one of them.
func (s Sessions) Recent(ctx context.Context, dirs []string) iter.Seq2[event.Session, error] {
	const firstPage, largestPage = 32, 2048
	list, _ := toJSON(dirs) // texts always can be
	return func(yield func(event.Session, error) bool) {
		var last *event.Session
		var at int64 // last's updated_at, which may be earlier than its UpdatedAt
		scan := func(row scanner) (event.Session, error) { return scanSession(withLeading{row, &at}) }
		for size := firstPage; ; size = min(4*size, largestPage) {
			var where conditions
			where.addIf(true, `last_seq > 0`)
			where.addIf(dirs != nil, `cwd IN (SELECT value FROM json_each(?))`, list)
			if last != nil {
				where.addIf(true, `updated_at <= ? AND (updated_at < ? OR (name, agent) > (?, ?))`, at, at, last.Key.ID, last.Key.Agent)
			}
			page, err := collect(ctx, s.db, scan, `SELECT updated_at,`+strings.TrimPrefix(selectSessions, `SELECT`)+where.String()+
				` ORDER BY updated_at DESC, name, agent LIMIT ?`,
				append(where.args, size)...)
			if err != nil {
				yield(event.Session{}, err)
				return
			}
			for _, session := range page {
				if !yield(session, nil) {
					return
				}
			}
			if len(page) < size {
				return
			}
			last = &page[size-1]
		}
	}
}

// withLeading scans one more column, before the others.
type withLeading struct {
	row   scanner
	first *int64
}

func (w withLeading) Scan(dest ...any) error { return w.row.Scan(append([]any{w.first}, dest...)...) }

// Changed returns the sessions that changed after a revision, and the revision to ask with next. The
// first time, with zero, it returns only those that were active since a time.
func (s Sessions) Changed(ctx context.Context, after int64, activeSince time.Time) (_ []event.Session, next int64, _ error) {
	next, err := s.LatestRevision(ctx)
	if err != nil || next == after {
		return nil, after, err
	}
	var where conditions
	where.addIf(true, `last_seq > 0`)
	where.addIf(after > 0, `revision > ? AND revision <= ?`, after, next)
	where.addIf(after == 0, `updated_at >= ?`, toMillis(activeSince))
	sessions, err := collect(ctx, s.db, scanSession, selectSessions+where.String()+` ORDER BY +updated_at DESC, name, agent`, where.args...)
	if err != nil {
		return nil, after, err
	}
	return sessions, next, nil
}

// Families returns some sessions with all their ancestors and all that descends from those, the most recently active first.
func (s Sessions) Families(ctx context.Context, keys []event.SessionKey) ([]event.Session, error) {
	return collect(ctx, s.db, scanSession, withFamily(`SELECT value ->> 0, value ->> 1 FROM json_each(?)`)+
		selectSessions+`WHERE `+inFamily+` AND last_seq > 0 ORDER BY +updated_at DESC, name, agent`, keyPairs(keys))
}

// withFamily begins a statement in which inFamily keeps the families of some sessions. members selects their agents and names.
func withFamily(members string) string {
	return `WITH RECURSIVE family (owner, member) AS (` + members + `
		UNION SELECT owner, parent FROM family CROSS JOIN sessions WHERE name = member AND agent = owner AND parent != ''
		UNION SELECT owner, name FROM family CROSS JOIN sessions WHERE parent = member AND parent != '' AND +agent = owner) `
}

const inFamily = `id IN (SELECT id FROM family CROSS JOIN sessions WHERE name = member AND agent = owner)`

// keyPairs binds sessions as one parameter: a JSON list of pairs of an agent and an id.
func keyPairs(keys []event.SessionKey) string {
	pairs := make([][2]string, len(keys))
	for i, key := range keys {
		pairs[i] = [2]string{string(key.Agent), key.ID}
	}
	list, _ := toJSON(pairs) // texts always can be
	return list
}

// Directories returns every directory in which a session started. It steps from one to the next in the index.
func (s Sessions) Directories(ctx context.Context) ([]string, error) {
	return collect(ctx, s.db, scanValue[string], `WITH RECURSIVE dirs (dir) AS (
			SELECT min(cwd) FROM sessions UNION ALL SELECT (SELECT min(cwd) FROM sessions WHERE cwd > dir) FROM dirs WHERE dir IS NOT NULL)
		SELECT dir FROM dirs WHERE dir IS NOT NULL`)
}
