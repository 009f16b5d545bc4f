package review

import (
	"fmt"
	"strconv"

	"github.com/charmbracelet/x/ansi"

	"reins/actions/checkpoint"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/tui/look"
	"reins/tui/render"
)

// gutter is the room for a line's number and its sign.
const gutter = 7

// row is a row of the screen: a piece of a line, or of the comment on it.
type row struct {
	line           int
	text           string
	starts, remark bool
	// offset is the column of the line at which the piece begins.
	offset int
}

func (p *page) Arrange(area look.Rect) {
	if width := max(area.W-4-gutter, 1); width != p.width {
		p.width = width
		p.layOut()
	}
	p.FitBody(p.frame(area), area)
}

// layOut makes the rows, and keeps the cursor on its line.
func (p *page) layOut() {
	selected, _ := p.Selected()
	p.Items, p.Cursor = nil, 0
	for i, l := range p.lines {
		if i <= selected.line {
			p.Cursor = len(p.Items)
		}
		pieces, offset := []string{""}, 0
		if l.text != "" && l.kind != hunk {
			pieces = look.Verbatim(l.text, p.width)
		}
		for n, piece := range pieces {
			p.Items = append(p.Items, row{line: i, text: piece, starts: n == 0, offset: offset})
			offset += look.Width(piece)
		}
		if remark := p.remarkAt(p.placeOf(l)); remark != "" {
			for _, piece := range look.Prose(remark, p.width) {
				p.Items = append(p.Items, row{line: i, text: piece, remark: true})
			}
		}
	}
}

// frame is the box without its body: the turn's prompt and the files above, and any notes below.
func (p *page) frame(area look.Rect) look.Box {
	t, width := p.env.Theme, area.W-4
	box := look.Box{Title: p.env.Heading("Review"), Corner: t.Dim("whole session")}
	if p.turn > 0 && p.turn <= len(p.diff.Turns) {
		box.Corner = fmt.Sprintf("turn %d of %d", p.turn, len(p.diff.Turns))
		box.Head = []string{" " + t.You(look.Cut("› "+p.diff.Turns[p.turn-1].Prompt, width))}
	}
	current := 0
	if selected, ok := p.Selected(); ok {
		current = p.lines[selected.line].file
	}
	shown := min(len(p.diff.Files), area.H/5)
	first := look.Clamp(current-shown/2, 0, len(p.diff.Files)-shown)
	for i := first; i < first+shown; i++ {
		box.Head = append(box.Head, p.fileRow(p.diff.Files[i], i == current, width))
	}
	for _, note := range p.diff.Notes {
		box.Foot = append(box.Foot, look.Indent(" ", look.Paint(t.Warn, look.Prose(note, width)))...)
	}
	if room := area.H / 4; len(box.Foot) > room && room > 0 {
		box.Foot = append(box.Foot[:room-1], " "+t.Warn("… `reins diff --stat` has the rest of these notes"))
	}
	box.Foot = box.Foot[:min(len(box.Foot), area.H/4)]
	if len(p.diff.Files) > 0 {
		var added, removed int
		for _, file := range p.diff.Files {
			added, removed = added+file.Added, removed+file.Removed
		}
		box.Status = t.Dim(fmt.Sprintf("file %d of %d · ", current+1, len(p.diff.Files))) + render.Page{Theme: t}.LineCounts(added, removed)
	}
	if n := len(p.comments[p.session]); n > 0 {
		box.Hint = t.You(human.Plural(n, "comment") + " to send")
	}
	return box
}

func (p *page) fileRow(file checkpoint.File, current bool, width int) string {
	t := p.env.Theme
	counts := render.Page{Theme: t}.LineCounts(file.Added, file.Removed)
	if file.Binary || file.Huge {
		counts = t.Dim(map[bool]string{true: "huge", false: "binary"}[file.Huge])
	}
	mark, ink := " ", t.Plain
	if current {
		mark, ink = t.Accent("▸"), t.Bold
	}
	path := look.CutLeft(safetext.Line(file.Path), width-look.Width(counts)-10)
	return mark + look.Spread(t.Dim(look.Fit(string(file.Status), 9))+ink(path), counts, width)
}

func (p *page) View(area look.Rect) look.Box {
	box := p.frame(area)
	box.Body = p.Rows(p.env.Theme, area.W-2, func(r row) []string { return []string{p.draw(r)} })
	switch {
	case !p.Empty():
	case p.loading.Busy() && p.lines == nil:
		box.Body = p.env.Notice(area.W, "Comparing the files…")
	case p.problem != nil:
		box.Body = p.env.Notice(area.W, "✗ "+p.problem.Error())
	case len(p.diff.Notes) > 0:
		box.Body = p.env.Notice(area.W, "No change to show.")
	case p.turn == 0:
		box.Body = p.env.Notice(area.W, "No file changed, or every change was taken back.")
	default:
		box.Body = p.env.Notice(area.W, "No file changed.")
	}
	return box
}

func (p *page) draw(r row) string {
	t, l := p.env.Theme, p.lines[r.line]
	file := p.diff.Files[l.file]
	switch {
	case r.remark:
		return look.Spaces(gutter-2) + t.You("┃ "+r.text)
	case l.kind == heading:
		return look.Cut(look.Join("  ", t.Title(safetext.Line(file.Path)), t.Dim(safetext.Line(look.Join(", ", string(file.Status), file.Remark())))), p.width+gutter)
	case l.kind == hunk:
		return t.Dim(look.Cut(look.Spaces(gutter-2)+"⋯ "+safetext.Line(l.text), p.width+gutter))
	}
	ink, sign := t.Plain, "  "
	switch l.kind {
	case added:
		ink, sign = t.Added, t.Good("+ ")
	case removed:
		ink, sign = t.Removed, t.Bad("- ")
	}
	margin := look.Spaces(gutter)
	if r.starts && l.number > 0 {
		margin = t.Dim(look.Right(strconv.Itoa(l.number), gutter-3)) + " " + sign
	} else if r.starts {
		margin = look.Spaces(gutter-2) + sign
	}
	const longestColoured = 2000
	if len(l.text) > longestColoured || l.kind == removed {
		return margin + ink(r.text)
	}
	return margin + ansi.Cut(colour(t, ink, file.Path, look.Clean(l.text)), r.offset, r.offset+look.Width(r.text))
}
