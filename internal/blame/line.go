package blame

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/linediff"
	"reins/store"
)

// editsOfLine follows a line's text back through a file's edits, until one brings it in.
func (r Reader) editsOfLine(ctx context.Context, calls []store.FileEdit, here string, number int) (found []store.FileEdit, _ error) {
	content, err := r.contentOf(ctx, calls, here, number)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	if number > len(lines) {
		return nil, fmt.Errorf("%w line %d: the file ends at line %d", ErrBadTarget, number, len(lines))
	}
	line := lineAt(lines, number-1)
	if line.text == "" {
		return nil, fmt.Errorf("%w line %d: it is blank", ErrBadTarget, number)
	}
	for _, call := range calls {
		edits, err := r.Edits(ctx, call)
		if err != nil {
			return nil, err
		}
		wrote := false
		for _, edit := range slices.Backward(edits) {
			wrote = line.text != "" && line.undo(edit) || wrote
			line.undoAround(edit)
		}
		if wrote {
			found = append(found, call)
		}
		if line.text == "" {
			break
		}
	}
	return found, nil
}

// contentOf reads the file. If it is not on this machine, the edits since it was last written whole tell what it holds.
func (r Reader) contentOf(ctx context.Context, calls []store.FileEdit, here string, number int) (string, error) {
	path := calls[0].Path
	if exists(here) {
		path = here
	} else if i := slices.IndexFunc(calls, func(c store.FileEdit) bool { return inMainTree(c.Path) != inMainTree(path) }); i >= 0 {
		return "", fmt.Errorf("%w a line of several files: name one, such as %s or %s", ErrBadTarget, path, calls[i].Path)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%w a line of %s: it is not a file", ErrBadTarget, path)
	} else if err == nil {
		content, err := os.ReadFile(path)
		return string(content), err
	}
	var content string
	known := false
	for _, call := range slices.Backward(calls) {
		edits, err := r.Edits(ctx, call)
		if err != nil {
			return "", err
		}
		for _, edit := range edits {
			before, after := sides(edit)
			if before == "" {
				content, known = after, true
			} else {
				content, known = strings.Replace(content, before, after, 1), known && strings.Contains(content, before)
			}
		}
	}
	if !known {
		return "", fmt.Errorf("%w a line of %s: the file is not on this machine, and the logs do not hold all of it; leave out :%d to list all its changes",
			ErrBadTarget, path, number)
	}
	return content, nil
}

// sides returns the text that an edit replaces, and the text that it leaves there.
func sides(edit event.Edit) (before, after string) {
	if edit.Patch == "" {
		return edit.Old, edit.New
	}
	var old, written strings.Builder
	for line := range strings.Lines(edit.Patch + "\n") {
		if line[0] == ' ' || line[0] == '-' {
			old.WriteString(line[1:])
		}
		if line[0] == ' ' || line[0] == '+' {
			written.WriteString(line[1:])
		}
	}
	return old.String(), written.String()
}

// followedLine is a line without its indentation, which a formatter may have changed.
type followedLine struct {
	text string
	// neighbours tell a line such as "}" from its twins. A line that the file has once has none.
	neighbours []string
}

func lineAt(lines []string, at int) followedLine {
	line := followedLine{text: strings.TrimSpace(lines[at])}
	for i, other := range lines {
		if i != at && strings.TrimSpace(other) == line.text {
			line.neighbours = neighboursOf(lines, at)
			break
		}
	}
	return line
}

// neighboursOf returns the nearest text above and below a line.
func neighboursOf(lines []string, at int) []string {
	both := make([]string, 2)
	for side, step := range []int{-1, 1} {
		for i := at + step; i >= 0 && i < len(lines) && both[side] == ""; i += step {
			both[side] = strings.TrimSpace(lines[i])
		}
	}
	return both
}

// standsAt compares the line above, or if the edit shows none the line below.
func (l *followedLine) standsAt(lines []string, at int) bool {
	if l.neighbours == nil {
		return true
	}
	for side, text := range neighboursOf(lines, at) {
		if text != "" && l.neighbours[side] != "" {
			return text == l.neighbours[side]
		}
	}
	return true
}

// undo reports whether an edit wrote the line, and makes the line what it was before, or empty if it was new.
func (l *followedLine) undo(edit event.Edit) bool {
	var written, removed []string
	var added []int
	for diffLine := range strings.Lines(linediff.Of(edit)) {
		switch text := strings.TrimSpace(diffLine[1:]); diffLine[0] {
		case '-':
			removed = append(removed, text)
		case '+':
			added, written = append(added, len(written)), append(written, text)
		case ' ':
			written = append(written, text)
		}
	}
	at := slices.IndexFunc(added, func(i int) bool { return written[i] == l.text && l.standsAt(written, i) })
	if at >= 0 {
		// A file that is written whole may have had the line already.
		if before, _ := sides(edit); before != "" {
			*l = followedLine{text: mostAlike(l.text, removed, written)}
		}
		return true
	}
	// An edit may start or end in the middle of a line.
	const shortestPart = 4
	for _, i := range added {
		if part := written[i]; edit.Old != "" && (i == 0 || i == len(written)-1) && len(part) >= shortestPart &&
			part != l.text && len(removed) > 0 && isPart(l.text, part, i > 0, i < len(written)-1) {
			l.text = strings.Replace(l.text, part, removed[min(i, len(removed)-1)], 1)
			return true
		}
	}
	return false
}

// undoAround follows the neighbours too. One that the edit brought in is unknown before it.
func (l *followedLine) undoAround(edit event.Edit) {
	for side, text := range l.neighbours {
		if neighbour := (followedLine{text: text}); text != "" && neighbour.undo(edit) {
			l.neighbours[side] = neighbour.text
		}
	}
}

func isPart(line, part string, atStart, atEnd bool) bool {
	return strings.Contains(line, part) && (!atStart || strings.HasPrefix(line, part)) && (!atEnd || strings.HasSuffix(line, part))
}

// mostAlike returns the removed line that a text replaced: the only one, or one that shares half of it at its ends.
func mostAlike(text string, removed, written []string) (best string) {
	if len(removed) == 1 && len(written) == 1 {
		return removed[0]
	}
	most := len(text)/2 - 1
	for _, old := range removed {
		start, end, shorter := 0, 0, min(len(old), len(text))
		for start < shorter && old[start] == text[start] {
			start++
		}
		for start+end < shorter && old[len(old)-1-end] == text[len(text)-1-end] {
			end++
		}
		if start+end > most {
			best, most = old, start+end
		}
	}
	return best
}
