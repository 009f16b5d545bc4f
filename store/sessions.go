package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"reins/internal/event"
)

const selectSessions = `SELECT agent, name, summary, revision, last_seq, cwd, parent, relation, repository, worktree, host FROM sessions `

func scanSession(row scanner) (event.Session, error) {
	var s event.Session
	var text []byte
	var cwd, parent, relation string
	var sum summary
	if err := row.Scan(&s.Key.Agent, &s.Key.ID, &text, &s.Revision, &s.LastSeq, &cwd, &parent, &relation, &s.Repository, &s.Worktree, &s.Host); err != nil {
		return s, err
	}
	err := json.Unmarshal(text, &sum)
	s.Facts, s.Usage = sum.Facts, sum.Usage
	s.Cwd, s.Parent, s.Relation = cwd, parent, event.Relation(relation)
	s.Events, s.Prompts, s.ToolCalls, s.ToolErrors, s.Compactions = sum.Events, sum.Prompts, sum.ToolCalls, sum.ToolErrors, sum.Compactions
	s.StartedAt, s.UpdatedAt = fromMillis(sum.startedAt()), fromMillis(max(sum.LastTime, sum.startedAt()))
	s.ApproxTimes = !sum.Timed && s.LastSeq > 0
	return s, err
}

func scanSessionKey(row scanner) (event.SessionKey, error) {
	var key event.SessionKey
	err := row.Scan(&key.Agent, &key.ID)
	return key, err
}

func notFound(err error, key event.SessionKey) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("session %s: %w", key.ID, ErrNotFound)
	}
	return err
}

// Get returns one session, or ErrNotFound.
func (s Sessions) Get(ctx context.Context, key event.SessionKey) (event.Session, error) {
	session, err := scanSession(s.db.QueryRowContext(ctx, selectSessions+`WHERE name = ? AND agent = ?`, key.ID, key.Agent))
	redact(ctx, &session)
	return session, notFound(err, key)
}

// SessionFilter narrows a list of sessions. Zero fields do not.
type SessionFilter struct {
	Agent    event.Agent
	IDPrefix string
	Cwd      string
	// Own keeps this machine's sessions, and Host those of another.
	Own  bool
	Host event.Host
	// WorktreesOf keeps the sessions in the linked worktrees of a repository.
	WorktreesOf string
	// AfterRevision keeps the sessions that changed since the highest Revision that the caller has seen.
	AfterRevision int64
	// WithEmpty includes the sessions that have no event.
	WithEmpty bool
	Limit     int
}

// List lists sessions, subagents included, the most recently active first.
func (s Sessions) List(ctx context.Context, filter SessionFilter) ([]event.Session, error) {
	var where conditions
	where.addIf(!filter.WithEmpty, `last_seq > 0`)
	where.addIf(filter.Agent != "", `+agent = ?`, filter.Agent)
	where.addIf(filter.IDPrefix != "", `name >= ? AND name < ?`, filter.IDPrefix, filter.IDPrefix+"\xff")
	where.addIf(filter.Cwd != "", `cwd = ?`, filter.Cwd)
	where.addIf(filter.Own || filter.Host != "", `host = ?`, filter.Host)
	where.addIf(filter.WorktreesOf != "", `repository = ? AND worktree != ''`, filter.WorktreesOf)
	where.addIf(filter.AfterRevision > 0, `revision > ?`, filter.AfterRevision)
	order := ` ORDER BY +updated_at`
	if filter.Limit > 0 && filter.IDPrefix == "" { // only then does the index save more than it costs
		order = ` ORDER BY updated_at`
	}
	return collect(ctx, s.db, scanSession, selectSessions+where.String()+order+` DESC, name, agent LIMIT ?`,
		append(where.args, sqlLimit(filter.Limit))...)
}

// Count returns how many sessions there are, empty ones included.
func (s Sessions) Count(ctx context.Context) (int, error) {
	return scanValue[int](s.db.QueryRowContext(ctx, `SELECT count(*) FROM sessions`))
}

// Hosts lists the other machines that have a session here, by name.
func (s Sessions) Hosts(ctx context.Context) ([]event.Host, error) {
	return collect(ctx, s.db, scanValue[event.Host], `SELECT DISTINCT host FROM sessions WHERE host != '' ORDER BY host`)
}

// Children returns the sessions whose parent is key, oldest first.
func (s Sessions) Children(ctx context.Context, key event.SessionKey) ([]event.Session, error) {
	return collect(ctx, s.db, scanSession, selectSessions+`WHERE parent = ? AND parent != '' AND +agent = ? ORDER BY updated_at, name`,
		key.ID, key.Agent)
}

// Link records lineage that no log tells. The child need not have a log yet.
func (s Sessions) Link(ctx context.Context, child event.SessionKey, parentID string, relation event.Relation) error {
	return s.write(ctx, func(t *tx) error { return errors.Join(link(t, child, parentID, relation), shareLink(t, child)) })
}

func link(t *tx, child event.SessionKey, parentID string, relation event.Relation) error {
	// A reset also looks like a plain continuation to whoever watches the process.
	linked, err := t.affect(`INSERT INTO links (agent, session, parent, relation) VALUES (?1, ?2, ?3, ?4)
		ON CONFLICT DO UPDATE SET parent = ?3, relation = ?4 WHERE ?4 != ?5`,
		child.Agent, child.ID, parentID, relation, event.RelationContinuation)
	if err != nil || !linked {
		return err
	}
	revision, err := nextRevision(t)
	if err != nil {
		return err
	}
	return t.exec(`UPDATE sessions SET parent = ?, relation = ?, revision = ? WHERE name = ? AND agent = ?`,
		parentID, relation, revision, child.ID, child.Agent)
}

// LatestRevision rises whenever any session changes.
func (s Sessions) LatestRevision(ctx context.Context) (int64, error) {
	return scanValue[int64](s.db.QueryRowContext(ctx, `SELECT revision FROM counters`))
}

// GetOrBlank is Get for a session that may have no log yet. It then has nothing but its key.
func (s Sessions) GetOrBlank(ctx context.Context, key event.SessionKey) (event.Session, error) {
	session, err := s.Get(ctx, key)
	if errors.Is(err, ErrNotFound) {
		return event.Session{Key: key}, nil
	}
	return session, err
}
