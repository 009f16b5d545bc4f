package query

import (
	"fmt"
	"regexp"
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
	// Repositories and Traces keep whole sessions. CommitCalls has, by hash, the calls that made the commits among Traces.
	Repositories Filter[string]
	// Hosts has the empty name for this machine, once a Parser has resolved it.
	Hosts       Filter[event.Host]
	Traces      map[CodeFilter]Filter[Trace]
	CommitCalls map[string][]Call
	// Since is inclusive and Until exclusive. The zero time is no bound.
	Since, Until time.Time

	// Warnings name what looks like a filter and is none, and say what the filter takes.
	Warnings []string

	codeIsText bool
	codeTokens []string
	asText     *Query
}

// Parse reads a query. Whatever is not an operator or a valid filter is text.
func Parse(input string, now time.Time) (Query, error) {
	return withTextReading(input, now, parseWords)
}

func parseWords(q Query, input string, now time.Time) (Query, error) {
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
		case q.addFilter(token, now):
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
	return withTextReading(input, now, parsePattern)
}

func parsePattern(q Query, input string, now time.Time) (Query, error) {
	tokens := splitTokens(input)
	for ; len(tokens) > 1 && q.addFilter(tokens[0], now); tokens = tokens[1:] {
		input = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(input), tokens[0]))
	}
	for ; len(tokens) > 1 && q.addFilter(tokens[len(tokens)-1], now); tokens = tokens[:len(tokens)-1] {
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
