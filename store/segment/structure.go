package segment

import (
	"bytes"
	"errors"
	"slices"
)

// StructureID is the row of %_data that lists the table's segments.
const StructureID = 10

const (
	cookieSize = 4
	// version follows the cookie in a table with contentless_delete.
	version = "\xff\x00\x00\x01"
	// mostSegments is FTS5's own limit. Merging keeps a table far below it.
	mostSegments = 2000
)

// ErrStructure says that a table's list of segments is damaged.
var ErrStructure = errors.New("the list of an index's segments cannot be read")

// Structure lists a table's segments by level. Those of level 0 have never been merged.
type Structure struct {
	header []byte
	// written counts the leaves that were ever added to level 0.
	written uint64
	levels  []level
}

type level struct {
	// merging counts the first segments, which an unfinished merge reads.
	merging  uint64
	segments []listing
}

type listing struct {
	id, firstLeaf, lastLeaf, firstOrigin, lastOrigin, tombstonePages, tombstones, documents uint64
}

func (l *listing) fields() []*uint64 {
	return []*uint64{&l.id, &l.firstLeaf, &l.lastLeaf, &l.firstOrigin, &l.lastOrigin, &l.tombstonePages, &l.tombstones, &l.documents}
}

// ParseStructure reads the row StructureID.
func ParseStructure(record []byte) (*Structure, error) {
	rest, intact := bytes.CutPrefix(record[min(cookieSize, len(record)):], []byte(version))
	s := &Structure{header: slices.Clone(record[:len(record)-len(rest)])}
	next := func() uint64 {
		value, size := readVarint(rest)
		rest, intact = rest[size:], intact && size > 0
		return value
	}
	levels, segments := next(), next()
	s.written = next()
	for ; intact && levels > 0; levels-- {
		l := level{merging: next()}
		for count := next(); intact && count > 0; count-- {
			var segment listing
			for _, field := range segment.fields() {
				*field = next()
			}
			l.segments = append(l.segments, segment)
			segments--
		}
		s.levels = append(s.levels, l)
	}
	if !intact || segments != 0 {
		return nil, ErrStructure
	}
	return s, nil
}

// Record returns the row StructureID.
func (s *Structure) Record() []byte {
	out := appendVarint(slices.Clone(s.header), uint64(len(s.levels)))
	out = appendVarint(appendVarint(out, uint64(len(s.all()))), s.written)
	for _, l := range s.levels {
		out = appendVarint(appendVarint(out, l.merging), uint64(len(l.segments)))
		for _, segment := range l.segments {
			for _, field := range segment.fields() {
				out = appendVarint(out, *field)
			}
		}
	}
	return out
}

func (s *Structure) all() (segments []listing) {
	for _, l := range s.levels {
		segments = append(segments, l.segments...)
	}
	return segments
}

// Place says where the rows of a new segment go.
type Place struct {
	// ID is its segid in %_idx.
	ID int64
	// Origin goes in %_docsize, where a DELETE looks for the segment that has a document.
	Origin int64
}

// LeafID returns the id in %_data of the leaf with this index.
func (p Place) LeafID(index int) int64 { return p.ID<<37 + int64(index+1) }

// LeafNumber returns the pgno in %_idx of the leaf with this index.
func LeafNumber(index int) int64 { return int64(index+1) << 1 }

// Add lists a new segment.
func (s *Structure) Add(leaves, documents int) (Place, error) {
	var taken [mostSegments + 1]bool
	var origin uint64
	for _, segment := range s.all() {
		taken[min(segment.id, mostSegments)], origin = true, max(origin, segment.lastOrigin)
	}
	id := slices.Index(taken[1:], false) + 1
	if id == 0 {
		return Place{}, ErrStructure
	}
	if len(s.levels) == 0 {
		s.levels = []level{{}}
	}
	origin++
	s.levels[0].segments = append(s.levels[0].segments, listing{id: uint64(id), firstLeaf: 1, lastLeaf: uint64(leaves),
		firstOrigin: origin, lastOrigin: origin, documents: uint64(documents)})
	s.written += uint64(leaves)
	return Place{ID: int64(id), Origin: int64(origin)}, nil
}

// MergeWork returns how many leaves FTS5's merge command should write now that so many were added.
// As in its own automerge, that is once for each level, saved up so that most small commits do none.
func (s *Structure) MergeWork(added int) int {
	const unit, crowded = 64, 32
	units := int(s.written/unit - (s.written-uint64(added))/unit)
	if first := s.levels[0]; len(first.segments)-int(first.merging) >= crowded {
		units++
	}
	return units * unit * len(s.levels)
}
