package tui

import (
	"fmt"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/human"
	"reins/store"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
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

func (m *model) pageFor(session event.SessionKey, width int) render.Page {
	return render.Page{Theme: m.theme, Width: width, Home: m.app.Env.Home, Cwd: m.catalog.get(session).Cwd}
}

func (t *timeline) lines(m *model, i int) []string {
	row := t.window.Rows[i]
	in := render.Circumstances{Visibility: t.visibility(row), Expanded: t.density == history.Expanded,
		Pending: m.pending(row), Replaced: t.summary.replaced(row), Step: t.summary.stepAt(row)}
	old, known := t.drawn.rows[row.Place]
	unchanged := old.row == row || history.Same(old.row, row) && old.row.Content == row.Content && old.row.Turn == row.Turn
	if !known || !unchanged || old.in != in {
		old = drawnRow{row, in, t.drawn.page.Row(row, in)}
		t.drawn.rows[row.Place] = old
	}
	return old.lines
}

// pending says what became of a call that has no result.
func (m *model) pending(row history.Row) string {
	if !row.Is(event.KindToolCall) || row.Event.Outcome != nil {
		return ""
	}
	switch status := m.catalog.status(row.Session); {
	case !busy(status.State) || row.Seq < m.timeline.summary.lastPrompt(row.Session):
		return "no result"
	case status.State == event.StateBlocked:
		return "▲ waiting"
	}
	return "running " + seconds(m.now.Sub(row.Event.Time))
}

// seconds is a duration for a clock that ticks once a second.
func seconds(d time.Duration) string {
	if d < time.Minute {
		return human.Age(d)
	}
	return human.Duration(d)
}

// dividers returns the lines above a row: the operator's marker, and a new day.
func (t *timeline) dividers(m *model, i int) []string {
	if i == 0 {
		return nil
	}
	var lines []string
	before, row, width := t.window.Rows[i-1], t.window.Rows[i], t.drawn.page.Width
	if at := t.marker.place; t.marker.set && t.window.Compare(before.Place, at) <= 0 && t.window.Compare(row.Place, at) > 0 {
		lines = append(lines, look.Rule(m.theme.Accent, "new since you left", width))
	}
	if row.Event == nil {
		return lines
	}
	for j := i - 1; j >= 0; j-- {
		if earlier := t.window.Rows[j].Event; earlier != nil {
			if day := m.day(row.Time()); day != m.day(earlier.Time) {
				lines = append(lines, look.Rule(m.theme.Dim, day, width))
			}
			break
		}
	}
	return lines
}

func (m *model) day(at time.Time) string {
	if at = at.Local(); at.Year() != m.now.Year() {
		return at.Format("Mon 2 Jan 2006")
	}
	return at.Format("Mon 2 Jan")
}

// distance returns the lines from the start of one row to the start of another, up to a screenful.
func (t *timeline) distance(m *model, from, to int) (lines int) {
	if from > to {
		return -t.distance(m, to, from)
	}
	for i := from; i < to && lines < t.room; i++ {
		lines += len(t.lines(m, i)) + len(t.dividers(m, i+1))
	}
	return lines
}

func (t *timeline) block(m *model, i int) []shownLine {
	var block []shownLine
	for _, line := range t.dividers(m, i) {
		block = append(block, shownLine{line, i, true})
	}
	for _, line := range t.lines(m, i) {
		block = append(block, shownLine{line, i, false})
	}
	return block
}

// arrange works out the lines to show, outward from the cursor.
func (t *timeline) arrange(m *model, area look.Rect) {
	if page := m.pageFor(t.key, area.W-4); page != t.drawn.page || len(t.drawn.rows) > 8*m.reach() {
		t.drawn = drawnRows{page, map[history.Place]drawnRow{}}
	}
	if t.room, t.shown = t.box(m, area).Room(area.H), nil; len(t.window.Rows) == 0 {
		return
	}
	own := t.block(m, t.cursor)
	height := len(t.lines(m, t.cursor))
	above, below := own[:len(own)-height:len(own)-height], own[len(own)-height:]
	margin := min(2, (t.room-height)/2)
	t.line = look.Clamp(t.line, max(margin, 0), t.room-height-margin)
	for i := t.cursor + 1; i < len(t.window.Rows) && len(below) < t.room-t.line; i++ {
		below = append(below, t.block(m, i)...)
	}
	t.line = max(t.line, t.room-len(below))
	for i := t.cursor - 1; i >= 0 && len(above) < t.line; i-- {
		above = slices.Concat(t.block(m, i), above)
	}
	t.line = min(t.line, len(above))
	for i := below[len(below)-1].row + 1; i < len(t.window.Rows) && len(below) < t.room-t.line; i++ {
		below = append(below, t.block(m, i)...)
	}
	t.shown = slices.Concat(above[len(above)-t.line:], below[:min(len(below), t.room-t.line)])
}

func (t *timeline) box(m *model, area look.Rect) look.Box {
	box := m.header(area.W, area.H)
	box.Focused = !m.list.focused && m.layout().list.W > 0
	box.Foot, _ = m.request(area)
	box.Hint, box.Status = t.whereabouts(m), t.mode(m)
	return box
}

func (t *timeline) view(m *model, area look.Rect) []string {
	box := t.box(m, area)
	for _, line := range t.shown {
		selected := line.row == t.cursor && !line.divider && !t.following && !m.list.focused
		box.Body = append(box.Body, m.theme.Row(highlight(m.theme, line.text, t.highlighted()), area.W-2, selected))
	}
	switch {
	case !t.loaded || len(t.window.Rows) > 0:
	case t.filter.Name != "":
		box.Body = m.notice(area.W, "Nothing here passes the filter. Esc shows all.")
	case t.density == history.Turns:
		box.Body = m.notice(area.W, "This session has no prompts to fold by. Press z to unfold.")
	default:
		box.Body = m.notice(area.W, "The agent has logged nothing yet.")
	}
	return m.theme.Draw(box, area.W, area.H)
}

// whereabouts says when the selected row was, and whether the model still sees it.
func (t *timeline) whereabouts(m *model) string {
	row, ok := t.row()
	if !ok {
		return ""
	}
	var day, number, sight string
	if day = m.day(row.Time()); day == m.day(m.now) {
		day = ""
	}
	if !t.following {
		number = fmt.Sprintf("#%d", row.Seq)
		if row.Event != nil && row.Event.Copy {
			number += " · from before the fork"
		}
		sight = sightOf(t.visibility(row))
	}
	return look.Join(" ", m.theme.Dim(look.Join(" · ", day, number)), m.theme.Warn(sight))
}

func sightOf(visibility store.Visibility) string {
	return map[store.Visibility]string{store.Compacted: "┊ out of context", store.Rewound: "↶ rewound"}[visibility]
}

func (t *timeline) mode(m *model) string {
	state := m.theme.Good("following")
	if !t.following {
		state = m.theme.Dim("paused")
		if fresh := m.catalog.get(t.key).LastSeq - t.pausedAt; fresh > 0 {
			state = m.theme.Warn(fmt.Sprintf("paused · %d new", fresh))
		}
	}
	density := map[history.Density]string{history.Turns: "turns", history.Expanded: "expanded"}[t.density]
	return look.Join(m.theme.Dim(" · "), m.theme.Warn(t.filter.Name), m.theme.Accent(density), state)
}
