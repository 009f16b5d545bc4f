package tui

import (
	"fmt"
	"strings"
	"time"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/tui/look"
)

// The widths from which the timeline has a column beside it, and one on each side.
const twoColumns, threeColumns = 120, 170

// The smallest terminal that has room for the layout.
const leastWidth, leastHeight = 30, 9

// page covers the panes.
type page interface {
	scope() scope
	arrange(m *model, area look.Rect)
	view(m *model, area look.Rect) []string
	mover
}

// mover has a cursor, or scrolls.
type mover interface {
	move(m *model, by int)
	pageSize() int
}

// layout is where the panes are. One that is not shown has no width.
type layout struct{ body, list, timeline, preview look.Rect }

func (m *model) layout() layout {
	body := look.Rect{Y: 1, W: m.width, H: m.height - 2}
	l := layout{body: body}
	if c, open := m.dialog.(*composer); open && body.H-c.height >= leastHeight-2 {
		body.H -= c.height // so that the latest events stay in sight while a steer is written
	}
	column := func(x, width int) look.Rect { return look.Rect{X: x, Y: body.Y, W: width, H: body.H} }
	switch {
	case len(m.pages) > 0 || m.timeline.key.IsZero():
	case m.width >= threeColumns:
		list, preview := look.Clamp(m.width/5, 38, 52), m.width*3/10
		l.list, l.timeline, l.preview = column(0, list), column(list, m.width-list-preview), column(m.width-preview, preview)
	case m.width >= twoColumns:
		side := m.width / 3
		l.list, l.timeline = column(0, side), column(side, m.width-side)
		if !m.list.focused && body.H >= 20 {
			l.list.H = min(body.H/2, 2+2*max(len(m.list.items), 2)) &^ 1
			l.preview = look.Rect{Y: body.Y + l.list.H, W: side, H: body.H - l.list.H}
		}
	case m.list.focused:
		l.list = body
	default:
		l.timeline = body
	}
	return l
}

func (m *model) tooSmall() bool { return m.width < leastWidth || m.height < leastHeight }

// arrange fits what is shown to the screen after each message, so that View only draws.
func (m *model) arrange() {
	if m.tooSmall() {
		return
	}
	if m.dialog != nil {
		m.dialog.arrange(m, m.layout().body)
	}
	if m.layout().list.W > 0 {
		m.list.roots(m)
		m.list.arrange(m, m.layout().list)
	}
	l := m.layout()
	if l.timeline.W > 0 {
		m.timeline.arrange(m, l.timeline)
		m.noteSeen()
	}
	if l.preview.W > 0 {
		m.preview.arrange(m, l.preview)
	}
	if top := m.topPage(); top != nil {
		top.arrange(m, l.body)
	}
}

func (m *model) View() string {
	if m.width <= 0 || m.height <= 0 {
		return ""
	}
	if m.tooSmall() {
		return strings.Join(look.Fill([]string{look.Cut("reins needs a larger window", m.width)}, m.height), "\n")
	}
	l := m.layout()
	lines := append([]string{m.topBar()}, m.body(l)...)
	if m.dialog != nil {
		box, at := m.dialog.view(m, l.body)
		box.Focused = true
		look.Overlay(lines, at, m.theme.Draw(box, at.W, at.H))
	}
	return strings.Join(append(lines, m.footer()), "\n")
}

func (m *model) body(l layout) []string {
	if top := m.topPage(); top != nil {
		return top.view(m, l.body)
	}
	if m.timeline.key.IsZero() {
		return m.theme.Draw(look.Box{Body: m.emptyState()}, l.body.W, l.body.H)
	}
	lines := make([]string, l.body.H)
	add := func(area look.Rect, view func(*model, look.Rect) []string) {
		if area.W > 0 {
			for i, line := range view(m, area) {
				lines[area.Y-l.body.Y+i] += line
			}
		}
	}
	add(l.list, m.list.view)
	if l.preview.X == 0 {
		add(l.preview, m.preview.view)
	}
	add(l.timeline, m.timeline.view)
	if l.preview.X > 0 {
		add(l.preview, m.preview.view)
	}
	return lines
}

func (m *model) topPage() page {
	if len(m.pages) == 0 {
		return nil
	}
	return m.pages[len(m.pages)-1]
}

// hasItems reports whether the page on top lists anything to select.
func (m *model) hasItems() bool {
	switch p := m.topPage().(type) {
	case *memory:
		return len(p.writes) > 0
	case *report:
		return len(p.items) > 0
	case *chart:
		return len(p.Starts) > 0
	case *runPage:
		return len(p.items) > 0
	}
	return false
}

func (m *model) push(p page) { m.pages = append(m.pages, p) }

func (m *model) pop() {
	const manyLines = 10_000
	switch p := m.topPage().(type) {
	case *search:
		p.finding.drop()
	case *chart:
		p.loading.drop()
	case *pager:
		if p.building.drop(); len(p.lines) > manyLines {
			m.shrink()
		}
	}
	m.pages[len(m.pages)-1] = nil // a page may hold megabytes
	m.pages = m.pages[:len(m.pages)-1]
}

func (m *model) topBar() string {
	t := m.theme
	var needy, working, idle int
	for _, s := range m.catalog.active {
		switch {
		case s.needsOperator(m.now):
			needy++
		case s.status.State == event.StateWorking:
			working++
		case s.status.State == event.StateIdle:
			idle++
		}
	}
	counted := func(ink look.Ink, n int, what string) string {
		if n == 0 {
			return ""
		}
		return ink(fmt.Sprintf("%d %s", n, what))
	}
	needs := "needs you"
	if needy > 1 {
		needs = "need you"
	}
	left := " " + t.Title("reins") + "  " + look.Join(t.Dim(" · "), counted(t.Warn, needy, needs), counted(t.Good, working, "working"), counted(t.Dim, idle, "idle"))
	var readOnly, today string
	if m.app.ReadOnly {
		readOnly = t.Badge(" read-only ")
	}
	if m.catalog.today.USD > 0 {
		today = t.Dim("today ") + m.catalog.today.String()
	}
	return look.Spread(left, look.JoinWithin(m.width-10, "  ", m.tailState(), readOnly, today)+" ", m.width)
}

func (m *model) tailState() string {
	switch t, status := m.theme, m.watching; {
	case status.Err != nil:
		return t.Bad(look.Cut("✗ not archiving: "+safetext.Line(status.Err.Error()), m.width*2/3))
	case status.Total > 0:
		share := float64(status.Done) / float64(status.Total)
		return t.Dim("indexing ") + t.Gauge(t.Accent, share, 10) + fmt.Sprintf(" %d%%", int(100*share))
	case len(status.Failures) > 0:
		return t.Warn(human.Plural(len(status.Failures), "log") + " unreadable: reins doctor")
	}
	return ""
}

// emptyState says where reins looked for logs.
func (m *model) emptyState() []string {
	t := m.theme
	if !m.catalog.loaded || !m.watching.CaughtUp {
		return m.notice(m.width, "Looking for your agents' logs…")
	}
	lines := []string{"", t.Bold("No agent has logged anything here yet.")}
	lines = append(lines, look.Wrap("Press "+t.Title("enter")+" for a demo with scripted agents. Or start an agent, and it will appear; "+
		"or name a log or a folder: "+t.Code("reins")+" "+t.Code("PATH"), m.width-6)...)
	lines = append(lines, "", t.Dim("reins looked in:"))
	for _, known := range m.app.Agents {
		var roots []string
		for _, root := range app.Roots(known) {
			roots = append(roots, safetext.Line(human.Path(root, m.app.Env.Home)))
		}
		if len(roots) > 0 {
			lines = append(lines, t.Dim(look.Fit(string(known.Name), 10))+" "+strings.Join(roots, ", "))
		}
	}
	return look.Indent("  ", lines)
}

// notice is what an empty pane of this width says.
func (m *model) notice(width int, text string) []string {
	return append([]string{""}, look.Indent("  ", look.Paint(m.theme.Dim, look.Prose(text, width-6)))...)
}

// toast is a passing message in the footer.
type toast struct {
	text  string
	shown time.Time
}

func (m *model) say(text string) {
	const long = 4 * time.Second
	mine := toast{safetext.Line(text), m.now}
	m.toast = mine
	m.after(long, func() {
		if m.toast == mine {
			m.toast = toast{}
		}
	})
}

// fail shows an error in full, or in the footer if the operator is in the middle of something.
func (m *model) fail(err error) {
	if m.acting.held = nil; m.dialog != nil || m.scope()&typing != 0 {
		m.say("✗ " + err.Error())
		return
	}
	m.dialog = &menu{title: "✗ Not done", text: err.Error()}
}
