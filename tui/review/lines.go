package review

import (
	"fmt"
	"strconv"
	"strings"

	"reins/actions/checkpoint"
)

// lineKind is the first character of a line of a patch, or the mark of a file's heading.
type lineKind byte

const (
	heading lineKind = 'F'
	hunk    lineKind = '@'
	added   lineKind = '+'
	removed lineKind = '-'
	same    lineKind = ' '
)

// line is one line of a diff.
type line struct {
	kind lineKind
	// file is an index into the diff's files.
	file int
	// number is its place in the new file or, if it was removed, in the old. It is 0 where that is not known.
	number int
	text   string
}

func linesOf(diff checkpoint.Diff) []line {
	lines := []line{}
	for i, file := range diff.Files {
		lines = append(lines, line{kind: heading, file: i})
		var before, after int
		for text := range strings.Lines(file.Patch) {
			next := line{kind: lineKind(text[0]), file: i, text: strings.TrimRight(text[1:], "\r\n")}
			switch next.kind {
			case hunk:
				before, after, next.text = readHunkHeader(text)
				next.number = after
			case removed:
				next.number, before = before, following(before)
			case added:
				next.number, after = after, following(after)
			case same:
				next.number, before, after = after, following(before), following(after)
			}
			lines = append(lines, next)
		}
	}
	return lines
}

func following(number int) int { return number + min(number, 1) }

// readHunkHeader reads "@@ -1,2 +3,4 @@ func name". One from a log may have no numbers.
func readHunkHeader(header string) (before, after int, within string) {
	ranges, within, closed := strings.Cut(strings.TrimLeft(header, "@"), "@@")
	var old, current string
	if _, err := fmt.Sscanf(ranges, " -%s +%s", &old, &current); err != nil || !closed {
		return 0, 0, strings.Trim(header, "@ \n")
	}
	start := func(span string) int {
		first, _, _ := strings.Cut(span, ",")
		number, _ := strconv.Atoi(first) // 0 stands for not known
		return number
	}
	return start(old), start(current), strings.TrimSpace(within)
}

// changedAround returns the added and removed lines of the hunk at a line, from that line on and then those before it.
func changedAround(lines []line, at int) []string {
	var changed []string
	collect := func(from, by int) {
		for i := from; i >= 0 && i < len(lines) && lines[i].kind != hunk && lines[i].kind != heading; i += by {
			if lines[i].kind == added || lines[i].kind == removed {
				changed = append(changed, string(lines[i].kind)+lines[i].text)
			}
		}
	}
	for at+1 < len(lines) && lines[at+1].file == lines[at].file && (lines[at].kind == heading || lines[at].kind == hunk) {
		at++
	}
	collect(at, 1)
	collect(at-1, -1)
	return changed
}
