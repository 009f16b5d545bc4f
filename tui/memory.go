package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/insight"
	"reins/internal/safetext"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
)

// memory is the page that lists what the agent wrote for its later selves, newest first.
type memory struct {
	writes  []insight.MemoryWrite
	scroll  scroller
	loading slot

	// diff is the start of the write at index drawn, for page.
	diff  []string
	drawn int
	page  render.Page
}

func (m *model) openMemory() {
	chain, ok := m.logged()
	if !ok {
		return
	}
	p := &memory{drawn: -1}
	m.push(p)
	loadInto(m, &p.loading, func(ctx context.Context) ([]insight.MemoryWrite, error) { return m.insight().Memories(ctx, chain) },
		func(writes []insight.MemoryWrite) {
			slices.Reverse(writes)
			p.writes = writes
		})
}

func (*memory) scope() scope               { return inMemory }
func (p *memory) pageSize() int            { return p.scroll.room }
func (p *memory) move(_ *model, by int)    { p.scroll.move(by, len(p.writes)) }
func (p *memory) click(m *model, _, y int) { clickItem(m, p, &p.scroll, y-1, len(p.writes)) }

func (p *memory) open(m *model) {
	if len(p.writes) > 0 {
		m.visitRef(p.writes[p.scroll.cursor].Ref)
	}
}

func (p *memory) read(m *model) {
	if len(p.writes) > 0 {
		write := p.writes[p.scroll.cursor]
		m.push(&pager{in: inText, title: safetext.Line(write.Path), build: func(_ context.Context, page render.Page) (document, error) {
			return document{lines: memoryDiff(page, write.Command, write.Edits)}, nil
		}})
	}
}

// correct opens the composer with the lines that the write added.
func (p *memory) correct(m *model) {
	const mostQuoted = 6
	if len(p.writes) == 0 {
		return
	}
	write := p.writes[p.scroll.cursor]
	var quote []string
	for _, edit := range write.Edits {
		for line := range strings.Lines(render.PatchOf(edit)) {
			if added, ok := strings.CutPrefix(line, "+"); ok && strings.TrimSpace(added) != "" && len(quote) < mostQuoted {
				quote = append(quote, "> "+safetext.Line(added)+"\n")
			}
		}
	}
	m.steerWith("About what you wrote to " + safetext.Line(write.Path) + ":\n" + strings.Join(quote, "") + "Correct that file: ")
}

func memoryDiff(page render.Page, command string, edits []event.Edit) []string {
	if page.Inline = true; len(edits) == 0 {
		return look.Hang(page.Dim("$ "), "  ", look.Verbatim(command, page.Width-2))
	}
	return page.Edits(edits)
}

func (p *memory) arrange(m *model, area look.Rect) {
	const previewBytes = 12_000
	p.scroll.fit(len(p.writes), min(len(p.writes), area.H/4))
	if page := m.pageFor(m.timeline.key, area.W-4); len(p.writes) > 0 && (page != p.page || p.drawn != p.scroll.cursor) {
		write := p.writes[p.scroll.cursor]
		head := history.Content{Body: event.Body{Text: write.Command, Edits: write.Edits}}.Head(previewBytes)
		p.page, p.drawn, p.diff = page, p.scroll.cursor, look.Indent(" ", memoryDiff(page, head.Text, head.Edits))
	}
}

func (p *memory) view(m *model, area look.Rect) []string {
	t := m.theme
	box := look.Box{Title: t.Bold("Memory") + t.Dim(" · "+m.openTitle()), Body: p.diff}
	for i := p.scroll.top; i < p.scroll.end(len(p.writes)); i++ {
		write := p.writes[i]
		facts := p.page.LineCounts(write.Added, write.Removed) + t.Dim(look.Right(m.moment(write.Time), 14))
		path := look.CutLeft(safetext.Line(human.Path(write.Path, m.app.Env.Home)), area.W-look.Width(facts)-19)
		box.Head = append(box.Head, t.Row(look.Spread(t.Agent(look.Fit(string(write.Kind), 13))+path, facts, area.W-4), area.W-2, i == p.scroll.cursor))
	}
	switch {
	case p.loading.busy():
		box.Body = m.notice(area.W, "Reading the log…")
	case len(p.writes) == 0:
		box.Body = m.notice(area.W, "This agent has written to no memory, instruction or handoff file, such as MEMORY.md, CLAUDE.md or AGENTS.md.")
	default:
		box.Corner = t.Dim(fmt.Sprintf("%d of %d", p.scroll.cursor+1, len(p.writes)))
	}
	if len(p.diff) > box.Room(area.H) {
		box.Status = t.Dim("space shows all")
	}
	return t.Draw(box, area.W, area.H)
}
