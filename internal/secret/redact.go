package secret

import (
	"strings"
	"unicode"
)

// Redacted stands for a secret in what reins prints.
const Redacted = "[REDACTED]"

var colourCodes = lazily("\x1b\\[[0-9;:]*[mK]")

// Redact masks the secrets in a text. A colour code can hide one from the rules, as where grep has
// coloured the name before it, and is later dropped: such a text loses its colours here.
func Redact(text string) string {
	text = Mask(text, Redacted)
	if strings.Contains(text, "\x1b[") {
		plain := colourCodes().ReplaceAllString(text, "")
		if masked := Mask(plain, Redacted); masked != plain {
			return masked
		}
	}
	return text
}

// RedactStart is Redact for a text that may have been cut short with "…". It drops the word that
// was cut, since the start of a secret need not look like one.
func RedactStart(text string) string {
	start, cut := strings.CutSuffix(text, "…")
	if !cut {
		return Redact(text)
	}
	return strings.TrimRightFunc(Redact(start), func(r rune) bool { return !unicode.IsSpace(r) && r <= unicode.MaxASCII }) + "…"
}
