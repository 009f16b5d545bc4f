package marked

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"reins/actions"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/tui/look"
	"reins/tui/ui"
)

// Actions journals actions, and sees them through.
type Actions interface {
	ui.Planner
	Submit(context.Context, actions.Request) (event.Entry, error)
	Wait(ctx context.Context, id int64, onChange func(event.Entry)) (event.Entry, error)
}

// results is the page that says how an action stands with each session.
type results struct {
	ui.List[event.Entry]
	env *ui.Env
}

func (f feature) handle(message ui.Message) {
	each, ok := message.(ui.SubmitEach)
	if !ok {
		return
	}
	f.unmarkAll()
	page := &results{env: f.env}
	for i, key := range each.Sessions {
		request := each.Request
		request.Session, request.Terminal = key, nil // there is one terminal, and several agents
		page.Items = append(page.Items, event.Entry{Session: key, Verb: request.Verb, Status: event.StatusQueued})
		f.submit(request, &page.Items, i)
	}
	f.env.Show(page)
}

// submit keeps one of the entries up to date until its action ends.
func (f feature) submit(request actions.Request, entries *[]event.Entry, i int) {
	show := func(entry event.Entry, err error) {
		if err != nil {
			entry.Status, entry.Reason = event.StatusFailed, err.Error()
		}
		(*entries)[i].Status, (*entries)[i].Reason = entry.Status, entry.Reason
	}
	ui.Try(f.env, nil, func(ctx context.Context) (event.Entry, error) { return f.actions.Submit(ctx, request) }, func(entry event.Entry, err error) {
		show(entry, err)
		if err != nil {
			return
		}
		f.env.Queue(func() tea.Msg { // not a load, since it may take hours
			ended, err := f.actions.Wait(f.env.Context, entry.ID, func(e event.Entry) { f.env.Post(func() { show(e, nil) }) })
			return ui.Result(func() { show(ended, err) })
		})
	})
}

func (*results) Kind() ui.Kind { return ui.Page }

func (r *results) Open() {
	r.env.Close(r)
	r.env.Send(ui.OpenSession{Session: r.Items[r.Cursor].Session})
	r.env.Send(ui.Focus{})
}

func (r *results) box() look.Box {
	t := r.env.Theme
	return look.Box{Title: t.Bold(string(r.Items[0].Verb)) + t.Dim(" · "+human.Plural(len(r.Items), "session")), Status: t.Dim(r.Position())}
}

func (r *results) Arrange(area look.Rect) { r.Fit(1, r.box().Room(area.H), 2) }

func (r *results) View(area look.Rect) look.Box {
	t, box, width := r.env.Theme, r.box(), area.W-4
	box.Body = r.Rows(t, area.W-2, func(e event.Entry) []string {
		status := t.Bad("✗ " + string(e.Status))
		if e.Status == event.StatusDelivered {
			status = t.Good("✓ delivered")
		} else if e.Status.Open() {
			status = t.Warn(string(e.Status))
		}
		return []string{look.Spread(r.env.Title(e.Session), status, width), t.Dim(look.Cut("  "+safetext.Line(e.Reason), width))}
	})
	return box
}
