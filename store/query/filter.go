package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/human"
)

// Filter passes any of Only, or everything if that is empty, but none of Except.
type Filter[T comparable] struct{ Only, Except []T }

// IsZero reports whether the filter passes everything.
func (f Filter[T]) IsZero() bool { return len(f.Only)+len(f.Except) == 0 }

// Passes applies the filter, given a test of one of its values.
func (f Filter[T]) Passes(matches func(T) bool) bool {
	return (len(f.Only) == 0 || slices.ContainsFunc(f.Only, matches)) && !slices.ContainsFunc(f.Except, matches)
}

func (f *Filter[T]) add(negated bool, values ...T) {
	if negated {
		f.Except = append(f.Except, values...)
	} else {
		f.Only = append(f.Only, values...)
	}
}

var errNoSuchFilter = errors.New("there is no such filter")

// addFilter reports whether a token is a filter. One that only looks like a filter stays text, since
// logs hold "kind:Deployment" and "is:open" too, and leaves a warning.
func (q *Query) addFilter(token string, now time.Time) bool {
	if q.addCodeFilter(token) {
		return true
	}
	body, negated := cutNegation(token)
	name, value, found := strings.Cut(body, ":")
	if !found || strings.HasPrefix(value, ":") {
		return false
	}
	err := q.setFilter(name, unquote(value), negated, now)
	if errors.Is(err, errNoSuchFilter) {
		meant := filterMeant(name)
		trial := Query{codeIsText: q.codeIsText}
		if meant == name || trial.setFilter(meant, unquote(value), negated, now) != nil && !trial.addCodeFilter(meant+":"+value) {
			return false
		}
		err = fmt.Errorf("the filter is %s:%s", meant, value)
	}
	if err != nil {
		q.warn(fmt.Sprintf("%s is searched as text: %s", token, err))
	}
	return err == nil
}

func (q *Query) warn(warning string) {
	if !slices.Contains(q.Warnings, warning) {
		q.Warnings = append(q.Warnings, warning)
	}
}

func filterNames() []string {
	return []string{"kind", "tool", "agent", "project", "session", "is", "since", "until"}
}

// filterMeant knows other programs' names for our filters, and forgives one slip. With more, too much
// of a log's own text, such as version:2 or comment:x, would pass for a mistyped filter.
func filterMeant(name string) string {
	known := append(filterNames(), string(FilterFile), string(FilterCommit), string(FilterBranch), string(FilterRepository), string(FilterHost))
	if meant, ok := human.Match(name, known); ok {
		return meant
	}
	if meant, ok := human.Closest(name, known); ok && len(name) > 2 && name[0] == meant[0] && human.Slips(name, meant) == 1 {
		return meant
	}
	return map[string]string{"type": "kind", "role": "kind", "after": "since", "from": "since", "date": "since", "before": "until", "to": "until",
		"path": "file", "repository": "repo"}[name]
}

func (q *Query) setFilter(name, value string, negated bool, now time.Time) error {
	switch {
	case !slices.Contains(filterNames(), name):
		return errNoSuchFilter
	case value == "":
		return errors.New("a filter's value follows its colon, with no space")
	}
	switch name {
	case "kind":
		kinds, err := ParseKinds(strings.Split(value, ","), append(event.Kinds(), event.KindNote))
		q.Kinds.add(negated, kinds...)
		return err
	case "tool":
		q.Tools.add(negated, strings.ToLower(value))
	case "agent":
		for name := range strings.SplitSeq(strings.ToLower(value), ",") {
			q.Agents.add(negated, event.Agent(name))
		}
	case "project":
		q.Projects.add(negated, value)
	case "session":
		q.Sessions.add(negated, value)
	case "is":
		if _, ok := human.Match(value, []string{"error", "failed", "failure"}); !ok {
			return errors.New("the only value of is: is error")
		}
		q.Errors.add(negated, true)
	default:
		return q.setBound(name, value, negated, now)
	}
	return nil
}

func (q *Query) setBound(name, value string, negated bool, now time.Time) error {
	start, end, err := ParseTime(value, now)
	switch {
	case err != nil:
		return err
	case negated:
		return errors.New("since: and until: take no minus; use the other one")
	case name == "since":
		q.Since = start
	default:
		q.Until = end
	}
	return nil
}

// ParseKinds reads the names of kinds. It also takes the model APIs' words for them.
func ParseKinds[T ~string](names []T, allowed []event.Kind) ([]event.Kind, error) {
	synonyms := map[string]event.Kind{"user": event.KindPrompt, "assistant": event.KindReply, "tool_use": event.KindToolCall, "reasoning": event.KindThinking}
	var kinds []event.Kind
	for _, name := range names {
		kind, err := human.Choose("kind", string(name), allowed)
		if synonym, ok := synonyms[strings.ToLower(string(name))]; ok {
			kind = synonym
		} else if err != nil {
			return nil, err
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

// resolveAgents gives the agents in the query their exact names, and warns of any that is unknown.
func (q *Query) resolveAgents(known []event.Agent) {
	for _, names := range [][]event.Agent{q.Agents.Only, q.Agents.Except} {
		for i, name := range names {
			if exact, err := human.Choose("agent", string(name), known); err == nil {
				names[i] = exact
			} else {
				q.warn(fmt.Sprintf("agent:%s matches nothing: %s", name, err))
			}
		}
	}
}
