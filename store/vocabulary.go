package store

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"reins/store/query"
)

// SQLite's own list of an index's words, fts5vocab, walks through every occurrence of each, which
// takes as long as a scan of the text. So the words are read from the index's pages, whose format is
// part of SQLite's file format: https://sqlite.org/fts5.html#segment_b_tree_format.

// selectLeaves reads the pages that hold words. From its high end, an id is a segment, which has 16
// bits, six bits that are zero for a leaf, and a page number of 31 bits.
const selectLeaves = `SELECT block FROM words_data WHERE id >= 1 << 37 AND id < 1 << 53 AND id & (63 << 31) = 0 ORDER BY id`

var errBadLeaf = fmt.Errorf("%w: a page of the word index cannot be read", ErrCorrupt)

// sift gives the sieve every word of the index, weighed by the bytes that its events take there.
func (s *database) sift(ctx context.Context, sieve *query.Sieve) error {
	leaves := leafReader{visit: sieve.Add}
	var page sql.RawBytes
	err := eachRow(ctx, s.db, func(row scanner) error {
		if err := row.Scan(&page); err != nil {
			return err
		}
		if sieve.Done() {
			return errEnough
		}
		return leaves.read(page)
	}, selectLeaves)
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// leafReader visits a word once for each page that has some of its events. The word is valid only during the visit.
type leafReader struct {
	visit func(word string, weight int)
	// key is the last word, after one byte that names the index.
	key []byte
}

// read takes a page apart. Its header says where its footer is, which lists the gaps between the words.
func (l *leafReader) read(page []byte) error {
	const headerSize = 4
	if len(page) < headerSize {
		return errBadLeaf
	}
	footerAt := int(binary.BigEndian.Uint16(page[2:]))
	if footerAt > len(page) {
		return errBadLeaf
	}
	eventsAt, wordAt := headerSize, 0
	for gaps := page[footerAt:]; len(gaps) > 0; {
		var gap, shared, size int
		gap, gaps = cutVarint(gaps)
		first := wordAt == 0
		wordAt += gap
		if wordAt < eventsAt || wordAt > footerAt {
			return errBadLeaf
		}
		l.flush(wordAt - eventsAt)
		rest := page[wordAt:footerAt]
		if !first { // the others begin with bytes of the word before
			shared, rest = cutVarint(rest)
		}
		size, rest = cutVarint(rest)
		if shared > len(l.key) || size > len(rest) {
			return errBadLeaf
		}
		l.key, eventsAt = append(l.key[:shared], rest[:size]...), footerAt-len(rest)+size
	}
	l.flush(footerAt - eventsAt)
	return nil
}

func (l *leafReader) flush(weight int) {
	if len(l.key) > 1 {
		l.visit(unsafe.String(&l.key[1], len(l.key)-1), weight)
	}
}

// cutVarint reads one of SQLite's numbers, which has its high bits first. Those on a page need at most three bytes.
func cutVarint(data []byte) (value int, rest []byte) {
	for i, b := range data[:min(len(data), 3)] {
		value = value<<7 | int(b&0x7f)
		if b < 0x80 {
			return value, data[i+1:]
		}
	}
	return value, nil
}
