package decode

import (
	"strings"

	"reins/internal/event"
)

// RefusalTag returns TagDenied for a result whose first line has one of the phrases in which an agent
// says that a person, a rule or a hook kept a call from running.
func RefusalTag(result string, phrases ...string) event.Tag {
	const longestLine = 300
	line, _, _ := strings.Cut(result[:min(len(result), longestLine)], "\n")
	for _, phrase := range phrases {
		if strings.Contains(line, phrase) {
			return event.TagDenied
		}
	}
	return ""
}
