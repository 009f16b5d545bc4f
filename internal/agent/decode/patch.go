package decode

import (
	"strings"

	"reins/internal/event"
)

// Patch reads the "*** Begin Patch" format of OpenAI's apply_patch tool, one edit a file.
func Patch(text string) []event.Edit {
	_, text, _ = strings.Cut(text, "*** Begin Patch")
	var edits []event.Edit
	var lines strings.Builder
	closeFile := func() {
		if len(edits) > 0 {
			edits[len(edits)-1].Patch = strings.TrimSuffix(lines.String(), "\n")
		}
		lines.Reset()
	}
	for line := range strings.Lines(text) {
		directive, isDirective := strings.CutPrefix(line, "*** ")
		if !isDirective {
			if !strings.ContainsAny(line[:1], " +-@") {
				lines.WriteByte(' ') // models leave the space off an empty line of context
			}
			lines.WriteString(line)
			continue
		}
		verb, path, _ := strings.Cut(strings.TrimSpace(directive), ": ")
		if strings.HasPrefix(verb, "End Patch") {
			break
		}
		switch verb {
		case "Add File", "Update File":
			closeFile()
			edits = append(edits, event.Edit{Path: path})
		case "Delete File":
			closeFile()
			edits = append(edits, event.Edit{Path: path})
			lines.WriteString("@@ deleted\n")
		case "Move to":
			lines.WriteString("@@ moved to " + path + "\n")
		}
	}
	closeFile()
	return edits
}
