package query

import (
	"iter"
	"strings"
	"sync"
)

// AppendStems appends the stems of text's words to out, each followed by a space. Stop words are left out.
func AppendStems(out []byte, text string) []byte {
	for word := range strings.FieldsSeq(string(AppendWords(nil, text))) {
		if !IsStopWord(word) {
			out = append(append(out, Stem(word)...), ' ')
		}
	}
	return out
}

// CamelParts yields each part of each word in camel case, and where it starts: "parse", "HTTP" and "Reply" for
// "parseHTTPReply". A word with a part of one letter is left out, since most such words are hashes or encoded data.
func CamelParts(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var cuts []int
		for end := 0; end < len(text); end++ {
			start := end
			cuts = append(cuts[:0], start)
			for ; end < len(text) && isLetterOrDigit(text[end]); end++ {
				if end > start && startsPart(text, end) {
					cuts = append(cuts, end)
				}
			}
			cuts = append(cuts, end)
			isName := len(cuts) > 2
			for i := 1; isName && i < len(cuts); i++ {
				isName = cuts[i]-cuts[i-1] > 1
			}
			for i := 1; isName && i < len(cuts); i++ {
				if !yield(cuts[i-1], text[cuts[i-1]:cuts[i]]) {
					return
				}
			}
		}
	}
}

func isCapital(b byte) bool       { return 'A' <= b && b <= 'Z' }
func isSmall(b byte) bool         { return 'a' <= b && b <= 'z' }
func isLetterOrDigit(b byte) bool { return isCapital(b) || isSmall(b) || '0' <= b && b <= '9' }

// startsPart wants two small letters after a run of capitals, so that "URLs" stays whole.
func startsPart(text string, at int) bool {
	return isCapital(text[at]) && (isSmall(text[at-1]) || at+2 < len(text) && isSmall(text[at+1]) && isSmall(text[at+2]))
}

// IsStopWord reports whether a folded word says nothing about the subject of a text.
func IsStopWord(word string) bool { return stopWords()[word] }

var stopWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a about after again all also am an and any are as at be because been before being both but by
		can could did do does doing don each for from get got had has have having he her here his how i if in into is it its just
		let ll me might more most must my no nor not now of on once only or other our re s shall she should so some such t than that
		the their them then there these they this those to too us ve very was we were what when where whether which while who why will
		with would you your`) {
		set[word] = true
	}
	return set
})

// ending is cut from a word if so many letters remain.
type ending struct {
	text  string
	least int
}

// endings are listed by their last letter, the longest first.
var endings = [256][]ending{
	'c': {{"enc", 5}, {"anc", 5}},
	'd': {{"ed", 3}},
	'e': {{"e", 3}},
	'g': {{"ing", 3}},
	'i': {{"i", 3}},
	'l': {{"abl", 4}, {"ibl", 4}, {"al", 5}},
	'n': {{"ion", 4}},
	'r': {{"er", 4}, {"or", 5}},
	's': {{"is", 5}},
	't': {{"abilit", 4}, {"ibilit", 4}, {"ment", 5}, {"ent", 6}, {"at", 5}},
	'v': {{"iv", 5}},
	'y': {{"ly", 5}, {"y", 3}},
	'z': {{"iz", 5}},
}

// Stem returns what the forms of a folded English word have in common: "migrat" for "migrates" and
// "migration". Unlike Porter's, it is always the start of the word, so that it finds them as a prefix.
// The index of prose holds stems, so a change here needs a migration that derives it again.
func Stem(word string) string {
	const shortest = 3
	if last := len(word) - 1; last >= shortest && word[last] == 's' && word[last-1] != 's' {
		word = word[:last]
	}
	for len(word) > shortest {
		shorter := cutEnding(word)
		if shorter == word {
			break
		}
		word = shorter
	}
	return word
}

func cutEnding(word string) string {
	last := len(word) - 1
	for _, e := range endings[word[last]] {
		if rest, found := strings.CutSuffix(word, e.text); found && len(rest) >= e.least && strings.ContainsAny(rest, "aeiouy") {
			return rest
		}
	}
	// "running" has left "runn", and "statuses" has left "status", which by itself loses its s.
	if word[last] == word[last-1] && strings.ContainsRune("bdgmnprt", rune(word[last])) || strings.HasSuffix(word, "us") {
		return word[:last]
	}
	return word
}
