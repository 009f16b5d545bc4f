package find

import (
	"context"
	"slices"

	"reins/internal/session"
	"reins/store"
	"reins/store/query"
)

// byFilters answers a query that has no word, but names a file, a commit or the like. There is nothing to
// rank, so the session with the newest match comes first.
func (f Finder) byFilters(ctx context.Context, q query.Query, options store.SearchOptions) (results []Result, _ error) {
	scope, err := f.Index.Scope(ctx, q, options)
	if err != nil {
		return nil, err
	}
	limit := options.Limit
	q, options.Limit, options.Best = q.OnlyAsFilters(), 1, false
	for limit == 0 || len(results) < limit {
		hits, err := f.Index.Search(ctx, q, options)
		if err != nil || len(hits) == 0 {
			return results, err
		}
		hit := hits[0]
		hit.Text, q.Sessions.Except = "", append(slices.Clip(q.Sessions.Except), hit.Session.ID)
		key := hit.Session
		outline, _, err := scope.IncludeSession(ctx, key)
		if err != nil {
			return nil, err
		} else if outline != nil {
			key = session.Employer(outline).Key
		}
		employer, err := f.Sessions.Get(ctx, key)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(results, func(r Result) bool { return r.Session.Key == employer.Key }) {
			results = append(results, Result{Session: employer, Hit: hit})
		}
	}
	return results, nil
}
