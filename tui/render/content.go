// Package render turns events into styled lines. It does no I/O.
package render

import (
	"bytes"
	"encoding/json"
	"strings"

	"reins/internal/event"
	"reins/internal/safetext"
	"reins/tui/history"
	"reins/tui/look"
)

// Page is what rendering depends on besides the event.
type Page struct {
	*look.Theme
	Width int
	// Home and Cwd shorten paths.
	Home, Cwd string
	// Inline leaves out what the event's row already says.
	Inline bool
}

// Content renders all that was loaded of a row.
func (p Page) Content(row history.Row, content history.Content) []string {
	switch {
	case row.Entry != nil:
		return p.entry(*row.Entry)
	case row.Event == nil:
		return look.Prose(content.Text, p.Width)
	}
	switch e := row.Event; {
	case e.Kind == event.KindToolCall:
		return p.call(row, content)
	case e.Kind == event.KindReply, e.Kind == event.KindThinking, e.Kind == event.KindCompaction,
		e.Tag == event.TagSummary, e.Tag == event.TagTask:
		return Markdown(p.Theme, content.Text, p.Width)
	case e.Kind == event.KindPrompt:
		return look.Prose(content.Text, p.Width)
	}
	return look.Verbatim(content.Text, p.Width)
}

// call picks the renderer for the tool's class.
func (p Page) call(row history.Row, c history.Content) []string {
	var input []string
	failed := row.Failed()
	quiet := false // the result of a call that worked only repeats its input
	switch class := row.Event.Class; {
	case len(c.Edits) > 0:
		input, quiet = p.Edits(c.Edits), true
	case len(c.Todos) > 0:
		input, quiet = p.Todos(c.Todos), true
	case class == event.ToolShell && c.Subject != "":
		input = p.command(c.Subject)
	case class == event.ToolSubagent:
		return p.sections(look.Prose(c.Text, p.Width), "answer", Markdown(p.Theme, c.Result, p.Width))
	case p.Inline && (class == event.ToolRead || class == event.ToolSearch):
	default:
		input = look.Verbatim(c.Text, p.Width)
	}
	switch {
	case row.Event.Outcome != nil && row.Event.Outcome.Tag == event.TagDenied:
		return p.sections(input, "denied", look.Verbatim(c.Result, p.Width))
	case c.Result == "" || quiet && !failed:
		return input
	case failed:
		return p.sections(input, "failed", look.Verbatim(c.Result, p.Width))
	}
	return p.sections(input, "output", look.Verbatim(c.Result, p.Width))
}

func (p Page) sections(first []string, label string, second []string) []string {
	if len(first) > 0 && len(second) > 0 {
		first = append(first, look.Rule(p.Border, label, p.Width))
	}
	return append(first, second...)
}

func (p Page) command(command string) []string {
	if p.Inline {
		return nil
	}
	return look.Hang(p.Dim("$ "), "  ", look.Paint(p.Bold, look.Verbatim(command, p.Width-2)))
}

// Edits renders changes as diffs, each file under its name.
func (p Page) Edits(edits []event.Edit) []string {
	var lines []string
	for i, edit := range edits {
		switch {
		case i > 0 && edit.Path == edits[i-1].Path:
			lines = append(lines, p.Accent("⋯"))
		case i > 0 || !p.Inline:
			lines = append(lines, p.Bold(look.CutLeft(p.Shorten(safetext.Line(edit.Path)), p.Width)))
		}
		lines = append(lines, Diff(p.Theme, edit, p.Width)...)
	}
	return lines
}

// Todos renders a checklist.
func (p Page) Todos(todos []event.Todo) []string {
	var lines []string
	for _, todo := range todos {
		mark, ink := p.todoStyle(todo)
		lines = append(lines, look.Hang(mark, "  ", look.Paint(ink, look.Prose(todo.Text, p.Width-2)))...)
	}
	return lines
}

// Checklist is Todos with one line an item.
func (p Page) Checklist(todos []event.Todo) []string {
	var lines []string
	for _, todo := range todos {
		mark, ink := p.todoStyle(todo)
		lines = append(lines, mark+ink(look.Cut(safetext.Line(todo.Text), p.Width-2)))
	}
	return lines
}

func (p Page) todoStyle(todo event.Todo) (mark string, ink look.Ink) {
	switch todo.Status {
	case event.TodoDone:
		return checkbox(p.Theme, true), p.Dim
	case event.TodoActive:
		return p.Accent("▸ "), p.Bold
	}
	return checkbox(p.Theme, false), p.Plain
}

func (p Page) entry(e event.Entry) []string {
	var lines []string
	if e.Text != "" {
		lines = append(look.Prose(e.Text, p.Width), "")
	}
	const labelWidth = 11
	for _, field := range [][2]string{{"action", string(e.Verb)}, {"from", string(e.Origin)}, {"status", string(e.Status)},
		{"why", e.Reason}, {"evidence", e.Evidence}, {"channel", string(e.Channel)}, {"handoff", e.Handoff},
		{"successor", e.Successor}, {"attach", e.Attach}} {
		if field[1] != "" {
			lines = append(lines, look.Hang(p.Dim(look.Fit(field[0], labelWidth)), look.Spaces(labelWidth), look.Prose(field[1], p.Width-labelWidth))...)
		}
	}
	return lines
}

// Raw renders a record as it was logged, indented if it is JSON.
func (p Page) Raw(record []byte) []string {
	var indented bytes.Buffer
	if json.Indent(&indented, record, "", "  ") != nil {
		return look.Verbatim(string(record), p.Width)
	}
	lines := look.Verbatim(indented.String(), p.Width)
	for i, line := range lines {
		if key, value, found := strings.Cut(line, `": `); found && strings.HasPrefix(key, " ") && strings.Count(key, `"`) == 1 {
			lines[i] = p.Tool(key+`"`) + ": " + value
		}
	}
	return lines
}

// Shorten writes the paths in a line from the session's folder, or from home.
func (p Page) Shorten(line string) string {
	for _, folder := range [][2]string{{p.Cwd + "/", ""}, {p.Cwd + `\`, ""}, {p.Home + "/", "~/"}} {
		if len(folder[0]) > 2 {
			line = strings.ReplaceAll(" "+line, " "+folder[0], " "+folder[1])[1:]
		}
	}
	return line
}
