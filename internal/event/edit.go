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

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
