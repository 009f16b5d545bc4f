// Package segment adds many documents to an FTS5 table as one sorted run, in FTS5's own file format.
// An INSERT for each document gives the same index, at four times the cost.
//
// The format is described at the top of SQLite's ext/fts5/fts5_index.c, and SQLite promises to keep
// reading it. The table must have one column, contentless_delete = 1 and no prefix index. Searching,
// deleting and merging remain FTS5's work. The lengths of documents are not kept, so bm25() is of no use.
package segment

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

// Builder gathers the documents of one segment.
type Builder struct {
	positions bool
	ids       []int64
	numbers   map[string]int32
	terms     []term
	// tokens holds the number of each token's term, and ends where each document's tokens end.
	tokens, ends []int32
}

type term struct {
	text  string
	count int32
}

// NewBuilder makes a builder for a table with detail = full if positions is set, or else detail = none.
func NewBuilder(positions bool) *Builder {
	return &Builder{positions: positions, numbers: map[string]int32{}}
}

// Add takes a document whose id is above all before it. Its texts are folded tokens between spaces.
func (b *Builder) Add(id int64, texts ...string) {
	for _, text := range texts {
		for text != "" {
			var token string
			token, text, _ = strings.Cut(text, " ")
			if token != "" {
				b.addToken(token)
			}
		}
	}
	b.ids, b.ends = append(b.ids, id), append(b.ends, int32(len(b.tokens)))
}

func (b *Builder) addToken(token string) {
	number, known := b.numbers[token]
	if !known {
		number = int32(len(b.terms))
		b.numbers[token], b.terms = number, append(b.terms, term{text: token})
	}
	b.terms[number].count++
	b.tokens = append(b.tokens, number)
}

// IDs returns the ids of the documents.
func (b *Builder) IDs() []int64 { return b.ids }

// occurrence is a token's document, as an index into ids, and its place there.
type occurrence struct{ document, position int32 }

// sorted yields the terms in order, each with its occurrences in order.
func (b *Builder) sorted() iter.Seq2[string, []occurrence] {
	return func(yield func(string, []occurrence) bool) {
		order := b.termOrder()
		next, total := make([]int32, len(b.terms)), int32(0)
		for _, key := range order {
			next[key.number] = total
			total += b.terms[key.number].count
		}
		all, start := make([]occurrence, total), int32(0)
		for document, end := range b.ends {
			for position, number := range b.tokens[start:end] {
				all[next[number]] = occurrence{int32(document), int32(position)}
				next[number]++
			}
			start = end
		}
		for _, key := range order {
			t := b.terms[key.number]
			if !yield(t.text, all[:t.count]) {
				return
			}
			all = all[t.count:]
		}
	}
}

// sortKey has a term's first bytes, which decide most comparisons without a look at its text.
type sortKey struct {
	start  uint64
	number int32
}

func (b *Builder) termOrder() []sortKey {
	keys := make([]sortKey, len(b.terms))
	for number, t := range b.terms {
		var start [8]byte
		copy(start[:], t.text)
		keys[number] = sortKey{binary.BigEndian.Uint64(start[:]), int32(number)}
	}
	slices.SortFunc(keys, func(x, y sortKey) int {
		if x.start != y.start {
			return cmp.Compare(x.start, y.start)
		}
		return strings.Compare(b.terms[x.number].text, b.terms[y.number].text)
	})
	return keys
}
