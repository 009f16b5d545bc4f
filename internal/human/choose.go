package human

import (
	"fmt"
	"strings"
)

// Match returns the one of the allowed words that the operator clearly meant. Case, hyphens, a plural
// and the end of a product's name, as in claude-code or gemini-cli, make no difference.
func Match[T ~string](typed string, allowed []T) (T, bool) {
	plain := strings.NewReplacer("-", "", "_", "", " ", "")
	typed = plain.Replace(strings.ToLower(typed))
	if stem, found := strings.CutSuffix(typed, "ies"); found {
		typed = stem + "y"
	}
	for _, ending := range []string{"", "s", "code", "cli", "agent", "sdk"} {
		for _, word := range allowed {
			if typed == plain.Replace(string(word))+ending {
				return word, true
			}
		}
	}
	return "", false
}

// Choose is Match with an error that lists the allowed words, each of which is a noun such as "agent".
func Choose[T ~string](noun, typed string, allowed []T) (T, error) {
	word, ok := Match(typed, allowed)
	if !ok {
		return "", fmt.Errorf("there is no %s %.50q; the %ss are %s%s", noun, typed, noun, Join(allowed, ", "), DidYouMean(typed, allowed))
	}
	return word, nil
}

// Join is strings.Join for any type of word.
func Join[T ~string](words []T, separator string) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, separator)
}
