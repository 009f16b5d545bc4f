// Package morning is the page of what all sessions did since the operator left. It offers itself when they come back.
package morning

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/insight"
	"reins/internal/safetext"
	"reins/store"
	"reins/tui/look"
	"reins/tui/ui"
)

// Reader sums up the sessions.
type Reader interface {
	Morning(context.Context, time.Time, func(event.Session) observe.Status) (insight.Morning, error)
}

// Looks remembers when the operator was here.
type Looks interface {
	Looks(context.Context) (store.Looks, error)
	MarkLooked(ctx context.Context, now time.Time) error
}

// visit follows the operator's comings and goings.
type visit struct {
	env   *ui.Env
	looks Looks
	// noted is the last look that was recorded, and back the first since the operator was away. Before is what the archive had then.
	noted, back time.Time
	before      store.Looks
	// offered says that they were told of the page in this visit, and opened that they have seen it.
	offered, opened bool
}

type page struct {
	ui.List[row]
	env      *ui.Env
	reader   Reader
	morning  insight.Morning
	lastWeek bool
	loading  ui.Slot
}

// row is a project's heading, or one line of a session: its goal, its facts, or one of its events.
type row struct {
	project *insight.Project
	work    *insight.Work
	facts   bool
	line    *insight.Line
}

// New returns the page and its keys.
func New(env *ui.Env, reader Reader, looks Looks) ui.Feature {
	v := &visit{env: env, looks: looks}
	open := func() {
		p := &page{env: env, reader: reader}
		v.opened = true
		env.Show(p)
		p.load()
	}
	return ui.Feature{Handle: v.handle, Keys: append(ui.Group(ui.GroupViews,
		ui.BindIn(ui.Pane, "morning", "M", "morning view: every session since you left, with its verdict", open).
			HintWhen(func(ui.Screen) bool { return v.offered && !v.opened }, 2, "morning"),
	), ui.Group(ui.GroupInView,
		ui.Bind("switch", "tab", "morning view: since you left, or the last week", (*page).toggleRange).Hint(2, "range"),
	)...)}
}

func (v *visit) handle(message ui.Message) {
	switch message.(type) {
	case ui.Started, ui.Looked:
		v.note()
	case ui.SessionsChanged:
		v.offer()
	}
}

// note records a look, at most once a minute.
func (v *visit) note() {
	now := v.env.Now.Round(0) // the wall clock, which goes on while a laptop sleeps
	if now.Sub(v.noted) < time.Minute {
		return
	}
	v.noted = now
	ui.Try(v.env, nil, func(ctx context.Context) (store.Looks, error) {
		before, err := v.looks.Looks(ctx)
		return before, cmp.Or(err, v.looks.MarkLooked(ctx, now))
	}, func(before store.Looks, err error) {
		if err != nil {
			slog.Debug("the look was not recorded", "error", err)
		}
		if before.Away(now) || v.back.IsZero() {
			v.back, v.before, v.offered, v.opened = now, before, false, false
			v.offer()
		}
	})
}

// offer waits a little for sessions to report, since the night's logs may not have been read yet.
func (v *visit) offer() {
	left := v.before.Left(v.back)
	if v.offered || v.opened || left.IsZero() || !v.env.Catalog.Loaded || v.env.Now.Sub(v.back) > time.Minute {
		return
	}
	for _, s := range v.env.Catalog.All {
		v.offered = v.offered || s.UpdatedAt.After(left)
	}
	if v.offered && v.before.Away(v.back) {
		v.env.Say(fmt.Sprintf("you left %s ago: %s shows what the agents have done since", human.Age(v.back.Sub(left)), v.env.KeyFor("morning")))
	}
}

func (*page) Kind() ui.Kind { return ui.Page }
func (p *page) Closed()     { p.loading.Cancel() }

func (p *page) toggleRange() {
	p.lastWeek = !p.lastWeek
	p.load()
}

func (p *page) load() {
	var since time.Time
	if p.lastWeek {
		since = p.env.Now.Add(-7 * 24 * time.Hour)
	}
	statusOf := func(event.Session) observe.Status { return observe.Status{State: event.StateUnknown} }
	if snapshot := p.env.Catalog.Snapshot; snapshot != nil {
		statusOf = snapshot.Status
	}
	p.morning, p.List = insight.Morning{}, ui.List[row]{}
	ui.Load(p.env, &p.loading, func(ctx context.Context) (insight.Morning, error) { return p.reader.Morning(ctx, since, statusOf) }, p.show)
}

func (p *page) show(morning insight.Morning) {
	p.morning = morning
	for _, project := range morning.Projects {
		p.Items = append(p.Items, row{project: &project})
		for _, work := range project.Work {
			p.Items = append(p.Items, row{work: &work}, row{work: &work, facts: true})
			for _, line := range work.Lines() {
				p.Items = append(p.Items, row{work: &work, line: &line})
			}
		}
	}
	p.List.Move(1)
}

// Move passes over the rows that lead nowhere new.
func (p *page) Move(by int) {
	p.List.Move(by)
	for r, ok := p.Selected(); ok && (r.work == nil || r.facts); r, ok = p.Selected() {
		switch {
		case p.Cursor == 0:
			p.Cursor, p.Top = 1, 0
		case by < 0 || p.Cursor == len(p.Items)-1:
			p.Cursor, by = p.Cursor-1, -1
		default:
			p.Cursor++
		}
	}
}

// Open goes to a line's event, or to the end of its session.
func (p *page) Open() {
	r, ok := p.Selected()
	if !ok || r.work == nil {
		return
	}
	to := insight.Ref{Session: r.work.Session, Seq: p.env.Catalog.Get(event.SessionKey{Agent: r.work.Agent, ID: r.work.Session}).LastSeq}
	if r.line != nil {
		to = r.line.Ref
	}
	p.env.Send(ui.VisitEvent{Session: event.SessionKey{Agent: r.work.Agent, ID: to.Session}, Seq: to.Seq})
}

func (p *page) box() look.Box {
	box := look.Box{Title: p.env.Theme.Bold("Morning view"), Corner: p.env.Option("since you left", !p.lastWeek) + p.env.Option("last week", p.lastWeek)}
	if !p.morning.Since.IsZero() {
		box.Head = []string{" since " + p.env.Moment(p.morning.Since) + ": " + p.morning.Headline()}
	}
	return box
}

func (p *page) Arrange(area look.Rect) { p.FitBody(p.box(), area) }

func (p *page) View(area look.Rect) look.Box {
	box := p.box()
	box.Body = p.Rows(p.env.Theme, area.W-2, func(r row) []string { return []string{p.draw(r, area.W-4)} })
	if p.loading.Busy() {
		box.Body = p.env.Notice(area.W, "Reading the logs…")
	} else if p.Empty() {
		box.Body = p.env.Notice(area.W, "Nothing is new.")
	}
	if len(p.Items) > p.PageSize() {
		box.Status = p.env.Theme.Dim(p.Position())
	}
	return box
}

func (p *page) draw(r row, width int) string {
	t := p.env.Theme
	inks := map[insight.Tone]look.Ink{insight.Plain: t.Dim, insight.Good: t.Good, insight.Bad: t.Bad}
	switch {
	case r.project != nil:
		return look.Spread(t.Title(cmp.Or(p.env.Path(r.project.Repository), "no folder")), t.Dim(r.project.Summary()), width)
	case r.line != nil:
		return look.Cut("    "+inks[r.line.Tone](r.line.Label)+" "+r.line.Text, width)
	case r.facts:
		return look.Cut("    "+t.Dim(r.work.Facts()), width)
	}
	outcome, tone := r.work.Outcome()
	return look.Spread("  "+t.Bold(cmp.Or(safetext.Line(r.work.Goal), "untitled")), inks[tone](outcome), width)
}
