package blame

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/linediff"
	"reins/internal/repository"
	"reins/store"
)

// editsOfLines follows the text of each line back through a file's edits, until one brings it in.
func (r Reader) editsOfLines(ctx context.Context, calls []store.FileEdit, here string, wanted repository.Lines) (found []store.FileEdit, _ error) {
	content, err := r.contentOf(ctx, calls, here, wanted)
	if err != nil {
		return nil, err
	}
	lines, err := linesIn(content, wanted)
	if err != nil {
		return nil, err
	}
	for _, call := range calls {
		edits, err := r.Edits(ctx, call)
		if err != nil {
			return nil, err
		}
		wrote := false
		for _, edit := range slices.Backward(edits) {
			change := diffOf(edit)
			for _, line := range lines {
				wrote = line.undo(change) || wrote
				line.undoAround(change)
			}
			lines = slices.DeleteFunc(lines, func(line *followedLine) bool { return line.text == "" })
		}
		if wrote {
			found = append(found, call)
		}
		if len(lines) == 0 {
			break
		}
	}
	return found, nil
}

// linesIn leaves out blank lines, and the part of a range that is past the end.
func linesIn(content string, wanted repository.Lines) (followed []*followedLine, _ error) {
	lines := strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	if wanted.First > len(lines) {
		return nil, fmt.Errorf("%w line %d: the file ends at line %d", ErrBadTarget, wanted.First, len(lines))
	}
	for at := wanted.First - 1; at < min(wanted.Last, len(lines)); at++ {
		if line := lineAt(lines, at); line.text != "" {
			followed = append(followed, &line)
		}
	}
	if len(followed) == 0 {
		return nil, fmt.Errorf("%w line %d: it is blank", ErrBadTarget, wanted.First)
	}
	return followed, nil
}

// contentOf reads the file. If it is not on this machine, the edits since it was last written whole tell what it holds.
func (r Reader) contentOf(ctx context.Context, calls []store.FileEdit, here string, wanted repository.Lines) (string, error) {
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
		return "", fmt.Errorf("%w a line of %s: the file is not on this machine, and the logs do not hold all of it; leave out :%s to list all its changes",
			ErrBadTarget, path, wanted)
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

// diff is an edit by its lines, without their indentation.
type diff struct {
	written, removed []string
	// added are the places in written of the lines that are new.
	added []int
	// whole says that it wrote the whole file, and replaces that it swapped one text for another.
	whole, replaces bool
}

func diffOf(edit event.Edit) diff {
	before, _ := sides(edit)
	d := diff{whole: before == "", replaces: edit.Old != ""}
	for line := range strings.Lines(linediff.Of(edit)) {
		switch text := strings.TrimSpace(line[1:]); line[0] {
		case '-':
			d.removed = append(d.removed, text)
		case '+':
			d.added, d.written = append(d.added, len(d.written)), append(d.written, text)
		case ' ':
			d.written = append(d.written, text)
		}
	}
	return d
}

// undo reports whether an edit wrote the line, and makes the line what it was before, or empty if it was new.
func (l *followedLine) undo(edit diff) bool {
	written, removed, added := edit.written, edit.removed, edit.added
	at := slices.IndexFunc(added, func(i int) bool { return written[i] == l.text && l.standsAt(written, i) })
	if at >= 0 {
		// A file that is written whole may have had the line already.
		if !edit.whole {
			*l = followedLine{text: mostAlike(l.text, removed, written)}
		}
		return true
	}
	// An edit may start or end in the middle of a line.
	const shortestPart = 4
	for _, i := range added {
		if part := written[i]; edit.replaces && (i == 0 || i == len(written)-1) && len(part) >= shortestPart &&
			part != l.text && len(removed) > 0 && isPart(l.text, part, i > 0, i < len(written)-1) {
			l.text = strings.Replace(l.text, part, removed[min(i, len(removed)-1)], 1)
			return true
		}
	}
	return false
}

// undoAround follows the neighbours too. One that the edit brought in is unknown before it.
func (l *followedLine) undoAround(edit diff) {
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
