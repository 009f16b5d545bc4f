package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/repository"
	"reins/store/query"
)

// FileEdit is a call that changed a file.
type FileEdit struct {
	Event
	// Path is full, unless the log names no directory. Cwd is that of the session.
	Path, Cwd string
}

// Edits returns, newest first, the calls that changed the files which repository.Names takes a name for.
// One that failed or was refused is left out, and so is a fork's copy.
func (s Index) Edits(ctx context.Context, name string) ([]FileEdit, error) {
	word := fileWord(name)
	if repository.Base(name) == "" {
		word = editWord
	}
	var edits []FileEdit
	err := eachRow(ctx, s.db, func(row scanner) error {
		var cwd string
		e, err := scanEvent(withColumn{row, &cwd})
		if err != nil || e.Outcome == nil || e.Outcome.Error || e.Outcome.Tag == event.TagDenied || e.Outcome.Tag == event.TagSkipped {
			return err
		}
		redact(ctx, &e)
		for _, path := range linesOf(e.row.extra.Files) {
			if full := repository.FullPath(path, cwd); repository.Names(name, full) {
				edits = append(edits, FileEdit{e, full, cwd})
			}
		}
		return nil
	}, `SELECT `+listColumns+`, s.cwd`+matchingEvents+listJoins+`WHERE words MATCH ? AND e.flags & 1 = 0 ORDER BY w.rowid DESC`, `"`+word+`"`)
	return edits, err
}

// withColumn scans one more column than it is asked for.
type withColumn struct {
	scanner
	last *string
}

func (w withColumn) Scan(into ...any) error { return w.scanner.Scan(append(into, w.last)...) }

// SessionsWithPrefix returns the sessions whose tools printed a word that starts so.
func (s Index) SessionsWithPrefix(ctx context.Context, prefix string) ([]event.SessionKey, error) {
	q := query.Query{Groups: [][]query.Term{{{Words: strings.Fields(string(query.AppendWords(nil, prefix))), Prefix: true}}},
		Kinds: query.Filter[event.Kind]{Only: []event.Kind{event.KindToolResult}}}
	return collect(ctx, s.db, scanSessionKey, `SELECT agent, name FROM sessions WHERE id IN (SELECT e.session`+matchingEvents+
		` WHERE words MATCH ?)`, matchExpression(q, nil))
}

// GitCalls returns a session's own calls, from an event on, that name git or whose output reports a commit.
func (s Events) GitCalls(ctx context.Context, key event.SessionKey, from int) ([]Event, error) {
	id, err := sessionID(ctx, s.db, key)
	if err != nil {
		return nil, err
	}
	return collect(ctx, s.db, scanEvent, `SELECT `+listColumns+` FROM events e INDEXED BY events_by_seq`+listJoins+
		`WHERE e.session = ?1 AND e.flags & 1 = 0 AND e.seq >= ?2 AND e.seq IN (SELECT iif(e.kind = 3, e.seq, e.pair)`+matchingEvents+
		` WHERE words MATCH ?3) ORDER BY e.seq`, id, from,
		fmt.Sprintf(`"%s" AND ("git" AND "%s" OR "%s")`, sessionWord(id), kindWord(event.KindToolCall), commitWord))
}

// LastRequest returns what last set a session to work, before an event or else up to a time: a prompt, or a slash
// command that the agent did not answer by itself. Failing those it takes a peer's message, and then gives ErrNotFound.
func (s Events) LastRequest(ctx context.Context, key event.SessionKey, before int, until time.Time) (Event, error) {
	for _, request := range []string{
		`e.kind = 0 OR e.tag = 'command' AND e.summary LIKE '/%'
			AND NOT EXISTS (SELECT 1 FROM events n WHERE n.session = e.session AND n.seq = e.seq + 1 AND n.tag = 'command')`,
		`e.tag = 'peer'`,
	} {
		var where conditions
		where.addIf(true, `e.session = (SELECT id FROM sessions WHERE name = ? AND agent = ?)`, key.ID, key.Agent)
		where.addIf(true, `e.kind IN (0, ?) AND e.flags & 16 = 0`, kindCode(event.KindSystem))
		where.addIf(before > 0, `e.seq < ?`, before)
		where.addIf(before == 0, `e.time <= ?`, toMillis(until))
		where.addIf(true, request)
		seq, err := scanValue[int](s.db.QueryRowContext(ctx, `SELECT e.seq FROM events e INDEXED BY events_by_seq`+where.String()+
			` ORDER BY e.seq DESC LIMIT 1`, where.args...))
		if err == nil {
			return s.Get(ctx, key, seq)
		} else if !errors.Is(err, sql.ErrNoRows) {
			return Event{}, err
		}
	}
	return Event{}, ErrNotFound
}

// tracedEvents returns the ids of the events that a value of file:, commit:, pr: or branch: names.
func (s *database) tracedEvents(ctx context.Context, q query.Query, trace query.Trace) (ids []int64, _ error) {
	switch trace.Filter {
	case query.FilterFile:
		edits, err := Index{s}.Edits(ctx, trace.Value)
		for _, edit := range edits {
			ids = append(ids, edit.row.id)
		}
		return ids, err
	case query.FilterCommit:
		calls, err := toJSON(q.CommitCalls[trace.Value])
		if err != nil {
			return nil, err
		}
		return collect(ctx, s.db, scanValue[int64], `SELECT e.id FROM json_each(?) c CROSS JOIN sessions s CROSS JOIN events e
			WHERE s.name = c.value ->> '$.Session.ID' AND s.agent = c.value ->> '$.Session.Agent' AND e.session = s.id AND e.seq = c.value ->> 'Seq'`, calls)
	case query.FilterBranch:
		return collect(ctx, s.db, scanValue[int64], `SELECT rowid FROM words WHERE words MATCH ?`, `"`+branchWord(trace.Value)+`"`)
	}
	rows, err := collect(ctx, s.db, scanOnlyEventRow, `SELECT `+eventColumns+matchingEvents+` WHERE words MATCH ?`, `"`+requestWord(trace.Value)+`"`)
	for _, row := range rows {
		if slices.ContainsFunc(linesOf(row.extra.PullRequests), func(name string) bool { return namesRequest(trace.Value, name) }) {
			ids = append(ids, row.id)
		}
	}
	return ids, err
}

// namesRequest takes #12, shop#12 and acme/shop#12 for the last of them.
func namesRequest(given, full string) bool {
	return strings.HasPrefix(given, "#") && strings.HasSuffix(full, given) || strings.HasSuffix("/"+full, "/"+given)
}

// tracedSessions returns the sessions that have such an event or logged the branch, and those that they work for.
func (s *database) tracedSessions(ctx context.Context, q query.Query, trace query.Trace) (map[int64]bool, error) {
	events, err := s.tracedEvents(ctx, q, trace)
	if err != nil {
		return nil, err
	}
	ids, err := collect(ctx, s.db, scanValue[int64], `WITH RECURSIVE traced (id) AS (
			SELECT e.session FROM json_each(?1) j CROSS JOIN events e ON e.id = j.value
			UNION SELECT s.id FROM sessions s, json_each(s.summary, '$.facts.branches') b WHERE ?2 AND b.value = ?3
			UNION SELECT p.id FROM traced t CROSS JOIN sessions s ON s.id = t.id AND s.relation = 'subagent'
				CROSS JOIN sessions p ON p.name = s.parent AND p.agent = s.agent)
		SELECT id FROM traced`, idList(events), trace.Filter == query.FilterBranch, trace.Value)
	found := make(map[int64]bool, len(ids))
	for _, id := range ids {
		found[id] = true
	}
	return found, err
}

// traceTest returns the test of a session against all of a query's traces.
func (s *database) traceTest(ctx context.Context, q query.Query) (passes func(session int64) bool, err error) {
	sessions := map[query.Trace]map[int64]bool{}
	for _, filter := range q.Traces {
		for _, trace := range slices.Concat(filter.Only, filter.Except) {
			sessions[trace], err = s.tracedSessions(ctx, q, trace)
			if err != nil {
				return nil, err
			}
		}
	}
	return func(session int64) bool {
		for _, filter := range q.Traces {
			if !filter.Passes(func(trace query.Trace) bool { return sessions[trace][session] }) {
				return false
			}
		}
		return true
	}, nil
}

// keepTraced lets a search for nothing but a file, a commit or a pull request list the very events.
func (s *database) keepTraced(ctx context.Context, q query.Query, where *conditions) error {
	traces := slices.Concat(q.Traces[query.FilterFile].Only, q.Traces[query.FilterCommit].Only, q.Traces[query.FilterPullRequest].Only)
	if len(traces) == 0 || q.Pattern != nil || len(q.Groups)+len(q.Kinds.Only)+len(q.Tools.Only)+len(q.Errors.Only) > 0 {
		return nil
	}
	var all []int64
	for _, trace := range traces {
		ids, err := s.tracedEvents(ctx, q, trace)
		if err != nil {
			return err
		}
		all = append(all, ids...)
	}
	where.addIf(true, `+w.rowid IN (SELECT value FROM json_each(?))`, idList(all))
	return nil
}

// inRepository takes a path as any folder of the repository, and anything else as the end of its own path or of its remote.
func inRepository(root, cwd, remote, name string) bool {
	root = repository.FullPath(root, "")
	if repository.IsAbs(name) {
		name = repository.FullPath(name, "")
		return root == name || repository.FullPath(cwd, "") == name
	}
	name = repository.RemoteName(name)
	return repository.Names(name, strings.ToLower(root)) || repository.Names(name, remote)
}

// repositoryTest returns the test of a repository against the filter repo:.
func (s *database) repositoryTest(ctx context.Context, filter query.Filter[string]) (passes func(root string) bool, _ error) {
	named := map[[2]string]bool{}
	passes = func(root string) bool {
		return filter.Passes(func(name string) bool { return named[[2]string{name, root}] })
	}
	if filter.IsZero() {
		return passes, nil
	}
	return passes, eachRow(ctx, s.db, func(row scanner) error {
		var root, cwd, remote string
		err := row.Scan(&root, &cwd, &remote)
		for _, name := range slices.Concat(filter.Only, filter.Except) {
			if inRepository(root, cwd, remote, name) {
				named[[2]string{name, root}] = true
			}
		}
		return err
	}, `SELECT DISTINCT `+repositoryOrCwd+`, cwd, remote FROM sessions`)
}

const repositoryOrCwd = `iif(repository != '', repository, cwd)`
