package phone

import (
	"regexp"
	"slices"
	"sync"

	"reins/internal/safetext"
	"reins/internal/secret"
)

var (
	// plainToken is one word that is no path, and that a shell neither expands nor divides.
	plainToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_+@%#!^-][\pL\pN_+@%#!^*?=:,./~-]*$`) })
	// beforeProgram ends where a shell expects a program, as it does after an empty assignment. After the first
	// line of a private key, any long word is masked, so a mask there may stand for anything too.
	beforeProgram = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:(?:\n|[;&|\x60]|\B\(|\w=[ \t])[ \t"']*|PRIVATE KEY(?s:.*))` + regexp.QuoteMeta(secret.Redacted))
	})
)

// masksMoreThanTokens reports whether redaction would hide something of a request that could run.
func masksMoreThanTokens(text string) bool {
	// Redaction looks at a text both with and without its colour codes.
	hidden := slices.Concat(secret.Masked(text), secret.Masked(safetext.Block(text)))
	return slices.ContainsFunc(hidden, func(value string) bool { return !plainToken().MatchString(value) }) ||
		len(hidden) > 0 && beforeProgram().MatchString(secret.Redact(text))
}
