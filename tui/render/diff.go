package render

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"reins/internal/event"
	"reins/tui/look"
)

// Diff renders one edit, without its path.
func Diff(t *look.Theme, edit event.Edit, width int) []string { return Patch(t, PatchOf(edit), width) }

// PatchOf returns an edit as diff lines. Its hunks have no line numbers, since a log's edit is
// often a fragment of its file.
func PatchOf(edit event.Edit) string {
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

// Patch colours diff lines, and keeps their signs for a terminal with no colours.
func Patch(t *look.Theme, patch string, width int) []string {
	var lines []string
	for line := range strings.Lines(patch) {
		ink, sign := t.Dim, " "
		switch line[0] {
		case '+':
			ink, sign, line = t.Added, "+", line[1:]
		case '-':
			ink, sign, line = t.Removed, "-", line[1:]
		case '@':
			ink, sign, line = t.Accent, "⋯", strings.Trim(line, "@ \n")
		case ' ':
			line = line[1:]
		}
		lines = append(lines, look.Paint(ink, look.Hang(sign+" ", "  ", breakLine(line, width-2)))...)
	}
	return lines
}

// breakLine breaks a line at its words, unless it is so long that it cannot be one that people read.
func breakLine(line string, width int) []string {
	const longestRead = 2000
	if len(line) > width && len(line) < longestRead {
		return look.Wrap(look.Clean(strings.TrimSuffix(line, "\n")), width)
	}
	return look.Verbatim(line, width)
}
