package event

import "strings"

// LineCounts returns how many lines the edit adds and removes. Of Old and New it leaves out only
// the lines that they start and end with in common.
func (e Edit) LineCounts() (added, removed int) {
	if e.Patch != "" {
		for line := range strings.Lines(e.Patch) {
			switch line[0] {
			case '+':
				added++
			case '-':
				removed++
			}
		}
		return added, removed
	}
	before, after := splitLines(e.Old), splitLines(e.New)
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	return len(after), len(before)
}

// MovedTo starts the line of a Patch that gives its file a new path.
const MovedTo = "@@ moved to "

// Paths returns the edit's file and, if it moves that, the new path.
func (e Edit) Paths() []string {
	if rest, moves := strings.CutPrefix(e.Patch, MovedTo); moves {
		path, _, _ := strings.Cut(rest, "\n")
		return []string{e.Path, path}
	}
	return []string{e.Path}
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
