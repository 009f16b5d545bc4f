package segment

import "math/bits"

// SQLite's varints are big-endian, with seven bits in each byte and all eight in a ninth.
const longestVarint = 9

func appendVarint(out []byte, value uint64) []byte {
	if value < 0x80 {
		return append(out, byte(value))
	}
	shift, last := (bits.Len64(value)-1)/7*7, byte(value&0x7f)
	if value>>56 != 0 {
		shift, last = 57, byte(value)
	}
	for ; shift >= 7; shift -= 7 {
		out = append(out, byte(value>>shift)|0x80)
	}
	return append(out, last)
}

// readVarint returns a size of zero if data ends too soon.
func readVarint(data []byte) (value uint64, size int) {
	for i, c := range data {
		if i == longestVarint-1 {
			return value<<8 | uint64(c), longestVarint
		}
		value = value<<7 | uint64(c&0x7f)
		if c < 0x80 {
			return value, i + 1
		}
	}
	return 0, 0
}
