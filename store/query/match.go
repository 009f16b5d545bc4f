package query

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"reins/internal/safetext"
)

// Span is a range of bytes.
type Span struct{ Start, End int }

// maxSpans bounds the highlights in one text.
const maxSpans = 1000

// IsZero reports whether the query asks for nothing at all.
func (q Query) IsZero() bool {
	return len(q.Groups)+len(q.Excluded) == 0 && q.Pattern == nil && q.Kinds.IsZero() && q.Tools.IsZero() &&
		q.Agents.IsZero() && q.Projects.IsZero() && q.Sessions.IsZero() && q.Errors.IsZero() &&
		q.Since.IsZero() && q.Until.IsZero()
}

// NeedsScan reports whether the index, which knows only single words, cannot decide on the term.
func (t Term) NeedsScan() bool { return len(t.Words) != 1 }

// NeedsScan reports whether each candidate's text must be read to decide on it.
func (q Query) NeedsScan() bool {
	return q.Pattern != nil || slices.ContainsFunc(append(slices.Concat(q.Groups...), q.Excluded...), Term.NeedsScan)
}

// Score is higher for a text in which the query's terms make up more, as in BM25.
func (q Query) Score(text string) float64 {
	const saturation, lengthWeight, usualLength = 1.2, 0.75, 500
	damping := saturation * (1 - lengthWeight + lengthWeight*float64(len(text))/usualLength)
	var score float64
	for _, term := range slices.Concat(q.Groups...) {
		count := float64(len(term.find(text, maxSpans)))
		score += count / (count + damping)
	}
	return score
}

// Matches applies the terms and the pattern, but not the filters, to a text.
func (q Query) Matches(text string) bool {
	if q.Pattern != nil {
		return q.Pattern.MatchString(text)
	}
	occurs := func(t Term) bool { return len(t.find(text, 1)) > 0 }
	for _, group := range q.Groups {
		if !slices.ContainsFunc(group, occurs) {
			return false
		}
	}
	return !slices.ContainsFunc(q.Excluded, occurs)
}

// Find returns the places in text that the query asked for, in order and without overlaps.
func (q Query) Find(text string) []Span { return q.find(text, maxSpans) }

func (q Query) find(text string, limit int) []Span {
	var spans []Span
	if q.Pattern != nil {
		for _, match := range q.Pattern.FindAllStringIndex(text, limit) {
			spans = append(spans, Span{match[0], match[1]})
		}
	}
	for _, term := range slices.Concat(q.Groups...) {
		spans = append(spans, term.find(text, limit)...)
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Span
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

func (t Term) find(text string, limit int) []Span {
	if len(t.Words) == 0 {
		return findLiteral(text, t.Text, limit)
	}
	var spans []Span
	var folded []byte
	for at := 0; at < len(text) && len(spans) < limit; {
		var start int
		folded, start, at = appendWord(folded[:0], text, at)
		if !t.isWord(0, folded) {
			continue
		}
		next, end := 1, at
		for next < len(t.Words) && end < len(text) {
			folded, _, end = appendWord(folded[:0], text, end)
			if t.isWord(next, folded) {
				next++
			} else if len(folded) > 0 {
				break
			}
		}
		if next == len(t.Words) {
			spans = append(spans, Span{start, end})
		}
	}
	return spans
}

func (t Term) isWord(index int, folded []byte) bool {
	want := t.Words[index]
	if t.Prefix && index == len(t.Words)-1 && len(folded) > len(want) {
		folded = folded[:len(want)]
	}
	return string(folded) == want
}

func findLiteral(text, literal string, limit int) []Span {
	var spans []Span
	for at := 0; len(spans) < limit; {
		next := strings.Index(text[at:], literal)
		if next < 0 {
			break
		}
		at += next + len(literal)
		spans = append(spans, Span{at - len(literal), at})
	}
	return spans
}

// Snippet returns one harmless line of text around the first match. Find gives its highlights.
func (q Query) Snippet(text string) string {
	if spans := q.find(text, 1); len(spans) > 0 {
		return SnippetAt(text, spans[0].Start)
	}
	return SnippetAt(text, 0)
}

// SnippetAt returns one harmless line of text around a place in it.
func SnippetAt(text string, at int) string {
	const before, length = 40, 200
	start := max(0, at-before)
	if space := strings.IndexAny(text[start:at], " \n"); start > 0 && space >= 0 {
		start += space + 1
	}
	start, end := runeStart(text, start), runeStart(text, start+length)
	snippet := safetext.Line(text[start:end])
	if start > 0 {
		snippet = "…" + snippet
	}
	if end < len(text) {
		snippet += "…"
	}
	return snippet
}

func runeStart(text string, at int) int {
	for at < len(text) && !utf8.RuneStart(text[at]) {
		at++
	}
	return min(at, len(text))
}
