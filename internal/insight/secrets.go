package insight

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"reins/internal/secret"
	"reins/store"
)

// flagSecrets names the command that printed a key, and never the key.
func (t *trail) flagSecrets(ctx context.Context, r *Reader, call, result store.Event, printed string) error {
	// A report that masks keys must still say that one was printed.
	if strings.Contains(printed, secret.Redacted) {
		body, err := r.archive.Events.Body(store.WithRedaction(ctx, false), result)
		if err != nil {
			return err
		}
		printed = body.Text
	}
	if slices.ContainsFunc(keysIn(printed), looksRandom) {
		t.flag(result, suspicion{kind: FindingSecret, text: "printed by " + call.Tool + " " + call.Summary})
	}
	return nil
}

var awsSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)secret_?access_?key["']? *[=:] *["']?([A-Za-z0-9/+]{40})`)
})

// keysIn adds AWS's secret to the keys that a prefix gives away. It has none, but its name and length are fixed.
func keysIn(printed string) []string {
	keys := secret.Issued(printed)
	if containsAny(printed, "SECRET_ACCESS", "secret_access", "ecretAccess") {
		for _, match := range awsSecret().FindAllStringSubmatch(printed, -1) {
			keys = append(keys, match[1])
		}
	}
	return keys
}

// looksRandom tells a real key from one in an example or a test, and from a name such as sk-1042-fix-rounding.
func looksRandom(key string) bool {
	const shortestJumble = 10
	words := strings.FieldsFunc(key, func(r rune) bool { return r == '-' || r == '_' })
	return slices.ContainsFunc(words, func(word string) bool {
		return len(word) >= shortestJumble && strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
	}) && !containsAny(strings.ToLower(key), "example", "xxxx", "your", "fake", "dummy", "test", "redacted", "12345", "abcde", "0000")
}
