package query

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"reins/internal/event"
	"reins/internal/repository"
)

// CodeFilter is a filter that leads from code to sessions.
type CodeFilter string

// The filters that lead from code to sessions.
const (
	FilterFile        CodeFilter = "file"
	FilterCommit      CodeFilter = "commit"
	FilterBranch      CodeFilter = "branch"
	FilterPullRequest CodeFilter = "pr"
	FilterRepository  CodeFilter = "repo"
	// FilterHost is among them because logs have such text too, as in host:localhost.
	FilterHost CodeFilter = "host"
)

// Trace is one value of a filter. A pull request is written #12, or acme/shop#12.
type Trace struct {
	Filter CodeFilter
	Value  string
}

// Call names a tool call.
type Call struct {
	Session event.SessionKey
	Seq     int
}

var codeValues = sync.OnceValue(func() (p struct{ hash, request *regexp.Regexp }) {
	p.hash = regexp.MustCompile(`^[0-9a-f]{1,64}$`)
	p.request = regexp.MustCompile(`^(?:https?://[^/]+/(.+?)/(?:pulls?|pull-requests|-/merge_requests)/|(.*)#)?(\d+)(?:/.*)?$`)
	return p
})

// addCodeFilter reports whether a token is such a filter. Logs are full of text that starts like one,
// such as file:///x, and that stays text.
func (q *Query) addCodeFilter(token string) bool {
	body, negated := cutNegation(token)
	name, value, _ := strings.Cut(body, ":")
	filter, value := CodeFilter(name), unquote(value)
	if filter == FilterHost && !q.codeIsText {
		return q.addHosts(token, value, negated)
	}
	if q.codeIsText || value == "" || value[0] == ':' || strings.HasPrefix(value, "//") ||
		!slices.Contains([]CodeFilter{FilterFile, FilterCommit, FilterBranch, FilterPullRequest, FilterRepository}, filter) {
		return false
	}
	value, err := filter.read(value)
	if err != nil {
		q.warn(token + " is searched as text: " + err.Error())
		return false
	}
	if path, _, found := repository.CutLines(value); found && filter == FilterFile && path != "" {
		value = path
		q.warn(token + " stands for the whole file: reins blame follows lines")
	}
	if !negated {
		q.codeTokens = append(q.codeTokens, token)
	}
	if filter == FilterRepository {
		q.Repositories.add(negated, value)
		return true
	}
	if q.Traces == nil {
		q.Traces = map[CodeFilter]Filter[Trace]{}
	}
	traces := q.Traces[filter]
	traces.add(negated, Trace{filter, value})
	q.Traces[filter] = traces
	return true
}

func (q *Query) addHosts(token, value string, negated bool) bool {
	var hosts []event.Host
	for name := range strings.SplitSeq(value, ",") {
		if name != "." && event.Host(name).Validate() != nil {
			return false
		}
		hosts = append(hosts, event.Host(name))
	}
	q.Hosts.add(negated, hosts...)
	if !negated {
		q.codeTokens = append(q.codeTokens, token)
	}
	return true
}

func (f CodeFilter) read(value string) (string, error) {
	switch lower := strings.ToLower(value); f {
	case FilterCommit:
		if !codeValues().hash.MatchString(lower) {
			return "", errors.New("commit: takes a hash, or the start of one")
		}
		return lower, nil
	case FilterPullRequest:
		match := codeValues().request.FindStringSubmatch(lower)
		if match == nil {
			return "", errors.New("pr: takes a number, OWNER/REPO#NUMBER or an address")
		}
		return match[1] + match[2] + "#" + match[3], nil
	}
	return value, nil
}

// HasCodeFilter reports whether the query asks for a file, a commit, a branch, a pull request, a repository or a host.
func (q Query) HasCodeFilter() bool { return len(q.codeTokens) > 0 }

// withTextReading parses an input and, if it has code filters, also as the text that they may be.
func withTextReading(input string, now time.Time, parse func(Query, string, time.Time) (Query, error)) (Query, error) {
	if len(input) > MaxLength {
		return Query{}, ErrTooLong
	}
	q, err := parse(Query{}, input, now)
	if err != nil || !q.HasCodeFilter() {
		return q, err
	}
	if text, err := parse(Query{codeIsText: true}, input, now); err == nil {
		if text.Pattern == nil {
			// Only with its colon: "On branch main" is no answer to branch:main.
			var asTyped []Term
			for _, token := range q.codeTokens {
				asTyped = append(asTyped, Term{Text: strings.TrimSuffix(token, "*")})
			}
			text.Groups = append(text.Groups, asTyped)
		}
		q.asText = &text
	}
	return q, nil
}

// AsText returns the query with its code filters as text, for when they find nothing.
func (q Query) AsText() (_ Query, differs bool) {
	if q.asText == nil {
		return q, false
	}
	q.Groups, q.Excluded, q.Pattern = q.asText.Groups, q.asText.Excluded, q.asText.Pattern
	q.Traces, q.Repositories, q.Hosts, q.codeTokens, q.asText = nil, Filter[string]{}, Filter[event.Host]{}, nil, nil
	return q, true
}

// OnlyAsFilters returns the query with no reading as text.
func (q Query) OnlyAsFilters() Query {
	q.asText = nil
	return q
}
