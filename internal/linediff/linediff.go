// Package linediff turns an edit from a log into the lines of a diff.
package linediff

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"reins/internal/event"
)

// Of returns an edit as diff lines. Its hunks have no line numbers, since a log's edit is
// often a fragment of its file.
func Of(edit event.Edit) string {
	if edit.Patch != "" {
		return edit.Patch
	}
	var patch strings.Builder
	for i, line := range strings.SplitAfter(udiff.Unified("old", "new", terminated(edit.Old), terminated(edit.New)), "\n") {
		const heading = 3 // the two names and the first hunk's range
		switch {
		case i < heading:
		case strings.HasPrefix(line, "@@"):
			patch.WriteString("@@\n")
		default:
			patch.WriteString(line)
		}
	}
	return patch.String()
}

func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
