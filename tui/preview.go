package tui

import (
	"context"

	"reins/internal/event"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
)

// preview is the pane that shows the start of the selected row beside the timeline.
type preview struct {
	row       history.Row
	page      render.Page
	lines     []string
	top, room int
	loading   slot
}

func (p *preview) pageSize() int { return p.room }

func (p *preview) move(_ *model, by int) { p.top = look.Clamp(p.top+by, 0, len(p.lines)-p.room) }

// previewed is the row at the cursor or, while following a short call that has no result to show yet, the one before.
func (t *timeline) previewed() (history.Row, bool) {
	row, ok := t.row()
	if t.following && t.cursor > 0 && row.Is(event.KindToolCall) && row.Event.Outcome == nil && row.Event.Class == event.ToolShell &&
		look.Width(row.Event.Summary) < t.drawn.page.Width/2 {
		return t.window.Rows[t.cursor-1], true
	}
	return row, ok
}

func (p *preview) arrange(m *model, area look.Rect) {
	const previewBytes = 12_000
	row, ok := m.timeline.previewed()
	page := m.pageFor(row.Session, area.W-4)
	if p.room = (look.Box{Foot: m.checklist(area)}).Room(area.H); !ok {
		p.loading.drop()
		p.row, p.lines = row, nil
		return
	}
	if page == p.page && (p.row == row || history.Same(p.row, row)) || p.loading.busy() {
		return
	}
	loadInto(m, &p.loading, func(ctx context.Context) ([]string, error) {
		var content history.Content
		var err error
		if row.Is(event.KindCompaction) {
			content.Text, err = history.Summary(ctx, m.app.Store, *row.Event)
		} else {
			content, err = history.Read(ctx, m.app.Store, row)
		}
		if err != nil {
			return look.Prose(err.Error(), page.Width), nil
		}
		return page.Content(row, content.Head(previewBytes)), nil
	}, func(lines []string) {
		if p.row.Place != row.Place {
			p.top = 0
		}
		p.row, p.page, p.lines = row, page, lines
	})
}

func (p *preview) view(m *model, area look.Rect) []string {
	box := look.Box{Foot: m.checklist(area)}
	if !p.row.Session.IsZero() {
		title, _ := m.rowTitle(p.row, false)
		box.Title = m.theme.Dim(title)
	}
	for _, line := range p.lines[min(p.top, len(p.lines)):min(p.top+p.room, len(p.lines))] {
		box.Body = append(box.Body, " "+highlight(m.theme, line, m.timeline.highlighted()))
	}
	if row, _ := m.timeline.row(); p.top+p.room < len(p.lines) && row.Place == p.row.Place {
		box.Status = m.theme.Dim("enter shows all")
	}
	return m.theme.Draw(box, area.W, area.H)
}

// checklist is the part of the agent's todo list around its current item. It gives way to a row that the operator selects.
func (m *model) checklist(area look.Rect) []string {
	todos := m.catalog.get(m.timeline.key).Todos
	_, current := currentTodo(todos)
	if current < 0 || !m.timeline.following {
		return nil
	}
	count := min(len(todos), (area.H-2)/2)
	first := look.Clamp(current-count/2, 0, len(todos)-count)
	return look.Indent(" ", m.pageFor(m.timeline.key, area.W-4).Checklist(todos[first:first+count]))
}
