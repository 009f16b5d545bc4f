package segment

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
)

// terms numbers the distinct tokens. It is faster than a map, since a slot has a term's first
// eight bytes, which for most terms are all.
type terms struct {
	texts []string
	slots []slot
	seed  maphash.Seed
}

type slot struct {
	// start is big-endian and padded with zeros, so it sorts as the text does. It is zero in a free slot.
	start  uint64
	hash   uint32
	number int32
}

const startSize = 8

func newTerms(expected int) terms {
	return terms{texts: make([]string, 0, expected), slots: make([]slot, 2<<bits.Len(uint(expected))), seed: maphash.MakeSeed()}
}

// nextToken returns the text before the first space, and its start.
func nextToken(text string) (token string, start uint64) {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	first := [startSize]byte{' ', ' ', ' ', ' ', ' ', ' ', ' ', ' '}
	if len(text) >= startSize {
		copy(first[:], text[:startSize])
	} else {
		copy(first[:], text)
	}
	eight := binary.LittleEndian.Uint64(first[:])
	// No token has a byte below the space, so this sets the high bit of the first space.
	size := bits.TrailingZeros64((eight-ones*(' '+1))&^eight&highBits) / 8
	if size < startSize {
		return text[:size], bits.ReverseBytes64(eight & (1<<(8*size) - 1))
	}
	token, _, _ = strings.Cut(text, " ")
	return token, bits.ReverseBytes64(eight)
}

func (t *terms) number(token string, start uint64) int32 {
	const mix = 0x9e3779b97f4a7c15
	short := len(token) < startSize
	hash := uint32((start ^ start>>32) * mix >> 32)
	if !short {
		hash = uint32(maphash.String(t.seed, token))
	}
	for at := hash; ; at++ {
		s := &t.slots[at&uint32(len(t.slots)-1)]
		if s.start == start && s.hash == hash && (short || t.texts[s.number] == token) {
			return s.number
		}
		if s.start == 0 {
			*s, t.texts = slot{start, hash, int32(len(t.texts))}, append(t.texts, token)
			t.keepRoom()
			return int32(len(t.texts) - 1)
		}
	}
}

func (t *terms) keepRoom() {
	if 3*len(t.texts) < 2*len(t.slots) {
		return
	}
	old := t.slots
	t.slots = make([]slot, 2*len(old))
	for _, s := range old {
		for at := s.hash; s.start != 0; at++ {
			if free := &t.slots[at&uint32(len(t.slots)-1)]; free.start == 0 {
				*free = s
				break
			}
		}
	}
}

// sorted returns the terms in order. It uses up the table.
func (t *terms) sorted() []slot {
	used := slices.DeleteFunc(t.slots, func(s slot) bool { return s.start == 0 })
	t.slots = nil
	slices.SortFunc(used, func(x, y slot) int {
		if x.start != y.start {
			return cmp.Compare(x.start, y.start)
		}
		return strings.Compare(t.texts[x.number], t.texts[y.number])
	})
	return used
}
