package ui

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"reins/internal/event"
	"reins/store/query"
	"reins/tui/look"
	"reins/tui/render"
)

// Pager is a page of text of any length. Show one, or embed one to give it more keys.
type Pager struct {
	Env           *Env
	Title, Corner string
	// Session is the one whose directory shortens paths.
	Session event.SessionKey
	// Build lays the text out for a width. It runs off the UI's goroutine.
	Build func(context.Context, render.Page) ([]string, error)
	// Find is what is highlighted. With NoFind, the operator cannot set it.
	Find   query.Query
	NoFind bool
	Scroll

	page render.Page
	// matches are the lines that hold what is looked for, and match the index of the one last gone to, or -1.
	matches  []int
	match    int
	building Slot
}

// Verbatim is a Pager.Build for text that keeps its spacing.
func Verbatim(text string) func(context.Context, render.Page) ([]string, error) {
	return func(_ context.Context, page render.Page) ([]string, error) {
		return look.Verbatim(text, page.Width), nil
	}
}

// finder is a Pager, or a screen that embeds one.
type finder interface {
	canFind() bool
	askFind()
	nextMatch()
	hasMatches() bool
}

func findable(s Screen) bool { return s.(finder).canFind() }

func (*Pager) Kind() Kind         { return Page }
func (p *Pager) canFind() bool    { return !p.NoFind }
func (p *Pager) hasMatches() bool { return len(p.matches) > 0 }

func (p *Pager) Closed() {
	const manyLines = 10_000
	p.building.Cancel()
	if len(p.Lines) > manyLines {
		p.Env.FreeMemory()
	}
}

func (p *Pager) Arrange(area look.Rect) {
	p.Room = area.H - 2
	p.Move(0)
	if page := p.Env.Page(p.Session, area.W-4); page != p.page {
		p.page = page
		p.rebuild()
	}
}

func (p *Pager) rebuild() {
	page, build, find := p.page, p.Build, p.Find
	var matches []int
	Load(p.Env, &p.building, func(ctx context.Context) ([]string, error) {
		lines, err := build(ctx, page)
		for i := 0; i < len(lines) && !find.IsZero() && ctx.Err() == nil; i++ {
			if len(find.Find(ansi.Strip(lines[i]))) > 0 {
				matches = append(matches, i)
			}
		}
		return lines, err
	}, func(lines []string) {
		if len(p.Lines) > 0 {
			p.Top = p.Top * len(lines) / len(p.Lines)
		}
		p.Lines, p.matches, p.match = lines, matches, -1
		if p.Top == 0 && p.hasMatches() {
			p.nextMatch()
		}
	})
}

func (p *Pager) askFind() {
	p.Env.AskLine("Find", "text to look for here; "+p.Env.KeyFor("next_match")+" goes to the next match", "", func(text string) {
		p.Find, p.Top = query.Query{}, 0
		if text != "" {
			p.Find.Pattern, _ = regexp.Compile("(?i)" + regexp.QuoteMeta(text)) // nil, and so no query, for bytes that are not text
		}
		p.rebuild()
	})
}

func (p *Pager) nextMatch() {
	if !p.hasMatches() {
		p.Env.Say("no match here")
		return
	}
	p.match = (p.match + 1) % len(p.matches)
	p.Top = p.matches[p.match] - p.Room/3
	p.Move(0)
}

func (p *Pager) View(look.Rect) look.Box {
	t := p.Env.Theme
	box := look.Box{Title: t.Bold(p.Title), Corner: p.Corner, Body: p.Shown(t, p.Find)}
	if len(p.Lines) > p.Room {
		box.Status = t.Dim(fmt.Sprintf("%d–%d of %d", p.Top+1, p.End(), len(p.Lines)))
	}
	switch {
	case p.building.Busy():
		box.Hint = t.Dim("reading…")
	case p.hasMatches():
		box.Hint = t.Dim(fmt.Sprintf("match %d of %d", max(p.match, 0)+1, len(p.matches)))
	case !p.Find.IsZero():
		box.Hint = t.Dim("no match here")
	}
	return box
}

// Shown returns the lines that are in sight, with a query's matches marked.
func (s *Scroll) Shown(t *look.Theme, q query.Query) []string {
	var lines []string
	for i := s.Top; i < s.End(); i++ {
		lines = append(lines, " "+Highlight(t, s.Lines[i], q))
	}
	return lines
}

// Highlight marks a query's matches in a styled line.
func Highlight(t *look.Theme, line string, q query.Query) string {
	if q.IsZero() {
		return line
	}
	// Each piece is cut from the original line. A cut keeps every escape sequence, so cutting a cut would double them.
	plain, done := ansi.Strip(line), 0
	var marked strings.Builder
	for _, span := range q.Find(plain) {
		marked.WriteString(ansi.Cut(line, done, look.Width(plain[:span.Start])))
		marked.WriteString(t.Match(plain[span.Start:span.End]))
		done = look.Width(plain[:span.End])
	}
	if done == 0 {
		return line
	}
	return marked.String() + ansi.TruncateLeft(line, done, "")
}
