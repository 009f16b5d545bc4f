// Package memory is the page that lists what the agent wrote for its later selves, newest first.
package memory

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/internal/linediff"
	"reins/internal/safetext"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
	"reins/tui/ui"
)

// Reader finds the memory writes of a chain, oldest first.
type Reader interface {
	Memories(context.Context, []event.Session) ([]insight.MemoryWrite, error)
}

type page struct {
	ui.List[insight.MemoryWrite]
	env     *ui.Env
	loading ui.Slot

	// diffs are the start of the selected write, in ownLines lines, and then of earlier ones while there is room.
	diffs    []string
	ownLines int
	drawnFor drawing
}

// drawing is all that the diffs depend on.
type drawing struct {
	page           render.Page
	cursor, height int
}

// New returns the page and its keys.
func New(env *ui.Env, reader Reader) ui.Feature {
	hasWrites := func(p *page) bool { return !p.Empty() }
	return ui.Feature{Keys: append(ui.Group(ui.GroupViews,
		ui.BindIn(ui.Pane, "memory", "m", "what it chose to remember", func() { open(env, reader) }).Hint(8, "memory"),
	), ui.Group(ui.GroupInView,
		ui.Bind("steer", "s", "memory: steer a correction of this write", (*page).correct).When(hasWrites).Hint(2, "correct").Acting(),
		ui.Bind("read_memory", "space", "memory: read the whole diff", (*page).read).When(hasWrites).Hint(3, "read"),
	)...)}
}

func open(env *ui.Env, reader Reader) {
	if !env.RequireLog() {
		return
	}
	p, chain := &page{env: env}, env.Open.Chain()
	env.Show(p)
	ui.Load(env, &p.loading, func(ctx context.Context) ([]insight.MemoryWrite, error) { return reader.Memories(ctx, chain) },
		func(writes []insight.MemoryWrite) {
			slices.Reverse(writes)
			p.Items = writes
		})
}

func (*page) Kind() ui.Kind { return ui.Page }
func (p *page) Closed()     { p.loading.Cancel() }

func (p *page) Open() {
	if write, ok := p.Selected(); ok {
		p.env.VisitRef(write.Ref)
	}
}

func (p *page) read() {
	write, _ := p.Selected()
	p.env.Show(&ui.Pager{Env: p.env, Title: safetext.Line(write.Path), Build: func(_ context.Context, page render.Page) ([]string, error) {
		return diff(page, write.Command, write.Edits), nil
	}})
}

// correct opens the composer with the lines that the write added.
func (p *page) correct() {
	const mostQuoted = 6
	write, _ := p.Selected()
	var quote []string
	for _, edit := range write.Edits {
		for line := range strings.Lines(linediff.Of(edit)) {
			if added, ok := strings.CutPrefix(line, "+"); ok && strings.TrimSpace(added) != "" && len(quote) < mostQuoted {
				quote = append(quote, "> "+safetext.Line(added)+"\n")
			}
		}
	}
	text := "About what you wrote to " + safetext.Line(write.Path) + ":\n" + strings.Join(quote, "") + "Correct that file: "
	p.env.Send(ui.Steer{Session: p.env.Open.Key(), Text: text})
}

func diff(page render.Page, command string, edits []event.Edit) []string {
	if len(edits) == 0 {
		return look.Hang(page.Dim("$ "), "  ", look.Verbatim(command, page.Width-2))
	}
	page.Inline = true
	return page.Edits(edits)
}

// startOf renders the start of one write.
func startOf(page render.Page, write insight.MemoryWrite) []string {
	const previewBytes = 12_000
	head := history.Content{Body: event.Body{Text: write.Command, Edits: write.Edits}}.Head(previewBytes)
	return look.Indent(" ", diff(page, head.Text, head.Edits))
}

func (p *page) Arrange(area look.Rect) {
	p.Fit(1, min(len(p.Items), area.H/4), 1)
	page := p.env.Page(p.env.Open.Key(), area.W-4)
	wanted := drawing{page, p.Cursor, area.H}
	if p.Empty() || wanted == p.drawnFor {
		return
	}
	p.drawnFor, p.diffs = wanted, startOf(page, p.Items[p.Cursor])
	p.ownLines = len(p.diffs)
	for i := p.Cursor + 1; i < len(p.Items) && len(p.diffs) < area.H; i++ {
		write := p.Items[i]
		label := look.CutLeft(p.env.Path(write.Path), page.Width-24) + " · " + p.env.Moment(write.Time)
		p.diffs = slices.Concat(p.diffs, []string{"", " " + look.Rule(page.Dim, label, page.Width)}, startOf(page, write))
	}
}

func (p *page) View(area look.Rect) look.Box {
	t := p.env.Theme
	box := look.Box{Title: p.env.Heading("Memory"), Corner: t.Dim(p.Position()), Body: p.diffs}
	var addedWidth, removedWidth int
	for _, write := range p.Items {
		addedWidth, removedWidth = max(addedWidth, 1+len(strconv.Itoa(write.Added))), max(removedWidth, 1+len(strconv.Itoa(write.Removed)))
	}
	box.Head = p.Rows(t, area.W-2, func(write insight.MemoryWrite) []string {
		added, removed, _ := strings.Cut(p.drawnFor.page.LineCounts(write.Added, write.Removed), " ")
		facts := look.Fit(added, addedWidth) + " " + look.Fit(removed, removedWidth) + t.Dim(look.Right(p.env.Moment(write.Time), 14))
		path := look.CutLeft(p.env.Path(write.Path), area.W-look.Width(facts)-19)
		return []string{look.Spread(t.Agent(look.Fit(string(write.Kind), 13))+path, facts, area.W-4)}
	})
	switch {
	case p.loading.Busy():
		box.Body = p.env.Notice(area.W, "Reading the log…")
	case p.Empty():
		box.Body = p.env.Notice(area.W, "This agent has written to no memory, instruction or handoff file, such as MEMORY.md, CLAUDE.md or AGENTS.md.")
	case p.ownLines > box.Room(area.H):
		box.Status = t.Dim(p.env.KeyFor("read_memory") + " shows all")
	}
	return box
}
