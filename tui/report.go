package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/tui/history"
	"reins/tui/look"
)

// report is the page with the digest of what happened since the operator left, or of the whole run.
type report struct {
	whole    bool
	digest   *insight.Digest
	sections []insight.Section
	markdown string
	// unfolded holds the titles of the sections that show all their lines.
	unfolded map[string]bool
	items    []reportItem
	scroll   scroller
	loading  slot
}

// reportItem is a section's heading, one of its lines, or the offer of its earlier lines.
type reportItem struct {
	section *insight.Section
	line    *insight.Line
	earlier int
}

func (m *model) insight() *insight.Reader { return m.app.Insights }

// logged returns the open chain, or says that there is nothing to read in it.
func (m *model) logged() ([]event.Session, bool) {
	chain := m.timeline.window.Chain
	ok := slices.ContainsFunc(chain, func(s event.Session) bool { return s.LastSeq > 0 })
	if !ok {
		m.say("this session has logged nothing yet")
	}
	return chain, ok
}

// visitRef goes to an event of the open chain or of one of its subagents.
func (m *model) visitRef(ref insight.Ref) {
	key := event.SessionKey{Agent: m.timeline.key.Agent, ID: ref.Session}
	load(m, func(ctx context.Context) (history.Place, error) {
		return history.Locate(ctx, m.app.Store, key, ref.Seq)
	},
		func(place history.Place) { m.visit(place, false) })
}

func (m *model) openReport() {
	if _, ok := m.logged(); ok {
		r := &report{whole: !m.timeline.marker.set, unfolded: map[string]bool{}}
		m.push(r)
		r.load(m)
	}
}

func (r *report) toggleRange(m *model) {
	if !m.timeline.marker.set {
		m.say("nothing is new since you left, so this is the whole run")
		return
	}
	r.whole = !r.whole
	r.load(m)
}

func (r *report) load(m *model) {
	var since insight.Since
	chain := m.timeline.window.Chain
	if at := m.timeline.marker.place; !r.whole {
		since = insight.Since{Session: at.Session.ID, Seq: at.Seq + 1}
	}
	r.digest, r.sections, r.items, r.scroll = nil, nil, nil, scroller{}
	loadInto(m, &r.loading, func(ctx context.Context) (insight.Digest, error) { return m.insight().Digest(ctx, chain, since) },
		func(d insight.Digest) { r.digest, r.sections, r.markdown = &d, d.Sections(), d.Markdown(time.Local, 0) })
}

// list shows the latest lines of each section, as many as let all sections share the screen.
func (r *report) list() {
	shares := shareOut(r.sections, r.scroll.room-len(r.sections))
	r.items = nil
	for i := range r.sections {
		section, first := &r.sections[i], 0
		if !r.unfolded[section.Title] {
			first = len(section.Lines) - shares[i]
		}
		r.items = append(r.items, reportItem{section: section, earlier: first})
		for j := first; j < len(section.Lines); j++ {
			r.items = append(r.items, reportItem{section: section, line: &section.Lines[j]})
		}
	}
}

// shareOut deals lines to the sections in turn, and at least one to each.
func shareOut(sections []insight.Section, lines int) []int {
	shares := make([]int, len(sections))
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

func (*report) scope() scope            { return inReport }
func (r *report) pageSize() int         { return r.scroll.room }
func (r *report) move(_ *model, by int) { r.scroll.move(by, len(r.items)) }
func (r *report) click(m *model, _, y int) {
	clickItem(m, r, &r.scroll, y-r.box(m, m.width).BodyTop(), len(r.items))
}

func (r *report) arrange(m *model, area look.Rect) {
	room := r.box(m, area.W).Room(area.H)
	if r.items == nil || room != r.scroll.room {
		r.scroll.room = room
		r.list()
	}
	r.scroll.fit(len(r.items), room)
}

// open goes to a line's event, or folds or unfolds a section.
func (r *report) open(m *model) {
	if len(r.items) == 0 {
		return
	}
	if item := r.items[r.scroll.cursor]; item.line != nil {
		m.visitRef(item.line.Ref)
	} else {
		r.unfolded[item.section.Title] = !r.unfolded[item.section.Title]
		r.list()
	}
}

func (r *report) box(m *model, width int) look.Box {
	box := look.Box{Title: m.theme.Bold("Digest") + m.theme.Dim(" · "+m.openTitle()),
		Corner: m.option("since you left", !r.whole) + m.option("whole run", r.whole)}
	if r.digest != nil {
		box.Head = look.Indent(" ", look.Flow(width-4, " · ", strings.Split(r.digest.Headline(), " · ")))
	}
	return box
}

func (r *report) view(m *model, area look.Rect) []string {
	box := r.box(m, area.W)
	for i := r.scroll.top; i < r.scroll.end(len(r.items)); i++ {
		box.Body = append(box.Body, m.theme.Row(r.items[i].text(m, area.W-4), area.W-2, i == r.scroll.cursor))
	}
	if r.loading.busy() {
		box.Body = m.notice(area.W, "Reading the log…")
	}
	if len(r.items) > r.scroll.room {
		box.Status = m.theme.Dim(fmt.Sprintf("%d of %d", r.scroll.cursor+1, len(r.items)))
	}
	return m.theme.Draw(box, area.W, area.H)
}

func (item reportItem) text(m *model, width int) string {
	t := m.theme
	if item.line == nil {
		var earlier string
		if item.earlier > 0 {
			earlier = t.Dim(fmt.Sprintf("enter: %d earlier", item.earlier))
		}
		return look.Spread(t.Title(item.section.Title)+"  "+t.Dim(item.section.Summary), earlier, width)
	}
	line := item.line
	ink := map[insight.Tone]look.Ink{insight.Plain: t.Tool, insight.Good: t.Good, insight.Bad: t.Bad}[line.Tone]
	when := m.moment(line.Time)
	if width >= twoColumns-4 {
		when = fmt.Sprintf("#%d %12s", line.Seq, when)
	}
	// A long command gives way to what came of it.
	page, room := m.pageFor(m.timeline.key, 0), width-look.Width(when)-4
	text, detail := page.Shorten(look.Join(" ", ink(line.Label), line.Text)), page.Shorten(line.Detail)
	if detail != "" {
		text = look.Cut(text, max(room/2, room-look.Width(detail))) + " " + t.Dim(detail)
	}
	return look.Spread("  "+text, t.Dim(when), width)
}

// moment gives a time of today by the clock, and an earlier one with its date.
func (m *model) moment(at time.Time) string {
	if m.day(at) == m.day(m.now) {
		return at.Local().Format("15:04")
	}
	return at.Local().Format("2 Jan 15:04")
}
