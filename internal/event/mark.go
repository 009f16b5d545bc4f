package event

import "strings"

const markOpening = "[reins "

// TokenLength is the length of the token in a Mark.
const TokenLength = 6

// Mark is what reins puts at the end of a text that it sends, for a token of six characters.
func Mark(token string) string { return markOpening + token + "]" }

// Unmarked returns a logged prompt without the mark that reins put at its end, and whether it had one.
func Unmarked(text string) (string, bool) {
	at := strings.LastIndex(text, markOpening)
	end := at + len(markOpening) + TokenLength
	if at < 0 || end >= len(text) || text[end] != ']' {
		return text, false
	}
	return strings.TrimRight(text[:at], " ") + text[end+1:], true
}
