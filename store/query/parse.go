package query

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"reins/internal/event"
)

// MaxLength is the longest query, in bytes.
const MaxLength = 4096

// ErrTooLong refuses a query over MaxLength.
var ErrTooLong = fmt.Errorf("the query is longer than %d bytes", MaxLength)

// Term is a word, a phrase or a prefix.
type Term struct {
	// Words is empty for a term that is all punctuation, which only a scan can find.
	Words  []string
	Prefix bool
	Text   string
}

// Filter passes any of Only, or everything if that is empty, but none of Except.
type Filter[T comparable] struct{ Only, Except []T }

// IsZero reports whether the filter passes everything.
func (f Filter[T]) IsZero() bool { return len(f.Only)+len(f.Except) == 0 }

// Passes applies the filter, given a test of one of its values.
func (f Filter[T]) Passes(matches func(T) bool) bool {
	return (len(f.Only) == 0 || slices.ContainsFunc(f.Only, matches)) && !slices.ContainsFunc(f.Except, matches)
}

func (f *Filter[T]) add(value T, negated bool) {
	if negated {
		f.Except = append(f.Except, value)
	} else {
		f.Only = append(f.Only, value)
	}
}

// Query is a parsed search.
type Query struct {
	// Groups must all match, each by any of its terms.
	Groups   [][]Term
	Excluded []Term
	// Pattern is set instead of terms by ParseRegex.
	Pattern *regexp.Regexp

	Kinds    Filter[event.Kind]
	Tools    Filter[string]
	Agents   Filter[event.Agent]
	Projects Filter[string]
	Sessions Filter[string]
	Errors   Filter[bool]
	// Since is inclusive and Until exclusive. The zero time is no bound.
	Since, Until time.Time
}

// Parse reads a query. Whatever is not an operator or a valid filter is text.
func Parse(input string, now time.Time) (Query, error) {
	if len(input) > MaxLength {
		return Query{}, ErrTooLong
	}
	var q Query
	tokens := splitTokens(input)
	afterTerm, joining := false, false
	for i, token := range tokens {
		if token == "OR" && afterTerm && i+1 < len(tokens) {
			afterTerm, joining = false, true
			continue
		}
		body, negated := cutNegation(token)
		afterTerm = false
		switch {
		case q.addFilter(body, negated, now):
			// A repeated filter already means either, so OR between filters adds nothing.
			if i+2 < len(tokens) && tokens[i+1] == "OR" {
				tokens[i+1] = ""
			}
		case token == "":
		case negated:
			q.Excluded = append(q.Excluded, parseTerm(body))
		case joining:
			q.Groups[len(q.Groups)-1] = append(q.Groups[len(q.Groups)-1], parseTerm(body))
			afterTerm = true
		default:
			q.Groups = append(q.Groups, []Term{parseTerm(body)})
			afterTerm = true
		}
		joining = false
	}
	return q, nil
}

// ParseRegex reads a regular expression, with any filters before or after it.
func ParseRegex(input string, now time.Time) (Query, error) {
	if len(input) > MaxLength {
		return Query{}, ErrTooLong
	}
	var q Query
	isFilter := func(token string) bool {
		body, negated := cutNegation(token)
		return q.addFilter(body, negated, now)
	}
	tokens := splitTokens(input)
	for ; len(tokens) > 1 && isFilter(tokens[0]); tokens = tokens[1:] {
		input = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(input), tokens[0]))
	}
	for ; len(tokens) > 1 && isFilter(tokens[len(tokens)-1]); tokens = tokens[:len(tokens)-1] {
		input = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(input), tokens[len(tokens)-1]))
	}
	if _, err := regexp.Compile(input); err != nil {
		return Query{}, err
	}
	var err error
	q.Pattern, err = regexp.Compile("(?m)" + input)
	return q, err
}

// splitTokens splits at spaces, except inside a pair of quotes that opens a term or a value.
func splitTokens(input string) []string {
	var tokens []string
	for input = strings.TrimSpace(input); input != ""; {
		from := 0
		if open := strings.IndexByte(input, '"'); open >= 0 && opensQuote(input[:open]) {
			if length := strings.IndexByte(input[open+1:], '"'); length >= 0 {
				from = open + length + 2
			}
		}
		end := len(input)
		if space := strings.IndexFunc(input[from:], unicode.IsSpace); space >= 0 {
			end = from + space
		}
		tokens = append(tokens, input[:end])
		input = strings.TrimSpace(input[end:])
	}
	return tokens
}

func opensQuote(before string) bool {
	return before == "" || before == "-" || strings.HasSuffix(before, ":") && !strings.ContainsFunc(before, unicode.IsSpace)
}

// cutNegation leaves "--force" and "->" as text.
func cutNegation(token string) (string, bool) {
	body, found := strings.CutPrefix(token, "-")
	if found && body != "" && (body[0] == '"' || skipSeparators(body, 0) == 0) {
		return body, true
	}
	return token, false
}

func unquote(text string) string {
	if len(text) > 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}

func parseTerm(token string) Term {
	body, prefix := strings.CutSuffix(token, "*")
	words := strings.Fields(string(AppendWords(nil, body)))
	if len(words) == 0 {
		return Term{Text: unquote(token)}
	}
	return Term{Words: words, Prefix: prefix, Text: unquote(body)}
}

func (q *Query) addFilter(token string, negated bool, now time.Time) bool {
	name, value, _ := strings.Cut(token, ":")
	value = unquote(value)
	lower := strings.ToLower(value)
	switch {
	case value == "" || strings.HasPrefix(value, ":"):
		return false
	case name == "kind" && slices.Contains(append(event.Kinds(), event.KindNote), event.Kind(lower)):
		q.Kinds.add(event.Kind(lower), negated)
	case name == "tool":
		q.Tools.add(lower, negated)
	case name == "agent":
		q.Agents.add(event.Agent(lower), negated)
	case name == "project":
		q.Projects.add(value, negated)
	case name == "session":
		q.Sessions.add(value, negated)
	case name == "is" && lower == "error":
		q.Errors.add(true, negated)
	case (name == "since" || name == "until") && !negated:
		return q.addBound(name, value, now)
	default:
		return false
	}
	return true
}

func (q *Query) addBound(name, value string, now time.Time) bool {
	start, end, err := ParseTime(value, now)
	switch {
	case err != nil:
		return false
	case name == "since":
		q.Since = start
	default:
		q.Until = end
	}
	return true
}

// ParseTime reads an age (30m, 2h, 7d, 3w), a date, a time, "today" or "yesterday", in the zone of
// now. A day has a start and an end; for an instant they are the same.
func ParseTime(value string, now time.Time) (start, end time.Time, err error) {
	switch value {
	case "today":
		value = now.Format(time.DateOnly)
	case "yesterday":
		value = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	if day, err := time.ParseInLocation(time.DateOnly, value, now.Location()); err == nil {
		return day, day.AddDate(0, 0, 1), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if instant, err := time.ParseInLocation(layout, value, now.Location()); err == nil {
			return instant, instant, nil
		}
	}
	if age, ok := parseAge(value); ok {
		return now.Add(-age), now.Add(-age), nil
	}
	return start, end, fmt.Errorf("%q is neither a date such as 2026-03-14 nor an age such as 2h or 7d", value)
}

func parseAge(value string) (time.Duration, bool) {
	const day, longest = 24 * time.Hour, 10_000
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, found := strings.CutSuffix(value, suffix); found {
			count, err := strconv.Atoi(number)
			return time.Duration(count) * unit, err == nil && count >= 0 && count <= longest
		}
	}
	age, err := time.ParseDuration(value)
	return age, err == nil && age > 0
}
