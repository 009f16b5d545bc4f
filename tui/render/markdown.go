package render

import (
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"reins/tui/look"
)

// mostMarkdown bounds the parser's work, which is not linear. Longer text is shown as it is.
const mostMarkdown = 64 << 10

// Markdown renders text from a log in lines of at most width cells.
func Markdown(t *look.Theme, source string, width int) []string {
	if len(source) > mostMarkdown {
		return look.Verbatim(source, width)
	}
	d := document{theme: t, source: []byte(look.Clean(source))}
	root := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(append(parser.DefaultInlineParsers(), util.Prioritized(extension.NewTaskCheckBoxParser(), 0))...),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
	).Parse(text.NewReader(d.source))
	return d.children(root, width)
}

type document struct {
	theme  *look.Theme
	source []byte
}

func (d document) children(parent ast.Node, width int) []string {
	var lines []string
	_, inItem := parent.(*ast.ListItem)
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if len(lines) > 0 && !inItem {
			lines = append(lines, "")
		}
		lines = append(lines, d.block(node, width)...)
	}
	return lines
}

func (d document) block(node ast.Node, width int) []string {
	const narrowest = 8
	t := d.theme
	width = max(width, narrowest)
	switch node := node.(type) {
	case *ast.Heading:
		return look.Wrap(d.inline(node, t.Title), width)
	case *ast.Paragraph, *ast.TextBlock:
		return look.Wrap(d.inline(node, t.Plain), width)
	case *ast.Blockquote:
		return look.Indent(t.Border("▎ "), d.children(node, width-2))
	case *ast.List:
		return d.list(node, width)
	case *ast.ThematicBreak:
		return []string{t.Border(look.Repeat("─", width))}
	case *extast.Table:
		return d.table(node, width)
	case *ast.HTMLBlock:
		markup := string(node.Lines().Value(d.source))
		if node.HasClosure() {
			markup += string(node.ClosureLine.Value(d.source))
		}
		return look.Prose(markup, width)
	}
	code := string(node.Lines().Value(d.source))
	if fenced, ok := node.(*ast.FencedCodeBlock); ok && string(fenced.Language(d.source)) == "diff" {
		return Patch(t, code, width)
	}
	return look.Indent("  ", look.Paint(t.Code, look.Verbatim(code, width-2)))
}

func (d document) list(list *ast.List, width int) []string {
	var lines []string
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%d. ", number)
			number++
		} else if isTask(item) {
			marker = ""
		}
		indent := max(look.Width(marker), 2)
		lines = append(lines, look.Hang(d.theme.Dim(marker), look.Spaces(indent), d.children(item, width-indent))...)
	}
	return lines
}

// isTask reports whether a list's item begins with a checkbox, which then stands for its bullet.
func isTask(item ast.Node) bool {
	first := item.FirstChild()
	return first != nil && first.FirstChild() != nil && first.FirstChild().Kind() == extast.KindTaskCheckBox
}

// table narrows its widest columns until it fits, and wraps their cells.
func (d document) table(table *extast.Table, width int) []string {
	const gap, narrowest = 2, 4
	var rows [][]string
	widths := make([]int, len(table.Alignments))
	for row, ink := table.FirstChild(), d.theme.Bold; row != nil; row, ink = row.NextSibling(), d.theme.Plain {
		cells := make([]string, len(widths))
		for i, cell := 0, row.FirstChild(); cell != nil && i < len(cells); i, cell = i+1, cell.NextSibling() {
			cells[i] = d.inline(cell, ink)
			widths[i] = max(widths[i], look.Width(cells[i]))
		}
		rows = append(rows, cells)
	}
	total := func(limit int) (sum int) {
		for _, w := range widths {
			sum += min(w, limit) + gap
		}
		return sum - gap
	}
	limit := width
	for limit > narrowest && total(limit) > width {
		limit--
	}
	var lines []string
	for i, cells := range rows {
		row, used := look.Wrap(cells[0], limit), min(widths[0], limit)
		for column, cell := range cells[1:] {
			row = look.Beside(row, used, look.Spaces(gap), look.Wrap(cell, limit))
			used += gap + min(widths[column+1], limit)
		}
		if total(limit) > width {
			row = look.Wrap(strings.Join(cells, " | "), width)
		}
		lines = append(lines, row...)
		if i == 0 {
			lines = append(lines, d.theme.Border(look.Repeat("─", min(used, width))))
		}
	}
	return lines
}

func (d document) inline(parent ast.Node, ink look.Ink) string {
	var out strings.Builder
	t := d.theme
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			out.WriteString(byWord(ink, d.literal(node)))
		case *ast.CodeSpan:
			out.WriteString(d.inline(node, t.Code))
		case *ast.Emphasis:
			out.WriteString(d.inline(node, [...]look.Ink{t.Italic, t.Bold}[min(node.Level, 2)-1]))
		case *ast.Link:
			out.WriteString(d.inline(node, t.Link) + " " + t.Dim("("+string(node.Destination)+")"))
		case *ast.Image:
			out.WriteString(d.inline(node, t.Link) + " " + t.Dim("("+string(node.Destination)+")"))
		case *ast.AutoLink:
			out.WriteString(t.Link(string(node.URL(d.source))))
		case *ast.RawHTML:
			out.WriteString(byWord(ink, string(node.Segments.Value(d.source))))
		case *extast.TaskCheckBox:
			out.WriteString(checkbox(t, node.IsChecked))
		default:
			out.WriteString(d.inline(node, ink))
		}
	}
	return out.String()
}

// literal keeps line breaks as they were typed, and entities as they are: one could spell an escape.
func (d document) literal(node *ast.Text) string {
	value := node.Segment.Value(d.source)
	if !node.IsRaw() {
		value = util.UnescapePunctuations(value)
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		return string(value) + "\n"
	}
	return string(value)
}

// byWord styles each word by itself, so that a style survives wrapping.
func byWord(ink look.Ink, text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.Join(look.Paint(ink, strings.Split(line, " ")), " ")
	}
	return strings.Join(lines, "\n")
}

func checkbox(t *look.Theme, done bool) string {
	if done {
		return t.Good("✓ ")
	}
	return t.Dim("○ ")
}
