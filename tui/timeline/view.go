package timeline

import (
	"fmt"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/human"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
	"reins/tui/ui"
)

// shownLine is a line on the screen and the index of its row. A divider stands above its row.
type shownLine struct {
	text    string
	row     int
	divider bool
}

// drawnRows keeps rendered rows for as long as nothing that they depend on changes.
type drawnRows struct {
	page render.Page
	rows map[history.Place]drawnRow
}

type drawnRow struct {
	row   history.Row
	in    render.Circumstances
	lines []string
}

func (p *Pane) lines(i int) []string {
	row := p.window.Rows[i]
	in := render.Circumstances{Visibility: p.Visibility(row), Expanded: p.density == history.Expanded,
		Pending: p.Pending(row), Replaced: p.summary.Replaced(row), Step: p.summary.stepAt(row)}
	old, known := p.drawn.rows[row.Place]
	unchanged := old.row == row || history.Same(old.row, row) && old.row.Content == row.Content && old.row.Turn == row.Turn
	if !known || !unchanged || old.in != in {
		old = drawnRow{row, in, p.drawn.page.Row(row, in)}
		p.drawn.rows[row.Place] = old
	}
	return old.lines
}

// Pending says what became of a call that has no result.
func (p *Pane) Pending(row history.Row) string {
	if !row.Is(event.KindToolCall) || row.Event.Outcome != nil {
		return ""
	}
	switch session := p.env.Catalog.Get(row.Session); {
	case !session.Busy() || row.Seq < p.summary.LastPrompt(row.Session):
		return "no result"
	case session.Status.State == event.StateBlocked:
		return "▲ waiting"
	}
	return "running " + seconds(p.env.Now.Sub(row.Event.Time))
}

// seconds is a duration for a clock that ticks once a second.
func seconds(d time.Duration) string {
	if d < time.Minute {
		return human.Age(d)
	}
	return human.Duration(d)
}

// dividers returns the lines above a row: the operator's marker, and a new day.
func (p *Pane) dividers(i int) []string {
	if i == 0 {
		return nil
	}
	var lines []string
	before, row, width := p.window.Rows[i-1], p.window.Rows[i], p.drawn.page.Width
	if at := p.marker.place; p.marker.set && p.window.Compare(before.Place, at) <= 0 && p.window.Compare(row.Place, at) > 0 {
		lines = append(lines, look.Rule(p.env.Theme.Accent, "new since you left", width))
	}
	if row.Event == nil {
		return lines
	}
	for j := i - 1; j >= 0; j-- {
		if earlier := p.window.Rows[j].Event; earlier != nil {
			if day := p.env.Day(row.Time()); day != p.env.Day(earlier.Time) {
				lines = append(lines, look.Rule(p.env.Theme.Dim, day, width))
			}
			break
		}
	}
	return lines
}

// distance returns the lines from the start of one row to the start of another, up to a screenful.
func (p *Pane) distance(from, to int) (lines int) {
	if from > to {
		return -p.distance(to, from)
	}
	for i := from; i < to && lines < p.room; i++ {
		lines += len(p.lines(i)) + len(p.dividers(i+1))
	}
	return lines
}

func (p *Pane) block(i int) []shownLine {
	var block []shownLine
	for _, line := range p.dividers(i) {
		block = append(block, shownLine{line, i, true})
	}
	for _, line := range p.lines(i) {
		block = append(block, shownLine{line, i, false})
	}
	return block
}

// Arrange works out the lines to show, outward from the cursor.
func (p *Pane) Arrange(area look.Rect) {
	if page := p.env.Page(p.key, area.W-4); page != p.drawn.page || len(p.drawn.rows) > 8*p.reach() {
		p.drawn = drawnRows{page, map[history.Place]drawnRow{}}
	}
	p.room, p.shown = p.box(area).Room(area.H), nil
	if len(p.window.Rows) == 0 {
		return
	}
	own := p.block(p.cursor)
	height := len(p.lines(p.cursor))
	above, below := own[:len(own)-height:len(own)-height], own[len(own)-height:]
	margin := min(2, (p.room-height)/2)
	p.line = look.Clamp(p.line, max(margin, 0), p.room-height-margin)
	for i := p.cursor + 1; i < len(p.window.Rows) && len(below) < p.room-p.line; i++ {
		below = append(below, p.block(i)...)
	}
	p.line = max(p.line, p.room-len(below))
	for i := p.cursor - 1; i >= 0 && len(above) < p.line; i-- {
		above = slices.Concat(p.block(i), above)
	}
	p.line = min(p.line, len(above))
	for i := below[len(below)-1].row + 1; i < len(p.window.Rows) && len(below) < p.room-p.line; i++ {
		below = append(below, p.block(i)...)
	}
	p.shown = slices.Concat(above[len(above)-p.line:], below[:min(len(below), p.room-p.line)])
	p.noteSeen()
}

func (p *Pane) box(area look.Rect) look.Box {
	box := p.header(area.W, area.H)
	box.Foot, _ = p.request(area)
	box.Hint, box.Status = p.cursorHint(), p.mode()
	return box
}

func (p *Pane) View(area look.Rect) look.Box {
	box := p.box(area)
	for _, line := range p.shown {
		selected := p.selected(line.row) && !line.divider
		box.Body = append(box.Body, p.env.Theme.Row(ui.Highlight(p.env.Theme, line.text, p.Highlighted()), area.W-2, selected))
	}
	switch {
	case !p.loaded || len(p.window.Rows) > 0:
	case p.filter.Name != "":
		box.Body = p.env.Notice(area.W, "Nothing here passes the filter. Press "+p.env.KeyFor("back")+" to see all.")
	case p.density == history.Turns:
		box.Body = p.env.Notice(area.W, "This session has no prompts to fold by. Press "+p.env.KeyFor("fold")+" to unfold.")
	default:
		box.Body = p.env.Notice(area.W, "The agent has logged nothing yet.")
	}
	return box
}

// cursorHint says when the selected row was, and whether the model still sees it.
func (p *Pane) cursorHint() string {
	row, ok := p.Row()
	if !ok {
		return ""
	}
	var number, sight string
	day := p.env.Day(row.Time())
	if day == p.env.Day(p.env.Now) {
		day = ""
	}
	if !p.following {
		number = fmt.Sprintf("#%d", row.Seq)
		if row.Event != nil && row.Event.Copy {
			number += " · from before the fork"
		}
		sight = render.Visibility(p.env.Theme, p.Visibility(row))
	}
	return look.Join(" ", p.env.Theme.Dim(look.Join(" · ", day, number)), sight)
}

func (p *Pane) mode() string {
	state := p.env.Theme.Good("following")
	if !p.following {
		state = p.env.Theme.Dim("paused")
		if fresh := p.env.Session().LastSeq - p.pausedAt; fresh > 0 {
			state = p.env.Theme.Warn(fmt.Sprintf("paused · %d new", fresh))
		}
	}
	density := map[history.Density]string{history.Turns: "turns", history.Expanded: "expanded"}[p.density]
	return look.Join(p.env.Theme.Dim(" · "), p.env.Theme.Warn(p.filter.Name), p.env.Theme.Accent(density), state)
}

// Previewed returns the row to show beside the timeline. That is the one at the cursor, but while
// following a short command that has no result to show yet, it is the one before.
func (p *Pane) Previewed() (history.Row, bool) {
	row, ok := p.Row()
	if p.following && p.cursor > 0 && row.Is(event.KindToolCall) && row.Event.Outcome == nil && row.Event.Class == event.ToolShell &&
		look.Width(row.Event.Summary) < p.drawn.page.Width/2 {
		return p.window.Rows[p.cursor-1], true
	}
	return row, ok
}
