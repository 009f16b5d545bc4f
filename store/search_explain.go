package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/store/query"
)

// WhyNoMatch names the filter of a search that lets nothing through by itself, if there is one.
func (s Index) WhyNoMatch(ctx context.Context, q query.Query, options SearchOptions) (string, error) {
	const layout = "2006-01-02 15:04"
	if !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return fmt.Sprintf("since: (%s) is not before until: (%s)", q.Since.Local().Format(layout), q.Until.Local().Format(layout)), nil
	}
	if q.Since.After(time.Now()) {
		return fmt.Sprintf("since: (%s) is in the future", q.Since.Local().Format(layout)), nil
	}
	scope := SearchOptions{Within: options.Within, WithinCwd: options.WithinCwd, Limit: 1}
	only := func(filter query.CodeFilter) query.Query {
		return query.Query{Traces: map[query.CodeFilter]query.Filter[query.Trace]{filter: q.Traces[filter]}, CommitCalls: q.CommitCalls}
	}
	valuesOf := func(filter query.CodeFilter) (values []string) {
		for _, trace := range q.Traces[filter].Only {
			values = append(values, trace.Value)
		}
		return values
	}
	var hosts []string
	for _, host := range q.Hosts.Only {
		hosts = append(hosts, string(host))
	}
	for _, filter := range []struct {
		name, problem string
		values        []string
		alone         query.Query
	}{
		{"session:", "is not the start of any session's id", q.Sessions.Only, query.Query{Sessions: q.Sessions}},
		{"project:", "is not in the directory of any session", q.Projects.Only, query.Query{Projects: q.Projects}},
		{"repo:", "is not the repository of any session", q.Repositories.Only, query.Query{Repositories: q.Repositories}},
		{"host:", "is not the machine of any session", hosts, query.Query{Hosts: q.Hosts}},
		{"file:", "was not changed by any agent's edit tool", valuesOf(query.FilterFile), only(query.FilterFile)},
		{"commit:", "was not seen to be made by any session", valuesOf(query.FilterCommit), only(query.FilterCommit)},
		{"branch:", "is not the branch of any session", valuesOf(query.FilterBranch), only(query.FilterBranch)},
		{"pr:", "was not opened or named by any session", valuesOf(query.FilterPullRequest), only(query.FilterPullRequest)},
		{"tool:", "was never called", q.Tools.Only, query.Query{Tools: q.Tools}},
	} {
		if len(filter.values) == 0 {
			continue
		}
		hits, err := s.Search(ctx, filter.alone, scope)
		if err != nil {
			return "", err
		}
		if len(hits) > 0 {
			continue
		}
		why := filter.name + filter.values[0] + " " + filter.problem
		if filter.alone.Tools.IsZero() {
			return why, nil
		}
		tools, err := s.recentTools(ctx, scope)
		if len(tools) > 0 {
			why += "; the latest calls are of " + strings.Join(tools, ", ")
		}
		return why, err
	}
	return "", nil
}

func (s Index) recentTools(ctx context.Context, scope SearchOptions) (tools []string, _ error) {
	const calls, mostNamed = 200, 12
	scope.Limit = calls
	err := s.EachHit(ctx, query.Query{Kinds: query.Filter[event.Kind]{Only: []event.Kind{event.KindToolCall}}}, scope, func(hit Hit) error {
		if len(tools) < mostNamed && !slices.Contains(tools, hit.Tool) {
			tools = append(tools, hit.Tool)
		}
		return nil
	})
	return tools, err
}
