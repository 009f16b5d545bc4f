package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"reins/internal/event"
	"reins/store/query"
)

// rankWindow is how many of the newest matches are ranked. Ranking every match of a common word
// takes a thousand times as long as listing the newest.
const rankWindow = 500

// SearchOptions say where to search and what to return.
type SearchOptions struct {
	// Within limits the search to these sessions, their copied history included. Nil is all.
	Within []event.SessionKey
	// WithinDirs adds to Within, if that is not nil, the sessions that started in one of these very directories.
	WithinDirs []string
	// WithinCwd limits the search to sessions that started in this folder or below it.
	WithinCwd string
	// Best puts the best of the newest matches first, instead of the newest.
	Best  bool
	Limit int
	// After carries on from a hit of a newest-first search.
	After Position
	// Progress is told, during a scan, how many candidates of how many have been read.
	Progress func(done, total int)
}

// Position is a place in the newest-first order of all events.
type Position int64

// Hit is an event or a note that matched.
type Hit struct {
	Event
	// Text is the event's whole text, as logged.
	Text     string
	Snippet  string
	Position Position
}

// Search returns the hits that EachHit visits.
func (s Index) Search(ctx context.Context, q query.Query, options SearchOptions) ([]Hit, error) {
	var hits []Hit
	err := s.EachHit(ctx, q, options, func(hit Hit) error {
		hits = append(hits, hit)
		return nil
	})
	return hits, err
}

func (s *database) eachEventHit(ctx context.Context, q query.Query, options SearchOptions, visit func(Hit) error) error {
	if options.Best {
		return s.eachRanked(ctx, q, options, visit)
	}
	plan, err := s.planSearch(ctx, q, options)
	if err != nil || plan.noSession {
		return err
	}
	// The index has the words of secrets too, and a hit would tell that a guess at one was right.
	if q.NeedsScan() || redacts(ctx) {
		return s.eachScanned(ctx, q, plan, options, visit)
	}
	found := 0
	return s.eachCandidate(ctx, plan, options, func(e Event) (more bool, _ error) {
		body, err := s.events().Body(ctx, e)
		if err != nil {
			return false, err
		}
		found++
		return found != options.Limit, visit(newHit(q, e, body.Text))
	})
}

func newHit(q query.Query, e Event, text string) Hit {
	return Hit{Event: e, Text: text, Snippet: q.Snippet(text), Position: Position(e.row.id)}
}

func (s *database) eachRanked(ctx context.Context, q query.Query, options SearchOptions, visit func(Hit) error) error {
	type ranked struct {
		Hit
		score float64
	}
	var hits []ranked
	newest := options
	newest.Best = false
	if options.Limit > 0 {
		newest.Limit = max(options.Limit, rankWindow)
	}
	err := s.eachEventHit(ctx, q, newest, func(hit Hit) error {
		score := q.Score(hit.Text)
		hit.Text = "" // read again for the few that are wanted
		hits = append(hits, ranked{hit, score})
		return nil
	})
	slices.SortStableFunc(hits, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	for i := 0; err == nil && i < len(hits) && (i < options.Limit || options.Limit == 0); i++ {
		var body event.Body
		body, err = s.events().Body(ctx, hits[i].Event)
		if err == nil {
			hits[i].Text = body.Text
			err = visit(hits[i].Hit)
		}
	}
	return err
}

func (s *database) eventHitTimes(ctx context.Context, q query.Query, options SearchOptions) (times []time.Time, _ error) {
	defer func() { slices.SortFunc(times, func(a, b time.Time) int { return b.Compare(a) }) }()
	options.Best, options.Limit = false, 0
	if q.NeedsScan() || redacts(ctx) {
		err := s.eachEventHit(ctx, q, options, func(hit Hit) error {
			times = append(times, hit.Time)
			return nil
		})
		return times, err
	}
	plan, err := s.planSearch(ctx, q, options)
	if err != nil || plan.noSession {
		return nil, err
	}
	all, err := collect(ctx, s.db, scanValue[int64], `SELECT e.time`+matchingEvents+plan.where.String(), plan.where.args...)
	for _, millis := range all {
		times = append(times, fromMillis(millis))
	}
	return times, err
}

const matchingEvents = ` FROM words w CROSS JOIN events e ON e.id = w.rowid`

func (s *database) countCandidates(ctx context.Context, plan searchPlan) (int, error) {
	return scanValue[int](s.db.QueryRowContext(ctx, `SELECT count(*)`+matchingEvents+plan.where.String(), plan.where.args...))
}

// eachCandidate reads in pages, so that a slow visitor holds no transaction open.
func (s *database) eachCandidate(ctx context.Context, plan searchPlan, options SearchOptions, visit func(Event) (bool, error)) error {
	const largestPage = 2000
	pageSize := largestPage
	if options.Limit > 0 {
		pageSize = min(options.Limit, largestPage)
	}
	before := int64(options.After)
	for {
		where := plan.before(before)
		statement := `SELECT ` + listColumns + matchingEvents + listJoins + where.String() + ` ORDER BY w.rowid DESC LIMIT ?`
		page, err := collect(ctx, s.db, scanEvent, statement, append(where.args, pageSize)...)
		if err != nil {
			return err
		}
		for _, e := range page {
			if more, err := visit(e); err != nil || !more {
				return err
			}
			before = e.row.id
		}
		if len(page) < pageSize || before == 0 {
			return nil
		}
		pageSize = largestPage
	}
}
