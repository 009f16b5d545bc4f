package detail

import (
	"context"

	"reins/internal/event"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
	"reins/tui/ui"
)

// preview is the pane that shows the start of the selected row beside the timeline.
type preview struct {
	viewer
	ui.Scroll
	row     history.Row
	page    render.Page
	loading ui.Slot
}

// NewPreview returns the pane that stands beside the timeline.
func NewPreview(env *ui.Env, timeline Timeline, reader Reader) ui.Screen {
	return &preview{viewer: viewer{env, timeline, reader}}
}

func (*preview) Kind() ui.Kind { return ui.Pane }

func (p *preview) Arrange(area look.Rect) {
	const previewBytes = 12_000
	p.Room = look.Box{Foot: p.checklist(area)}.Room(area.H)
	row, ok := p.timeline.Previewed()
	if !ok {
		p.loading.Cancel()
		p.row, p.Lines = row, nil
		return
	}
	page := p.env.Page(row.Session, area.W-4)
	if page == p.page && (p.row == row || history.Same(p.row, row)) || p.loading.Busy() {
		return
	}
	ui.Try(p.env, &p.loading, func(ctx context.Context) (_ []string, err error) {
		var content history.Content
		if row.Is(event.KindCompaction) {
			content.Text, err = p.reader.Summary(ctx, *row.Event)
		} else {
			content, err = p.reader.Read(ctx, row)
		}
		return page.Content(row, content.Head(previewBytes)), err
	}, func(lines []string, err error) {
		if err != nil {
			lines = look.Prose(err.Error(), page.Width)
		}
		if p.row.Place != row.Place {
			p.Top = 0
		}
		p.row, p.page, p.Lines = row, page, lines
	})
}

func (p *preview) View(area look.Rect) look.Box {
	t := p.env.Theme
	box := look.Box{Body: p.Shown(t, p.timeline.Highlighted()), Foot: p.checklist(area)}
	if !p.row.Session.IsZero() {
		title, _ := p.title(p.row, false)
		box.Title = t.Dim(title)
	}
	if p.End() < len(p.Lines) && rowOf(p.timeline).Place == p.row.Place {
		box.Status = t.Dim(p.env.KeyFor("open") + " shows all")
	}
	return box
}

// checklist is the part of the agent's todo list around its current item. It gives way to a row that the operator selects.
func (p *preview) checklist(area look.Rect) []string {
	session := p.env.Session()
	_, current := render.CurrentTodo(session.Todos)
	if current < 0 || !p.timeline.Following() {
		return nil
	}
	count := min(len(session.Todos), (area.H-2)/2)
	first := look.Clamp(current-count/2, 0, len(session.Todos)-count)
	return look.Indent(" ", p.env.Page(session.Key, area.W-4).Checklist(session.Todos[first:first+count]))
}
