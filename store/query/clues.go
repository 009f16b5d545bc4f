package query

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// clue is what the words of a text must include if a pattern matches it. The zero clue always holds.
// For `TS[0-9]{4}: Prop` it is a word that fits `ts[0-9]{4}$` and one that fits `^prop`.
type clue struct {
	// word is a pattern that some word must fit, as the index has it.
	word string
	// allOf and oneOf make a clue of others.
	allOf, oneOf []clue
}

// piece is a part of a pattern. It is one of three things.
type piece struct {
	// letters is set if it matches only characters of one word, and is the pattern of their folded form.
	letters string
	// divides is set if it matches only what stands between two words.
	divides bool
	// clue is all that is known of any other piece.
	clue clue
}

// noLetters is the letters of a piece that takes no character.
const noLetters = "(?:)"

func clueOf(pattern *syntax.Regexp) clue { return clueOfPieces(piecesOf(pattern)) }

// clueOfPieces joins neighbouring letters into the pattern of a word.
func clueOfPieces(pieces []piece) (whole clue) {
	start, letters := "", ""
	endWord := func(end string) {
		if letters != "" {
			whole.allOf = append(whole.allOf, clue{word: start + letters + end})
		}
		letters = ""
	}
	for _, p := range pieces {
		switch {
		case p.letters != "":
			letters += p.letters
		case p.divides:
			endWord("$")
			start = "^"
		default:
			endWord("")
			start, whole.allOf = "", append(whole.allOf, p.clue)
		}
	}
	endWord("")
	return whole
}

func piecesOf(re *syntax.Regexp) (pieces []piece) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			pieces = append(pieces, piecesOfRune(r, re.Flags&syntax.FoldCase != 0)...)
		}
		return pieces
	case syntax.OpCharClass:
		return []piece{pieceOfClass(re.Rune)}
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			pieces = append(pieces, piecesOf(sub)...)
		}
		return pieces
	case syntax.OpAlternate:
		return []piece{pieceOfAlternatives(re.Sub)}
	case syntax.OpQuest:
		return repeated(re.Sub[0], 0, "?")
	case syntax.OpStar:
		return repeated(re.Sub[0], 0, "*")
	case syntax.OpPlus:
		return repeated(re.Sub[0], 1, "+")
	case syntax.OpRepeat:
		return repeated(re.Sub[0], re.Min, strings.Replace(fmt.Sprintf("{%d,%d}", re.Min, re.Max), "-1", "", 1))
	case syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText:
		return []piece{{divides: true}}
	case syntax.OpEmptyMatch, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return []piece{{letters: noLetters}} // \b does not divide: it holds inside "café"
	default:
		return []piece{{}}
	}
}

func piecesOfRune(r rune, anyCase bool) []piece {
	if inWord(r) && unspaced(r) {
		return []piece{{divides: true}, {letters: string(r)}, {divides: true}}
	}
	ranges := []rune{r, r}
	for other := unicode.SimpleFold(r); anyCase && other != r; other = unicode.SimpleFold(other) {
		ranges = append(ranges, other, other)
	}
	return []piece{pieceOfClass(ranges)}
}

// pieceOfClass takes a class as pairs of a first and a last character.
func pieceOfClass(ranges []rune) piece {
	const largest = 512
	var folded []string
	size := 0
	for span := range slices.Chunk(ranges, 2) {
		for r := span[0]; r <= span[1]; r++ {
			size++
			if size > largest || unspaced(r) {
				return piece{}
			}
			if inWord(r) {
				folded = append(folded, string(appendFolded(nil, r)))
			}
		}
	}
	switch len(folded) {
	case 0:
		return piece{divides: true}
	case size:
		slices.Sort(folded)
		return piece{letters: "(?:" + strings.Join(slices.Compact(folded), "|") + ")"}
	}
	return piece{}
}

// lettersOf returns the letters of all pieces, or "" unless all are letters.
func lettersOf(pieces []piece) (letters string) {
	for _, p := range pieces {
		if p.letters == "" {
			return ""
		}
		letters += p.letters
	}
	return letters
}

func allDivide(pieces []piece) bool {
	return !slices.ContainsFunc(pieces, func(p piece) bool { return !p.divides })
}

func pieceOfAlternatives(alternatives []*syntax.Regexp) piece {
	var letters []string
	either := piece{divides: true}
	for _, alternative := range alternatives {
		pieces := piecesOf(alternative)
		letters = append(letters, lettersOf(pieces))
		either.divides = either.divides && allDivide(pieces)
		either.clue.oneOf = append(either.clue.oneOf, clueOfPieces(pieces))
	}
	if !slices.Contains(letters, "") {
		return piece{letters: "(?:" + strings.Join(letters, "|") + ")"}
	}
	return either
}

func repeated(re *syntax.Regexp, least int, operator string) []piece {
	pieces := piecesOf(re)
	switch letters := lettersOf(pieces); {
	case letters != "":
		return []piece{{letters: "(?:" + letters + ")" + operator}}
	case least == 0:
		return []piece{{}}
	case allDivide(pieces):
		return []piece{{divides: true}}
	}
	return []piece{{clue: clueOfPieces(pieces)}}
}
