package look

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"reins/internal/safetext"
)

// Width returns the cells that styled text takes.
func Width(text string) int { return ansi.StringWidth(text) }

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string { return Repeat(" ", n) }

// Repeat is strings.Repeat for a count that may be negative.
func Repeat(text string, n int) string { return strings.Repeat(text, max(n, 0)) }

// Cut shortens a styled line to at most width cells, with an ellipsis.
func Cut(line string, width int) string {
	if width <= 0 {
		return ""
	}
	return ansi.Truncate(line, width, "…")
}

// CutLeft is Cut that keeps the end, which says most in a path.
func CutLeft(line string, width int) string {
	if excess := Width(line) - width; excess > 0 {
		return Cut(ansi.TruncateLeft(line, excess+1, "…"), width)
	}
	return line
}

// Fit cuts or pads a styled line to exactly width cells.
func Fit(line string, width int) string {
	has := Width(line)
	if has > width {
		line = Cut(line, width)
		has = Width(line)
	}
	return line + Spaces(width-has)
}

// Right pads a styled line on the left.
func Right(line string, width int) string { return Spaces(width-Width(line)) + line }

// Spread puts two texts at the ends of a line. The left one gives way.
func Spread(left, right string, width int) string {
	if right == "" {
		return Fit(left, width)
	}
	return Fit(Fit(left, width-Width(right)-1)+" "+right, width)
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	var joined string
	for _, part := range parts {
		if joined != "" && part != "" {
			joined += separator
		}
		joined += part
	}
	return joined
}

// JoinWithin is Join that leaves out the parts for which there is no room.
func JoinWithin(width int, separator string, parts ...string) string {
	var joined string
	for _, part := range parts {
		if longer := Join(separator, joined, part); Width(longer) <= width {
			joined = longer
		}
	}
	return joined
}

// Flow joins parts into lines, and breaks only between them.
func Flow(width int, separator string, parts []string) []string {
	var lines []string
	for _, part := range parts {
		if last := len(lines) - 1; last >= 0 && Width(lines[last]+separator+part) <= width {
			lines[last] += separator + part
		} else {
			lines = append(lines, part)
		}
	}
	return lines
}

// Clean makes text from outside harmless, and of a width that can be measured.
func Clean(text string) string { return strings.ReplaceAll(safetext.Block(text), "\t", "    ") }

// Prose wraps text from outside at its words.
func Prose(text string, width int) []string { return Wrap(Clean(strings.TrimSpace(text)), width) }

// Wrap wraps styled text at its words.
func Wrap(text string, width int) []string {
	width = max(width, 2)
	lines := strings.Split(ansi.Hardwrap(ansi.Wrap(text, width, ""), width, true), "\n")
	for i, line := range lines {
		if strings.Contains(line, "\x1b") && !strings.HasSuffix(line, reset) {
			lines[i] += reset
		}
	}
	return lines
}

// Verbatim wraps text from outside between its words, and keeps every space. It copes with megabytes.
func Verbatim(text string, width int) []string {
	width = max(width, 2)
	var lines []string
	for line := range strings.SplitSeq(Clean(strings.TrimRight(text, "\n")), "\n") {
		for end := lineEnd(line, width); end < len(line); end = lineEnd(line, width) {
			lines, line = append(lines, line[:end]), line[end:]
		}
		lines = append(lines, line)
	}
	return lines
}

// lineEnd returns where to break plain text: before the word that does not fit, unless no line could hold that word.
func lineEnd(text string, width int) int {
	end := bytesWithin(text, width)
	if end == len(text) || text[end] == ' ' {
		return end
	}
	start := strings.LastIndexByte(text[:end], ' ') + 1
	if strings.TrimSpace(text[:start]) == "" {
		return end
	}
	if next := start + bytesWithin(text[start:], width); next < len(text) && !strings.Contains(text[start:next+1], " ") {
		return end
	}
	return start
}

// bytesWithin returns how much of the start of plain text fits in a width.
func bytesWithin(text string, width int) (size int) {
	for size < len(text) {
		letter, cells := text[size:size+1], 1
		if text[size] >= utf8.RuneSelf || size+1 < len(text) && text[size+1] >= utf8.RuneSelf {
			letter, cells = ansi.FirstGraphemeCluster(text[size:], ansi.GraphemeWidth)
		}
		if cells > width && size > 0 {
			break
		}
		size, width = size+len(letter), width-cells
	}
	return size
}

// Paint styles each of the lines, in place.
func Paint(ink Ink, lines []string) []string {
	for i, line := range lines {
		lines[i] = ink(line)
	}
	return lines
}

// Hang puts first before the first of the lines and rest before the others, in place.
func Hang(first, rest string, lines []string) []string {
	for i, line := range lines {
		lines[i], first = first+line, rest
	}
	return lines
}

// Indent puts a margin before each of the lines, in place.
func Indent(margin string, lines []string) []string { return Hang(margin, margin, lines) }

// Clamp keeps n within low and high; low wins.
func Clamp(n, low, high int) int { return max(low, min(n, high)) }
