package tui

import (
	"context"
	"fmt"
	"slices"
	"strconv"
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

	// diffs are the write at index drawn, in its own first lines, and then as many earlier ones as fill the height.
	diffs              []string
	drawn, own, height int
	page               render.Page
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
	p.scroll.fit(len(p.writes), min(len(p.writes), area.H/4))
	if page := m.pageFor(m.timeline.key, area.W-4); len(p.writes) > 0 && (page != p.page || p.drawn != p.scroll.cursor || p.height != area.H) {
		p.page, p.drawn, p.height = page, p.scroll.cursor, area.H
		p.diffs = p.head(p.drawn)
		p.own = len(p.diffs)
		for i := p.drawn + 1; i < len(p.writes) && len(p.diffs) < area.H; i++ {
			write := p.writes[i]
			label := look.CutLeft(m.memoryPath(write), page.Width-24) + " · " + m.moment(write.Time)
			p.diffs = slices.Concat(p.diffs, []string{"", " " + look.Rule(m.theme.Dim, label, page.Width)}, p.head(i))
		}
	}
}

// head renders the start of one write.
func (p *memory) head(i int) []string {
	const previewBytes = 12_000
	head := history.Content{Body: event.Body{Text: p.writes[i].Command, Edits: p.writes[i].Edits}}.Head(previewBytes)
	return look.Indent(" ", memoryDiff(p.page, head.Text, head.Edits))
}

func (m *model) memoryPath(write insight.MemoryWrite) string {
	return safetext.Line(human.Path(write.Path, m.app.Env.Home))
}

func (p *memory) view(m *model, area look.Rect) []string {
	t := m.theme
	box := look.Box{Title: t.Bold("Memory") + t.Dim(" · "+m.openTitle()), Body: p.diffs}
	var addedWidth, removedWidth int
	for _, write := range p.writes {
		addedWidth, removedWidth = max(addedWidth, 1+len(strconv.Itoa(write.Added))), max(removedWidth, 1+len(strconv.Itoa(write.Removed)))
	}
	for i := p.scroll.top; i < p.scroll.end(len(p.writes)); i++ {
		write := p.writes[i]
		added, removed, _ := strings.Cut(p.page.LineCounts(write.Added, write.Removed), " ")
		facts := look.Fit(added, addedWidth) + " " + look.Fit(removed, removedWidth) + t.Dim(look.Right(m.moment(write.Time), 14))
		path := look.CutLeft(m.memoryPath(write), area.W-look.Width(facts)-19)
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
	if p.own > box.Room(area.H) {
		box.Status = t.Dim("space shows all")
	}
	return t.Draw(box, area.W, area.H)
}
