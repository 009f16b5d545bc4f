// Package report is the page that says what happened since the operator left, or in the whole session.
package report

import (
	"context"
	"fmt"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/ui"
)

// Reader gathers what the report on a chain says.
type Reader interface {
	Digest(context.Context, []event.Session, insight.Since) (insight.Digest, error)
}

// Timeline knows where the operator left off.
type Timeline interface {
	Marker() (history.Place, bool)
}

type page struct {
	ui.List[item]
	env      *ui.Env
	reader   Reader
	timeline Timeline

	whole              bool
	headline, markdown string
	sections           []insight.Section
	// unfolded holds the titles of the sections that show all their lines.
	unfolded map[string]bool
	// room is the height that the items were chosen for.
	room    int
	loading ui.Slot
}

// item is a section's heading, with how many of its earlier lines are left out, or one of its lines.
type item struct {
	section *insight.Section
	earlier int
	line    *insight.Line
}

// New returns the page and its keys.
func New(env *ui.Env, reader Reader, timeline Timeline) ui.Feature {
	open := func() {
		if env.RequireLog() {
			p := &page{env: env, reader: reader, timeline: timeline, unfolded: map[string]bool{}}
			p.whole = !p.hasMarker()
			env.Show(p)
			p.load()
		}
	}
	return ui.Feature{Keys: append(ui.Group(ui.GroupViews,
		ui.BindIn(ui.Pane, "report", "w", "the report: what happened since you left", open).Hint(7, "report"),
	), ui.Group(ui.GroupInView,
		ui.Bind("switch", "tab", "report: since you left, or the whole session", (*page).toggleRange).HintWhen((*page).hasMarker, 2, "range"),
		ui.Bind("copy", "y", "report: copy it as Markdown (OSC 52)", func(p *page) { env.Copy(p.markdown) }).Hint(6, "copy"),
	)...)}
}

func (*page) Kind() ui.Kind { return ui.Page | ui.Steerable }
func (p *page) Closed()     { p.loading.Cancel() }

func (p *page) hasMarker() bool {
	_, set := p.timeline.Marker()
	return set
}

func (p *page) toggleRange() {
	if !p.hasMarker() {
		p.env.Say("nothing is new since you left, so this is the whole session")
		return
	}
	p.whole = !p.whole
	p.load()
}

func (p *page) load() {
	var since insight.Since
	chain := p.env.Open.Chain()
	if at, _ := p.timeline.Marker(); !p.whole {
		since = insight.Since{Session: at.Session.ID, Seq: at.Seq + 1}
	}
	p.headline, p.sections, p.List = "", nil, ui.List[item]{}
	ui.Load(p.env, &p.loading, func(ctx context.Context) (insight.Digest, error) { return p.reader.Digest(ctx, chain, since) },
		func(d insight.Digest) {
			p.headline, p.sections, p.markdown = d.Headline(), d.Sections(), d.Markdown(time.Local, 0)
		})
}

// list shows the latest lines of each section, as many as let all sections share the screen.
func (p *page) list() {
	shares := shareOut(p.sections, p.room-len(p.sections))
	p.Items = nil
	for i := range p.sections {
		section, first := &p.sections[i], 0
		if !p.unfolded[section.Title] {
			first = len(section.Lines) - shares[i]
		}
		p.Items = append(p.Items, item{section: section, earlier: first})
		for j := first; j < len(section.Lines); j++ {
			p.Items = append(p.Items, item{section: section, line: &section.Lines[j]})
		}
	}
}

// shareOut deals lines to the sections in turn, and at least one to each. The verdict may take half of them first.
func shareOut(sections []insight.Section, lines int) []int {
	shares := make([]int, len(sections))
	if len(sections) > 0 && sections[0].Title == insight.VerdictTitle {
		shares[0] = max(min(len(sections[0].Lines), lines/2)-1, 0)
		lines -= shares[0]
	}
	for round, dealt := 0, true; dealt; round++ {
		dealt = false
		for i, section := range sections {
			if shares[i] < len(section.Lines) && (lines > 0 || round == 0) {
				shares[i], lines, dealt = shares[i]+1, lines-1, true
			}
		}
	}
	return shares
}

func (p *page) Arrange(area look.Rect) {
	box := p.box(area.W)
	if p.Empty() || box.Room(area.H) != p.room {
		p.room = box.Room(area.H)
		p.list()
	}
	p.FitBody(box, area)
}

// Open goes to a line's event, or folds or unfolds a section.
func (p *page) Open() {
	switch it, ok := p.Selected(); {
	case it.line != nil:
		p.env.VisitRef(it.line.Ref)
	case ok:
		p.unfolded[it.section.Title] = !p.unfolded[it.section.Title]
		p.list()
	}
}

func (p *page) box(width int) look.Box {
	box := look.Box{Title: p.env.Heading("Report"), Corner: p.env.Option("since you left", !p.whole) + p.env.Option("whole session", p.whole)}
	if p.headline != "" {
		box.Head = look.Indent(" ", look.Flow(width-4, " · ", strings.Split(p.headline, " · ")))
	}
	return box
}

func (p *page) View(area look.Rect) look.Box {
	box := p.box(area.W)
	box.Body = p.Rows(p.env.Theme, area.W-2, func(it item) []string { return []string{p.line(it, area.W-4)} })
	if p.loading.Busy() {
		box.Body = p.env.Notice(area.W, "Reading the log…")
	}
	if len(p.Items) > p.PageSize() {
		box.Status = p.env.Theme.Dim(p.Position())
	}
	return box
}

func (p *page) line(it item, width int) string {
	t, line := p.env.Theme, it.line
	if line == nil {
		var earlier string
		if it.earlier > 0 {
			earlier = t.Dim(fmt.Sprintf("%s: %d earlier", p.env.KeyFor("open"), it.earlier))
		}
		return look.Spread(t.Title(it.section.Title)+"  "+t.Dim(it.section.Summary), earlier, width)
	}
	ink := map[insight.Tone]look.Ink{insight.Plain: t.Tool, insight.Good: t.Good, insight.Bad: t.Bad}[line.Tone]
	when := p.env.Moment(line.Time)
	if width >= ui.WideScreen-4 {
		when = fmt.Sprintf("#%d %12s", line.Seq, when)
	}
	// A long command is cut to leave room for its outcome.
	page, room := p.env.Page(p.env.Open.Key(), 0), width-look.Width(when)-4
	text, detail := page.Shorten(look.Join(" ", ink(line.Label), line.Text)), page.Shorten(line.Detail)
	if detail != "" {
		text = look.Cut(text, max(room/2, room-look.Width(detail))) + " " + t.Dim(detail)
	}
	return look.Spread("  "+text, t.Dim(when), width)
}
