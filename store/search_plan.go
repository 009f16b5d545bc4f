package store

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/store/query"
)

// mostSessionWords is the most sessions that are worth naming in a match. With more, most matches
// pass anyway, and each is tested instead.
const mostSessionWords = 64

type searchPlan struct {
	where conditions
	// noSession says that no session passes the filters.
	noSession bool
}

// before returns the conditions for the events before an id, or for all if it is zero.
func (p searchPlan) before(id int64) conditions {
	where := conditions{slices.Clone(p.where.clauses), slices.Clone(p.where.args)}
	where.addIf(id != 0, `w.rowid < ?`, id)
	return where
}

func (s *database) planSearch(ctx context.Context, q query.Query, options SearchOptions) (searchPlan, error) {
	plan := searchPlan{}
	if redacts(ctx) {
		q.Excluded = nil // left to the scan of the masked text, since the index would exclude by the words of secrets too
	}
	sessions, narrowed, err := s.sessionsFor(ctx, q, options)
	plan.noSession = narrowed && len(sessions) == 0
	if err != nil || plan.noSession {
		return plan, err
	}
	var named []int64
	if len(sessions) <= mostSessionWords {
		named = sessions
	}
	where := &plan.where
	where.addIf(true, `words MATCH ?`, matchExpression(q, named))
	where.addIf(narrowed && named == nil, `+e.session IN (SELECT value FROM json_each(?))`, idList(sessions))
	where.addIf(!q.Since.IsZero(), `w.rowid >= ? AND e.time >= ?`, firstID(q.Since), toMillis(q.Since))
	where.addIf(!q.Until.IsZero(), `w.rowid <= ? + (SELECT id_drift FROM counters) AND e.time < ?`, firstID(q.Until), toMillis(q.Until))
	// A copy stands in for an original that is outside the search, and then only one copy does.
	where.addIf(!narrowed, `e.flags & 1 = 0`)
	where.addIf(narrowed, `e.flags & 1 = 0 OR NOT EXISTS (SELECT 1 FROM events o WHERE o.key = e.key
		AND (o.flags & 1 = 0 OR o.id < e.id) AND +o.session IN (SELECT value FROM json_each(?)))`, idList(sessions))
	err = s.keepTraced(ctx, q, where)
	return plan, err
}

const selectWithin = `SELECT s.id FROM json_each(?) k CROSS JOIN sessions s ON s.name = k.value ->> 1 AND s.agent = k.value ->> 0
	UNION ALL SELECT id FROM sessions WHERE cwd IN (SELECT value FROM json_each(?))`

// whereWithin keeps the sessions of Within and WithinDirs.
func (o SearchOptions) whereWithin() (where conditions) {
	dirs, _ := toJSON(o.WithinDirs) // texts always can be
	where.addIf(o.Within != nil, `id IN (`+selectWithin+`)`, keyPairs(o.Within), dirs)
	return where
}

func (s *database) sessionsFor(ctx context.Context, q query.Query, options SearchOptions) (ids []int64, narrowed bool, _ error) {
	where := options.whereWithin()
	if q.Agents.IsZero() && q.Projects.IsZero() && q.Sessions.IsZero() && q.Repositories.IsZero() && q.Hosts.IsZero() && len(q.Traces) == 0 &&
		options.WithinCwd == "" {
		if options.Within == nil {
			return nil, false, nil
		}
		ids, err := scanList[int64](s.db.QueryRowContext(ctx, `SELECT group_concat(id) FROM (`+selectWithin+`)`, where.args...))
		return ids, true, err
	}
	where.addIf(true, `last_seq > 0`)
	traced, err := s.traceTest(ctx, q)
	if err != nil {
		return nil, true, err
	}
	inRepositories, err := s.repositoryTest(ctx, q.Repositories)
	if err != nil {
		return nil, true, err
	}
	err = eachRow(ctx, s.db, func(row scanner) error {
		var id int64
		var agent, name, cwd, root string
		var host event.Host
		err := row.Scan(&id, &agent, &name, &cwd, &host, &root)
		if (options.WithinCwd == "" || InFolder(cwd, options.WithinCwd)) && traced(id) && inRepositories(root) && q.Hosts.Passes(host.Is) &&
			q.Agents.Passes(func(want event.Agent) bool { return event.Agent(agent) == want }) &&
			q.Sessions.Passes(func(prefix string) bool { return strings.HasPrefix(name, prefix) }) &&
			q.Projects.Passes(func(project string) bool { return InProject(cwd, project) }) {
			ids = append(ids, id)
		}
		return err
	}, `SELECT id, agent, name, cwd, host, `+repositoryOrCwd+` FROM sessions`+where.String(), where.args...)
	return ids, true, err
}

// InFolder reports whether cwd is folder or lies below it.
func InFolder(cwd, folder string) bool {
	return cwd != "" && strings.HasPrefix(cwd+"/", strings.TrimSuffix(folder, "/")+"/")
}

// InProject takes an absolute path as a folder, and anything else as part of one's name.
func InProject(cwd, project string) bool {
	if filepath.IsAbs(project) {
		return InFolder(cwd, project)
	}
	return strings.Contains(strings.ToLower(cwd), strings.ToLower(strings.TrimSuffix(project, "/")))
}

// matchExpression writes a query for FTS5. Only folded words reach it, and those hold no quote.
func matchExpression(q query.Query, sessions []int64) string {
	var required []string
	require := func(alternatives []string) {
		if len(alternatives) > 0 {
			required = append(required, "("+strings.Join(alternatives, " OR ")+")")
		}
	}
	isError := func(bool) string { return errorWord }
	for _, group := range q.Groups {
		if !slices.ContainsFunc(group, func(t query.Term) bool { return len(t.Words) == 0 }) {
			require(conjunctions(group))
		}
	}
	require(filterPhrases(q.Kinds.Only, kindWord))
	require(filterPhrases(q.Tools.Only, toolWord))
	require(filterPhrases(q.Errors.Only, isError))
	require(filterPhrases(sessions, sessionWord))
	if len(required) == 0 {
		require(filterPhrases(event.Kinds(), kindWord))
	}
	expression := "(" + strings.Join(required, " AND ") + ")"
	excluded := slices.Concat(conjunctions(slices.DeleteFunc(slices.Clone(q.Excluded), query.Term.NeedsScan)), filterPhrases(q.Kinds.Except, kindWord),
		filterPhrases(q.Tools.Except, toolWord), filterPhrases(q.Errors.Except, isError))
	if len(excluded) > 0 {
		expression += " NOT (" + strings.Join(excluded, " OR ") + ")"
	}
	return expression
}

// conjunctions asks for each term's words, in any order.
func conjunctions(terms []query.Term) []string {
	all := make([]string, len(terms))
	for i, term := range terms {
		words := `"` + strings.Join(term.Words, `" AND "`) + `"`
		if term.Prefix {
			words += "*"
		}
		all[i] = "(" + words + ")"
	}
	return all
}

func filterPhrases[T any](values []T, word func(T) string) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = `"` + word(value) + `"`
	}
	return all
}
