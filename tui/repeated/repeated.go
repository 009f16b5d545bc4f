// Package repeated is the page that lists what the operator keeps telling agents in a project.
package repeated

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"reins/internal/corrections"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/store"
	"reins/tui/look"
	"reins/tui/ui"
)

// Reader finds the corrections that were repeated among some sessions.
type Reader interface {
	Repeated(context.Context, []event.Session, time.Time) ([]corrections.Correction, error)
}

// Lister reads sessions from the archive, since the catalog may hold only the newest.
type Lister func(context.Context, store.SessionFilter) ([]event.Session, error)

// row is a correction, or one of the times that it was said.
type row struct {
	text, aside string
	said        corrections.Saying
}

type page struct {
	ui.List[row]
	env     *ui.Env
	loading ui.Slot
}

// New returns the page and its key.
func New(env *ui.Env, reader Reader, list Lister) ui.Feature {
	return ui.Feature{Keys: ui.Group(ui.GroupViews, ui.BindIn(ui.Pane, "corrections", "K", "corrections: what you keep saying", func() { open(env, reader, list) }))}
}

func open(env *ui.Env, reader Reader, list Lister) {
	p, here := &page{env: env}, env.Session().RepositoryOrCwd()
	env.Show(p)
	ui.Load(env, &p.loading, func(ctx context.Context) ([]corrections.Correction, error) {
		sessions, err := list(ctx, store.SessionFilter{})
		if err != nil {
			return nil, err
		}
		return reader.Repeated(ctx, sessions, time.Time{})
	}, func(found []corrections.Correction) {
		first := max(slices.IndexFunc(found, func(c corrections.Correction) bool { return c.Project == here }), 0)
		for _, c := range slices.Concat(found[first:], found[:first]) {
			p.add(c)
		}
	})
}

func (p *page) add(c corrections.Correction) {
	t := p.env.Theme
	project := look.Cut(safetext.Line(filepath.Base(c.Project)), 16)
	p.Items = append(p.Items, row{t.Bold(safetext.Line(c.Text)), t.Dim(project + " · " + human.Plural(c.Sessions, "session")), c.Events[0]})
	for _, said := range c.Events {
		p.Items = append(p.Items, row{"  " + safetext.Line(said.Text), t.Dim(p.env.Moment(said.Time)), said})
	}
}

func (*page) Kind() ui.Kind            { return ui.Page }
func (p *page) Closed()                { p.loading.Cancel() }
func (p *page) Arrange(area look.Rect) { p.FitBody(look.Box{}, area) }

func (p *page) Open() {
	if r, ok := p.Selected(); ok {
		p.env.Send(ui.VisitEvent{Session: r.said.Key(), Seq: r.said.Seq})
	}
}

func (p *page) View(area look.Rect) look.Box {
	t := p.env.Theme
	box := look.Box{Title: t.Bold("What you keep saying"), Status: t.Dim(p.Position())}
	box.Body = p.Rows(t, area.W-2, func(r row) []string { return []string{look.Spread(r.text, r.aside, area.W-4)} })
	if p.loading.Busy() {
		box.Body = p.env.Notice(area.W, "Reading your prompts…")
	} else if p.Empty() {
		box.Body = p.env.Notice(area.W, "No correction was given in more than one session of a project.")
	}
	return box
}
