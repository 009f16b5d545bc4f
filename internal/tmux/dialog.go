package tmux

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Dialog is a list of options that an agent offers, as its screen shows them.
type Dialog struct {
	// Question is the paragraph above the options.
	Question string
	Options  []Option
}

// Option is one choice of a dialog.
type Option struct {
	// Number is the digit that picks it, or 0 in a list without numbers.
	Number int
	Label  string
	// Detail is what stands beside and below the label: its description, or the rest of a label that wraps.
	Detail string
	// Selected says that the cursor is on it.
	Selected bool
	// Checkbox says that it is one of several that can be ticked.
	Checkbox, Checked bool
}

// Text is the label with its detail, which is the same however the lines wrap.
func (o Option) Text() string { return strings.TrimSpace(o.Label + " " + o.Detail) }

// Texts returns the Text of each option.
func (d Dialog) Texts() (texts []string) {
	for _, option := range d.Options {
		texts = append(texts, option.Text())
	}
	return texts
}

// Find returns the option whose Text matches the pattern, provided that just one does.
func (d Dialog) Find(pattern string) (Option, bool) {
	found := slices.DeleteFunc(slices.Clone(d.Options), func(o Option) bool { return !matches(pattern, o.Text()) })
	if len(found) != 1 {
		return Option{}, false
	}
	return found[0], true
}

// Dialog reads the list around the lowest cursor on the screen. Numbered lines further up, such as a
// plan's, are not part of it. An input box can look like a list, so ask only about a screen that a
// Rule takes for a dialog.
func (s Screen) Dialog() Dialog {
	var rows []row
	cursor := -1
	for line := range strings.SplitSeq(s.Text, "\n") {
		r := parseRow(line)
		if r.Selected {
			cursor = len(rows)
		}
		rows = append(rows, r)
	}
	if cursor < 0 {
		return Dialog{}
	}
	first := firstOption(rows, cursor)
	return Dialog{Question: paragraphAbove(rows[:first]), Options: optionsFrom(rows[first:])}
}

// row is a line of the screen, read as if it began an option.
type row struct {
	Option
	// text is all that follows the cursor's place, and column is where it begins.
	text   string
	column int
}

func parseRow(line string) row {
	const checkbox = `(?:\[([ ✔✓x])\] +)?`                         // on either side of the number
	line = strings.TrimRight(strings.TrimPrefix(line, "│"), " │█") // a frame, or a scroll bar
	line = compiled(`^( *❯)(\d)`).ReplaceAllString(line, "$1 $2")  // a row that wraps may lose the space
	parts := compiled(`^( *(?:│ +)?(?:([❯›●]) +)?)(` + checkbox + `(?:(\d{1,2})\. +)?` + checkbox + `(.*))$`).FindStringSubmatch(line)
	r := row{text: parts[3], column: utf8.RuneCountInString(parts[1])}
	r.Number, _ = strconv.Atoi(parts[5])
	mark := parts[4] + parts[6]
	r.Selected, r.Checkbox, r.Checked = parts[2] != "", mark != "", strings.TrimSpace(mark) != ""
	label, detail, _ := strings.Cut(parts[7], "  ")
	r.Label, r.Detail = label, strings.TrimSpace(detail)
	return r
}

// isRule reports whether the row is a line drawn across the dialog.
func (r row) isRule() bool {
	return r.text != "" && strings.Trim(r.text, "─╌▔╭╮╰╯") == ""
}

// firstOption walks up from the cursor to where its list begins.
func firstOption(rows []row, cursor int) int {
	first := cursor
	for i := cursor - 1; i >= 0 && rows[first].Number != 1 && rows[i].text != ""; i-- {
		switch r := rows[i]; {
		case r.follows(rows[first], -1), r.Number > 0 && rows[first].Number == 0 && r.column <= rows[first].column:
			first = i
		case r.column < rows[first].column && !r.isRule():
			return first
		}
	}
	return first
}

// follows reports whether r is the option that comes step places after other. Numbers are aligned on
// either side, so those of one and two digits may begin a column apart.
func (r row) follows(other row, step int) bool {
	if other.Number == 0 {
		return r.Number == 0 && r.column == other.column
	}
	return r.Number == other.Number+step && r.Number > 0 && max(r.column-other.column, other.column-r.column) <= 1
}

// wrapsUnder reports whether r is the rest of an option that wraps under its own number. Only the next option shows that.
func (r row) wrapsUnder(option row, below []row) bool {
	next := slices.IndexFunc(below, func(b row) bool { return b.Number > 0 || b.text == "" })
	return option.Number > 0 && r.Number == 0 && r.column == option.column && next >= 0 && below[next].follows(option, 1)
}

func optionsFrom(rows []row) []Option {
	last := rows[0]
	options := []Option{last.Option}
	for i, r := range rows[1:] {
		switch {
		case r.isRule():
		case r.text == "":
			return options
		case r.follows(last, 1):
			last, options = r, append(options, r.Option)
		case r.Selected, last.Checkbox && r.column > last.column && r.column <= last.column+len("10. "): // such as "Submit"
			options = append(options, r.Option)
		case r.column > last.column, r.wrapsUnder(last, rows[i+2:]):
			option := &options[len(options)-1]
			option.Detail = strings.TrimSpace(option.Detail + " " + r.text)
		default:
			return options
		}
	}
	return options
}

func paragraphAbove(rows []row) string {
	var lines []string
	for _, r := range slices.Backward(rows) {
		if r.isRule() || r.text == "" && len(lines) > 0 {
			break
		}
		if r.text != "" {
			lines = slices.Insert(lines, 0, r.text)
		}
	}
	return strings.Join(lines, " ")
}
