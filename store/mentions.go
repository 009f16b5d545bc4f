package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/store/query"
)

// Scope says where words occur in the part of history that a query's filters let through.
type Scope struct {
	// Sessions has those within SearchOptions.Within, whether or not they pass the filters. In a large
	// archive it begins with the newest, and Include adds others.
	Sessions map[SessionNumber]*Outline
	// Share is how much of all such sessions it began with, up to 1.
	Share float64
	// IgnoredCalls has InEvents leave out the events with one of these in their tool's name or their summary.
	IgnoredCalls []string

	store   *database
	filters query.Query
	options SearchOptions
	byKey   map[event.SessionKey]*Outline
	// passing is nil if all sessions pass the filters.
	passing map[SessionNumber]bool
	// copied is the last event of the history that a session copied from another that passes.
	copied map[SessionNumber]int
}

// Scope applies a query's filters, and leaves its words to the caller.
func (s Index) Scope(ctx context.Context, q query.Query, options SearchOptions) (*Scope, error) {
	q.Groups = nil
	scope := &Scope{store: s.database, filters: q, options: options, copied: map[SessionNumber]int{}}
	if err := scope.readOutlines(ctx); err != nil {
		return nil, err
	}
	passing, narrowed, err := s.sessionsFor(ctx, q, options)
	if err != nil {
		return nil, err
	}
	if narrowed {
		scope.passing = make(map[SessionNumber]bool, len(passing))
	}
	for _, id := range passing {
		scope.passing[SessionNumber(id)] = true
	}
	// Copied history comes first, so the number of copies leads to its end without a look at each.
	// A subagent's echoes are copies too, but lie anywhere, and are in the same result as it anyway.
	return scope, eachRow(ctx, s.db, func(row scanner) error {
		var id SessionNumber
		var copied int
		err := row.Scan(&id, &copied)
		scope.copied[id] = copied
		return err
	}, `SELECT s.id, coalesce((SELECT min(seq) - 1 FROM events WHERE session = s.id AND seq > e.seq AND flags & 1 = 0), s.last_seq)
		FROM sessions s CROSS JOIN events e ON e.session = s.id AND e.seq = s.last_seq - coalesce(s.summary ->> 'events', 0)
		WHERE e.flags & ? = 1 AND s.id IN (SELECT second FROM overlaps) AND (? OR EXISTS (SELECT 1 FROM events o WHERE o.key = e.key
			AND (o.flags & 1 = 0 OR o.id < e.id) AND +o.session IN (SELECT value FROM json_each(?))))`,
		int64(flagCopy|flagEcho), !narrowed, idList(passing))
}

// hides reports whether the filters keep a mention's session out, or it is a copy of what they let in.
func (s *Scope) hides(m Mention) bool {
	return s.passing != nil && !s.passing[m.Session()] || m.Seq() > 0 && m.Seq() <= s.copied[m.Session()]
}

// placeOfEvent is placeInProse in SQL.
const placeOfEvent = `(e.session << 36) | (e.seq << 6)`

// InProse returns the prose that has all of some stems, with at most one other between them.
// With prefix, the last one may be the start of a stem.
func (s *Scope) InProse(ctx context.Context, prefix bool, stems ...string) ([]Mention, error) {
	phrases := `"` + strings.Join(stems, `" "`) + `"` // a stem holds no quote
	if prefix {
		phrases += "*"
	}
	var where conditions
	where.addIf(true, `prose MATCH ?`, fmt.Sprintf("NEAR(%s, %d)", phrases, len(stems)-1))
	from := ` FROM prose p`
	if s.filterEvents(&where); len(where.clauses) > 1 {
		// A title goes by its session's first event.
		from += ` CROSS JOIN events e ON e.session = p.rowid >> 36 AND e.seq = max(p.rowid % (1 << 36) >> 6, 1)`
	}
	mentions, err := scanList[Mention](s.store.db.QueryRowContext(ctx, `SELECT group_concat(p.rowid)`+from+where.String(), where.args...))
	return slices.DeleteFunc(mentions, s.hides), err
}

// filterEvents adds the filters that the index of words applies by itself, and that of prose cannot.
func (s *Scope) filterEvents(where *conditions) {
	q, wanted := withoutNotes(s.filters)
	where.addIf(!wanted, `false`)
	where.addIf(!q.Since.IsZero(), `e.id >= ? AND e.time >= ?`, firstID(q.Since), toMillis(q.Since))
	where.addIf(!q.Until.IsZero(), `e.time < ?`, toMillis(q.Until))
	addFilter(where, `e.kind`, q.Kinds, kindCode)
	addFilter(where, `lower(e.tool)`, q.Tools, strings.ToLower)
	addFilter(where, `e.flags & 2`, q.Errors, func(bool) int64 { return int64(flagError) })
}

func addFilter[T comparable, Stored any](where *conditions, column string, filter query.Filter[T], stored func(T) Stored) {
	add := func(operator string, values []T) {
		args := make([]any, len(values))
		for i, value := range values {
			args[i] = stored(value)
		}
		where.addIf(len(args) > 0, column+operator+`(`+strings.TrimSuffix(strings.Repeat("?,", len(args)), ",")+`)`, args...)
	}
	add(` IN `, filter.Only)
	add(` NOT IN `, filter.Except)
}

// InEvents takes the newest events of any kind that have all of some terms, and returns them with
// errors first and then short ones. All have RoleOther.
func (s *Scope) InEvents(ctx context.Context, limit int, terms ...query.Term) ([]Mention, error) {
	q, wanted := withoutNotes(s.filters)
	for _, term := range terms {
		q.Groups = append(q.Groups, []query.Term{term})
	}
	plan, err := s.store.planSearch(ctx, q, s.options)
	if err != nil || plan.noSession || !wanted {
		return nil, err
	}
	for _, call := range s.IgnoredCalls {
		plan.where.addIf(true, `NOT instr(e.tool, ?) AND NOT instr(e.summary, ?)`, call, call)
	}
	return scanList[Mention](s.store.db.QueryRowContext(ctx, `SELECT group_concat(place | ? ORDER BY failed DESC, size) FROM (SELECT `+placeOfEvent+
		` AS place, e.flags & 2 AS failed, e.size`+matchingEvents+plan.where.String()+` ORDER BY w.rowid DESC LIMIT ?)`,
		slices.Concat([]any{int64(RoleOther) << roleShift}, plan.where.args, []any{limit})...))
}

// Notes returns the operator's notes that have any of some terms.
func (s *Scope) Notes(ctx context.Context, terms []query.Term) ([]Hit, error) {
	q := s.filters
	q.Groups = [][]query.Term{terms}
	return s.store.noteHits(ctx, q, s.options)
}

// Commonest returns the one of some stems that is in the most prose, or "" if none is in any. If they
// all have one start, a scan of the stems that start so is quicker than looking each up.
func (s *Scope) Commonest(ctx context.Context, start string, stems []string) (string, error) {
	list, err := toJSON(stems)
	if err != nil {
		return "", err
	}
	var where conditions
	where.addIf(start == "", `term IN (SELECT value FROM json_each(?))`, list)
	where.addIf(start != "", `term >= ? AND term < ? AND +term IN (SELECT value FROM json_each(?))`, start, start+"\xff", list)
	return scanValue[string](s.store.db.QueryRowContext(ctx,
		`SELECT coalesce((SELECT term FROM prose_stems`+where.String()+` ORDER BY doc DESC, term LIMIT 1), '')`, where.args...))
}
