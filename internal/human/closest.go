package human

import (
	"fmt"
	"strings"
)

// Closest returns the known word that a mistyped one most likely stands for: one that is a slip or two
// away, or else the only one that starts or ends with it.
func Closest[T ~string](typed string, known []T) (closest T, found bool) {
	if word, ok := Match(typed, known); ok {
		return word, true
	}
	const longest = 64 // which keeps a pasted page from being compared letter by letter
	letters := []rune(strings.ToLower(typed))
	if len(letters) < 2 || len(letters) > longest {
		return "", false
	}
	fewest := min((len(letters)+1)/3, 2) + 1
	var longer []T
	for _, word := range known {
		lower := strings.ToLower(string(word))
		if slips := Slips(string(letters), lower); slips < fewest {
			closest, fewest, found = word, slips, true
		}
		if strings.HasPrefix(lower, string(letters)) || len(letters) > 3 && strings.HasSuffix(lower, string(letters)) {
			longer = append(longer, word)
		}
	}
	if len(longer) == 1 && (!found || fewest > 1) {
		return longer[0], true
	}
	return closest, found
}

// DidYouMean gives the end of an error about a mistyped word, `; did you mean "steer"?`, or nothing if none is close.
func DidYouMean[T ~string](typed string, known []T) string {
	if word, ok := Closest(typed, known); ok {
		return fmt.Sprintf("; did you mean %q?", string(word))
	}
	return ""
}

// Slips counts the letters that are missing, extra, wrong or swapped with their neighbour.
func Slips(typed, word string) int {
	a, b := []rune(typed), []rune(word)
	slips := make([][]int, len(a)+1)
	for i := range slips {
		slips[i] = make([]int, len(b)+1)
		for j := range slips[i] {
			switch {
			case i == 0 || j == 0:
				slips[i][j] = i + j
			case a[i-1] == b[j-1]:
				slips[i][j] = slips[i-1][j-1]
			default:
				slips[i][j] = 1 + min(slips[i-1][j], slips[i][j-1], slips[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					slips[i][j] = min(slips[i][j], 1+slips[i-2][j-2])
				}
			}
		}
	}
	return slips[len(a)][len(b)]
}
