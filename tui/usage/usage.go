// Package usage is the page that says where the money went, over all sessions.
package usage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"reins/internal/calendar"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/price"
	"reins/internal/safetext"
	"reins/internal/spending"
	"reins/store"
	"reins/tui/look"
	"reins/tui/ui"
)

// Reader reads what was spent and wasted.
type Reader interface {
	Waste(context.Context, store.UsageFilter, func(event.SessionKey) bool) (spending.Waste, error)
}

// view is the sessions that wasted most or, with keys, the sums by them.
type view struct {
	name string
	by   []spending.Key
}

func (p *page) views() []view {
	views := []view{{"waste", nil}, {"day", []spending.Key{spending.Day}}, {"model", []spending.Key{spending.Model}},
		{"day, model", []spending.Key{spending.Day, spending.Model}}, {"repo", []spending.Key{spending.Repo}}}
	if len(p.env.Fleet.Hosts) > 0 {
		views = append(views, view{"host", []spending.Key{spending.Host}})
	}
	return views
}

type row struct {
	text, figures string
	// place is where enter leads, if anywhere.
	place ui.VisitEvent
}

type page struct {
	ui.List[row]
	env     *ui.Env
	reader  Reader
	loading ui.Slot
	// days is zero for all history.
	view, days int
	waste      spending.Waste
	total      spending.Group
}

// New returns the page and its keys.
func New(env *ui.Env, reader Reader) ui.Feature {
	open := func() {
		p := &page{env: env, reader: reader, days: 7}
		env.Show(p)
		p.load()
	}
	return ui.Feature{Keys: append(ui.Group(ui.GroupViews,
		ui.BindIn(ui.Pane, "usage", "%", "usage: where the money went, and what was wasted", open),
	), ui.Group(ui.GroupInView,
		ui.Bind("switch", "tab", "usage: waste, or the cost by day, model or repository", func(p *page) { p.show((p.view + 1) % len(p.views())) }).Hint(2, "view"),
		ui.Bind("usage_period", "p", "usage: the last 7 days, 30 days, or all history", func(p *page) { p.days = ui.Next([]int{7, 30, 0}, p.days); p.load() }).Hint(3, "period"),
	)...)}
}

func (*page) Kind() ui.Kind { return ui.Page }
func (p *page) Closed()     { p.loading.Cancel() }

func (p *page) load() {
	var filter store.UsageFilter
	if p.days > 0 {
		filter.Since = calendar.In(time.Local, calendar.Date(p.env.Now.Local()).AddDate(0, 0, 1-p.days))
	}
	ui.Load(p.env, &p.loading, func(ctx context.Context) (spending.Waste, error) { return p.reader.Waste(ctx, filter, nil) },
		func(waste spending.Waste) {
			p.waste = waste
			p.show(p.view)
		})
}

func dollars(usd float64) string { return price.Cost{USD: usd}.String() }

func (p *page) show(view int) {
	const mostFindings = 3
	t, by := p.env.Theme, p.views()[view].by
	groups, total := p.waste.Sum(by...)
	p.view, p.total, p.Items, p.Cursor = view, total, nil, 0
	if by == nil {
		for _, s := range p.waste.Sessions {
			title := t.Bold(safetext.Line(cmp.Or(s.Title, s.ID)))
			p.Items = append(p.Items, row{title, t.Bold(dollars(s.USD)), ui.VisitEvent{Session: s.Key(), Seq: s.Findings[0].Seq}})
			for _, f := range s.Findings[:min(len(s.Findings), mostFindings)] {
				p.Items = append(p.Items, row{"  " + safetext.Line(f.Text), dollars(f.USD), ui.VisitEvent{Session: s.Key(), Seq: f.Seq}})
			}
		}
		return
	}
	if by[0] == spending.Day {
		slices.Reverse(groups)
	} else {
		slices.SortStableFunc(groups, func(a, b spending.Group) int {
			return cmp.Compare(p.env.Prices.Cost(b.Usage).USD, p.env.Prices.Cost(a.Usage).USD)
		})
	}
	for _, g := range groups {
		var name string
		for _, value := range g.Values {
			name = look.Join("  ", name, cmp.Or(p.env.Path(value), "(none)"))
		}
		figures := t.Dim(human.Plural(g.Usage.Total().Calls, "call")+look.Right(dollars(g.Wasted.USD)+" wasted", 17)) + look.Right(p.env.Prices.Cost(g.Usage).String(), 11)
		p.Items = append(p.Items, row{text: name, figures: figures})
	}
}

func (p *page) Open() {
	if r, ok := p.Selected(); ok && r.place.Seq > 0 {
		p.env.Send(r.place)
	}
}

func (p *page) box(width int) look.Box {
	t, period := p.env.Theme, "all history"
	if p.days > 0 {
		period = fmt.Sprintf("the last %d days", p.days)
	}
	var tabs string
	for i, v := range p.views() {
		tabs += p.env.Option(v.name, i == p.view)
	}
	box := look.Box{Title: t.Bold("Usage") + t.Dim(" · "+period), Status: t.Dim(p.Position()),
		Head: []string{look.Spread(" "+tabs, p.env.Prices.Cost(p.total.Usage).String()+" spent ", width-2)}}
	if p.view == 0 {
		for _, part := range p.total.Wasted.Parts() {
			box.Head = append(box.Head, look.Spread("  "+part.Name, dollars(part.USD)+" ", min(width-2, 40)))
		}
	}
	return box
}

func (p *page) Arrange(area look.Rect) { p.FitBody(p.box(area.W), area) }

func (p *page) View(area look.Rect) look.Box {
	box := p.box(area.W)
	box.Body = p.Rows(p.env.Theme, area.W-2, func(r row) []string { return []string{look.Spread(r.text, r.figures, area.W-4)} })
	if p.loading.Busy() {
		box.Head, box.Body = nil, p.env.Notice(area.W, "Reading the calls…")
	} else if p.Empty() {
		box.Body = p.env.Notice(area.W, "There is nothing in this period. Press "+p.env.KeyFor("usage_period")+" for a longer one.")
	}
	return box
}
