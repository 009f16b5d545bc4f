// Package query is the search language, and the division of text into words that the index and
// the queries share.
package query

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWord cuts runs such as base64 short, in text and queries alike. A SHA-256 in hex just fits.
const maxWord = 64

// asciiFold holds the lower case of each ASCII letter and digit, and zero for everything else.
var asciiFold = func() (table [256]byte) {
	for c := byte('0'); c <= '9'; c++ {
		table[c] = c
	}
	for c := byte('a'); c <= 'z'; c++ {
		table[c], table[c-'a'+'A'] = c, c
	}
	return table
}()

// plainSeparator has the bytes that end a word and need no second look.
var plainSeparator = func() (table [256]bool) {
	for c := range utf8.RuneSelf {
		table[c] = asciiFold[c] == 0 && c != '\x1b'
	}
	return table
}()

// AppendWords appends the words of text to out, folded and each followed by a space.
func AppendWords(out []byte, text string) []byte {
	for at := 0; at < len(text); {
		before := len(out)
		out, _, at = appendWord(out, text, at)
		if len(out) > before {
			out = append(out, ' ')
		}
	}
	return out
}

// Distinct leaves out most repeats of a word in one text, which an index without positions has no
// use for. The zero value is ready.
type Distinct struct {
	texts uint64
	// seen holds a hash of a word and the number of its text. Words that share a slot may repeat.
	seen *[1 << seenBits]uint64
}

const seenBits = 12

// Append is AppendWords without the repeats, and with signs for what only a regular expression sees.
func (d *Distinct) Append(out []byte, text string) []byte {
	d.texts++
	if d.seen == nil {
		d.seen = new([1 << seenBits]uint64)
	}
	for at := 0; at < len(text); {
		var hash uint64
		before := len(out)
		out, at, hash = appendHashedWord(out, text, at)
		if slot := &d.seen[hash>>(64-seenBits)]; len(out) == before || *slot == hash+d.texts {
			out = out[:before]
		} else {
			if mayBeCut(out[before:]) {
				out = append(out, " "+cutSign...)
			}
			*slot, out = hash+d.texts, append(out, ' ')
		}
	}
	return appendCodeWords(out, text)
}

// appendHashedWord is appendWord with a short way for a word of plain ASCII, as nearly all are.
func appendHashedWord(out []byte, text string, at int) (_ []byte, end int, hash uint64) {
	const mix = 0x9e3779b97f4a7c15
	for at < len(text) && plainSeparator[text[at]] {
		at++
	}
	base := len(out)
	out = slices.Grow(out, maxWord)
	word, rest, size := out[base:base+maxWord], text[at:], 0
	for ; size < len(rest) && size < len(word) && asciiFold[rest[size]] != 0; size++ {
		c := asciiFold[rest[size]]
		word[size], hash = c, (hash^uint64(c))*mix
	}
	if size < len(rest) && plainSeparator[rest[size]] && (size > 1 || rest[size] != '+' && rest[size] != '#') {
		return out[:base+size], at + size + 1, hash
	}
	out, _, end = appendWord(out, text, at)
	hash = 0
	for _, c := range out[base:] {
		hash = (hash ^ uint64(c)) * mix
	}
	return out, end, hash
}

// appendWord appends the first word at or after at, and returns where it starts and ends.
func appendWord(out []byte, text string, at int) (_ []byte, start, end int) {
	start = skipSeparators(text, at)
	base := len(out)
	for end = start; end < len(text); {
		if c := asciiFold[text[end]]; c != 0 {
			out = append(out, c)
			end++
			continue
		}
		if text[end] < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(text[end:])
		if unspaced(r) && end == start {
			return utf8.AppendRune(out, r), start, end + size
		}
		if !inWord(r) || unspaced(r) {
			break
		}
		out = appendFolded(out, r)
		end += size
	}
	if end == start+1 {
		suffix := languageSuffix(text[start], text[end:])
		return append(out, suffix...), start, end + len(suffix)
	}
	for len(out)-base > maxWord {
		_, size := utf8.DecodeLastRune(out)
		out = out[:len(out)-size]
	}
	return out, start, end
}

func skipSeparators(text string, at int) int {
	for at < len(text) {
		switch c := text[at]; {
		case asciiFold[c] != 0:
			return at
		case c == '\x1b':
			at = skipEscape(text, at+1)
		case c < utf8.RuneSelf:
			at++
		default:
			r, size := utf8.DecodeRuneInString(text[at:])
			if inWord(r) {
				return at
			}
			at += size
		}
	}
	return at
}

// skipEscape passes a colour code, whose last letter would otherwise join the next word.
func skipEscape(text string, at int) int {
	if !strings.HasPrefix(text[at:], "[") {
		return at
	}
	rest := strings.TrimLeft(text[at+1:], "0123456789;:?")
	if rest != "" && asciiFold[rest[0]] != 0 {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}

// languageSuffix keeps C++ and C# apart from the letter C.
func languageSuffix(letter byte, rest string) string {
	switch {
	case asciiFold[letter] < 'a':
		return ""
	case strings.HasPrefix(rest, "++"):
		return "++"
	case strings.HasPrefix(rest, "#") && (len(rest) == 1 || asciiFold[rest[1]] == 0):
		return "#"
	}
	return ""
}

func inWord(r rune) bool {
	if '←' <= r && r < '①' || '─' <= r && r < '❶' { // the arrows and lines that tools draw with
		return false
	}
	return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// unspaced reports whether r belongs to a script whose words cannot be told by spaces. Each such
// character is a word, and a query finds them as a phrase.
func unspaced(r rune) bool {
	const firstThai = 0xE00
	return r >= firstThai && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// appendFolded drops case and accents, so that "cafe" finds "Café".
func appendFolded(out []byte, r rune) []byte {
	const firstAccent, lastAccent = 0x300, 0x36F
	for _, part := range norm.NFD.String(string(r)) {
		if part < firstAccent || part > lastAccent {
			out = utf8.AppendRune(out, unicode.ToLower(unicode.ToUpper(part)))
		}
	}
	return out
}
