package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"reins/internal/safetext"
	"reins/internal/wire"
)

// printf writes to stdout. Its values may come from a log.
func (c *cli) printf(format string, args ...any) error {
	_, err := io.WriteString(c.stdout, safetext.Block(fmt.Sprintf(format, args...)))
	return err
}

// printResult writes a result: as one line of JSON with --json, and otherwise as text.
func printResult[T any](c *cli, result T, format string, args ...any) error {
	if c.json {
		return wire.WriteLine(c.stdout, result)
	}
	return c.printf(format, args...)
}

// printList writes items: as a line of JSON each with --json, and otherwise as the rows of a table.
func printList[T, Line any](c *cli, items []T, line func(T) Line, list *table, row func(T) []string) error {
	if !c.json {
		for _, item := range items {
			list.add(row(item)...)
		}
		return list.write(c.stdout)
	}
	out := bufio.NewWriter(c.stdout)
	for _, item := range items {
		if err := wire.WriteLine(out, line(item)); err != nil {
			return err
		}
	}
	return out.Flush()
}

// terminalWidth returns the width of the terminal that w is, or zero if it is none.
func terminalWidth(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(file.Fd()); err == nil {
			return width
		}
	}
	return 0
}

// table lines up cells by their width on screen. A heading that starts with ">" aligns right, and
// the column under one that starts with "?" is left out if it is empty.
type table struct {
	rows [][]string
	// details is how many of the last columns move below their row if the terminal is too narrow for them.
	details int
}

func newTable(headings ...string) *table { return &table{rows: [][]string{headings}} }

func (t *table) add(cells ...string) {
	for i := range cells {
		cells[i] = safetext.Line(cells[i])
	}
	t.rows = append(t.rows, cells)
}

func (t *table) dropEmptyColumns() {
	for i := len(t.rows[0]) - 1; i >= 0; i-- {
		heading, optional := strings.CutPrefix(t.rows[0][i], "?")
		t.rows[0][i] = heading
		if optional && !slices.ContainsFunc(t.rows[1:], func(row []string) bool { return row[i] != "" }) {
			for at, row := range t.rows {
				t.rows[at] = slices.Delete(row, i, i+1)
			}
		}
	}
}

// write cuts the lines to a terminal's width.
func (t *table) write(w io.Writer) error { return t.writeWithin(w, terminalWidth(w)) }

// writeWithin takes a limit of zero for none.
func (t *table) writeWithin(w io.Writer, limit int) error {
	const gap, indent = "  ", "\n      "
	t.dropEmptyColumns()
	headings := t.rows[0]
	widths, right := make([]int, len(headings)), make([]bool, len(headings))
	for i := range headings {
		headings[i], right[i] = strings.CutPrefix(headings[i], ">")
	}
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	out, beside := bufio.NewWriter(w), len(headings)
	whole := -len(gap)
	for _, width := range widths {
		whole += len(gap) + width
	}
	if limit > 0 && whole > limit {
		beside -= t.details
	}
	for number, row := range t.rows {
		row, below := row[:beside], row[beside:]
		for i, cell := range row {
			if padding := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)); right[i] {
				row[i] = padding + cell
			} else {
				row[i] = cell + padding
			}
		}
		line := strings.TrimRight(strings.Join(row, gap), " ")
		if limit > 0 {
			line = ansi.Truncate(line, limit, "…")
		}
		for _, detail := range below {
			if number > 0 && detail != "" {
				line += indent + strings.ReplaceAll(ansi.Wrap(detail, limit-len(indent), ""), "\n", indent)
			}
		}
		_, _ = out.WriteString(line + "\n") // Flush reports it
	}
	return out.Flush()
}

// progressLine shows slow work on stderr, if that is a terminal.
type progressLine struct {
	out   io.Writer
	next  time.Time
	shown bool
}

func (c *cli) progressLine() *progressLine {
	const patience = 300 * time.Millisecond
	if terminalWidth(c.stderr) == 0 {
		return &progressLine{out: io.Discard}
	}
	return &progressLine{out: c.stderr, next: time.Now().Add(patience)}
}

func (p *progressLine) show(what string, done, total int64) {
	const every = 100 * time.Millisecond
	if now := time.Now(); now.After(p.next) && total > 0 {
		p.next, p.shown = now.Add(every), true
		_, _ = fmt.Fprintf(p.out, "\r%s %d%%%s", what, 100*done/total, ansi.EraseLineRight)
	}
}

func (p *progressLine) clear() {
	if p.shown {
		p.shown = false
		_, _ = fmt.Fprint(p.out, "\r"+ansi.EraseLineRight)
	}
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }
