package render

import (
	"strings"

	"reins/internal/event"
	"reins/internal/linediff"
	"reins/tui/look"
)

// Diff renders one edit, without its path.
func Diff(t *look.Theme, edit event.Edit, width int) []string {
	return Patch(t, linediff.Of(edit), width)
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
		lines = append(lines, look.Paint(ink, look.Hang(sign+" ", "  ", look.Verbatim(line, width-2)))...)
	}
	return lines
}
