package insight

import (
	"regexp"
	"strings"
	"sync"

	"reins/internal/event"
	"reins/internal/safetext"
)

// Said returns an event's text as its writer meant it: without the mark by which reins proves delivery.
func Said(kind event.Kind, text string) string {
	if kind == event.KindPrompt || kind == event.KindSystem {
		text, _ = event.Unmarked(text)
	}
	return text
}

// Title returns a session's title, which may be its first prompt.
func Title(s event.Session) string { return Said(event.KindPrompt, s.Title) }

var complaint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`FAIL|ERROR|[Ee]rror(?::|\[| TS)|fatal:|panic:|[Nn]o such file|not found|[Pp]ermission denied|timed out`)
})

// Complaint returns a failed call's output from the line that says what is wrong, as one harmless
// line. It is empty if no line near either end does.
func Complaint(output string) string {
	const edge, most = 4000, 300
	for _, from := range []int{0, max(len(output)-edge, edge)} {
		if from >= len(output) {
			break
		}
		if at := complaint().FindStringIndex(output[from:min(from+edge, len(output))]); at != nil {
			found := from + at[0]
			start := max(strings.LastIndexByte(output[:found], '\n')+1, found-most/2)
			return strings.Clone(safetext.Line(strings.ToValidUTF8(output[start:min(start+most, len(output))], "")))
		}
	}
	return ""
}
