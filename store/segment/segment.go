// Package segment adds many documents to an FTS5 table as one sorted run, in FTS5's own file format.
// An INSERT for each document gives the same index, at more than twice the cost.
//
// The format is described at the top of SQLite's ext/fts5/fts5_index.c, and SQLite promises to keep
// reading it. The table must have one column, contentless_delete = 1 and no prefix index. Searching,
// deleting and merging remain FTS5's work. The lengths of documents are not kept, so bm25() is of no use.
package segment

import "iter"

// Document is one row of the table. Its texts are folded tokens between spaces.
type Document struct {
	ID    int64
	Texts [2]string
}

// tokenized is documents whose tokens have been numbered.
type tokenized struct {
	terms terms
	// tokens holds the number of each token's term, and ends where each document's tokens end.
	tokens, ends []int32
}

func tokenize(documents []Document) *tokenized {
	const usualToken, usualRepeats = 6, 12
	size := 0
	for _, document := range documents {
		size += len(document.Texts[0]) + len(document.Texts[1])
	}
	t := &tokenized{terms: newTerms(size / usualToken / usualRepeats), tokens: make([]int32, 0, size/usualToken)}
	for _, document := range documents {
		for _, text := range document.Texts {
			for text != "" {
				token, start := nextToken(text)
				if token != "" {
					t.tokens = append(t.tokens, t.terms.number(token, start))
				}
				text = text[min(len(token)+1, len(text)):]
			}
		}
		t.ends = append(t.ends, int32(len(t.tokens)))
	}
	return t
}

// occurrence is a token's document, as an index, and its place there.
type occurrence struct{ document, position int32 }

// sorted yields the terms in order, each with its occurrences in order.
func (t *tokenized) sorted() iter.Seq2[string, []occurrence] {
	return func(yield func(string, []occurrence) bool) {
		// next first counts each term's tokens, and then says where in all its next one goes.
		order, next := t.terms.sorted(), make([]int32, len(t.terms.texts))
		for _, number := range t.tokens {
			next[number]++
		}
		var total, start int32
		for _, term := range order {
			next[term.number], total = total, total+next[term.number]
		}
		all := make([]occurrence, total)
		for document, end := range t.ends {
			for position, number := range t.tokens[start:end] {
				all[next[number]] = occurrence{int32(document), int32(position)}
				next[number]++
			}
			start = end
		}
		start = 0
		for _, term := range order {
			if !yield(t.terms.texts[term.number], all[start:next[term.number]]) {
				return
			}
			start = next[term.number]
		}
	}
}
