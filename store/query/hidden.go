package query

import "strings"

// The division into words drops colour codes and the end of a long word, but a regular expression
// sees both. The index has these signs for them, which no query for words can ask for.
const (
	// codeSign starts a word that begins inside a colour code, such as "31merror".
	codeSign = "§§"
	// cutSign stands for any word that was cut short.
	cutSign = "§cut"
)

// mayBeCut reports whether a folded word is as long as one that appendWord has cut between two characters.
func mayBeCut(word []byte) bool { return len(word) > maxWord-4 }

// appendCodeWords appends the words that begin inside the colour codes of text.
func appendCodeWords(out []byte, text string) []byte {
	var seen map[string]bool
	for {
		at := strings.IndexByte(text, '\x1b')
		if at < 0 {
			return out
		}
		if seen == nil {
			seen = map[string]bool{}
		}
		text = text[at+1:]
		for at, codeEnd := 0, skipEscape(text, 0); at < codeEnd; at++ {
			if asciiFold[text[at]] == 0 {
				continue
			}
			longer, start, end := appendWord(append(out, codeSign...), text, at)
			if mayBeCut(longer[len(out)+len(codeSign):]) {
				longer = append(longer[:len(out)], cutSign...)
			}
			if !seen[text[start:end]] {
				longer = append(longer, ' ')
				seen[text[start:end]], out = true, longer
			}
			at = end - 1
		}
	}
}
