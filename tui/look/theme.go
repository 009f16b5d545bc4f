// Package look holds the colours of the terminal UI and the means to lay text out in cells.
package look

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

const reset = "\x1b[0m"

// Background is what is known of the terminal's background colour.
type Background string

// The backgrounds. On an unknown one, the terminal's own 16 colours are used, which suit either.
const (
	Unknown Background = ""
	Dark    Background = "dark"
	Light   Background = "light"
)

// Ink styles one line of plain text.
type Ink func(string) string

// Theme is every style, named for what it means.
type Theme struct {
	Plain, Bold, Italic, Dim, Strike     Ink
	Accent, Title, Border                Ink
	Good, Bad, Warn                      Ink
	You, Agent, Tool, Code, Link, Memory Ink
	Added, Removed, Match, Badge, Alarm  Ink
	// Base and Faint are for widgets that take Lip Gloss styles.
	Base, Faint lipgloss.Style

	selection string
}

type palette struct{ dim, border, accent, good, bad, warn, agent, tool, selection, added, removed, onColour string }

func paletteFor(profile termenv.Profile, background Background) palette {
	switch {
	case profile == termenv.Ascii:
		return palette{}
	case profile == termenv.ANSI || background == Unknown:
		return palette{accent: "6", good: "2", bad: "1", warn: "3", agent: "5", tool: "4"}
	case background == Light:
		return palette{dim: "242", border: "249", accent: "25", good: "28", bad: "160", warn: "130", agent: "91", tool: "30",
			selection: "254", added: "194", removed: "224", onColour: "231"}
	}
	return palette{dim: "245", border: "239", accent: "75", good: "114", bad: "203", warn: "215", agent: "183", tool: "73",
		selection: "237", onColour: "233"}
}

// NewTheme returns the theme for a terminal. Without colours it still uses bold, faint and reverse.
func NewTheme(profile termenv.Profile, background Background) *Theme {
	p := paletteFor(profile, background)
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.ANSI256)
	base := renderer.NewStyle()
	colour := func(c string) lipgloss.Style { return base.Foreground(lipgloss.Color(c)) }
	faint := func(c string) lipgloss.Style { return colour(c).Faint(c == "") }
	badge := func(c string) Ink {
		if p.onColour == "" {
			return inkOf(colour(c).Reverse(true).Bold(true))
		}
		return inkOf(colour(p.onColour).Background(lipgloss.Color(c)).Bold(true))
	}
	return &Theme{
		Plain: inkOf(base), Bold: inkOf(base.Bold(true)), Italic: inkOf(base.Italic(true)), Dim: inkOf(faint(p.dim)),
		Strike: inkOf(faint(p.dim).Strikethrough(true)),
		Accent: inkOf(colour(p.accent)), Title: inkOf(colour(p.accent).Bold(true)), Border: inkOf(faint(p.border)),
		Good: inkOf(colour(p.good)), Bad: inkOf(colour(p.bad)), Warn: inkOf(colour(p.warn)),
		You: inkOf(colour(p.accent).Bold(true)), Agent: inkOf(colour(p.agent)), Tool: inkOf(colour(p.tool)),
		Code: inkOf(colour(p.tool)), Link: inkOf(colour(p.accent).Underline(true)), Memory: inkOf(colour(p.agent).Bold(true)),
		Added:   inkOf(colour(p.good).Background(lipgloss.Color(p.added))),
		Removed: inkOf(colour(p.bad).Background(lipgloss.Color(p.removed))),
		Match:   badge(p.warn), Badge: badge(p.accent), Alarm: badge(p.bad),
		Base: base, Faint: faint(p.dim),
		selection: opening(base.Background(lipgloss.Color(p.selection)).Bold(p.selection == "")),
	}
}

// inkOf renders the style once, since a frame has hundreds of spans and Render measures each anew.
func inkOf(style lipgloss.Style) Ink {
	on := opening(style)
	return func(text string) string {
		if on == "" || text == "" {
			return text
		}
		return on + text + reset
	}
}

func opening(style lipgloss.Style) string {
	on, _, _ := strings.Cut(style.Render("x"), "x")
	return on
}

// Selected highlights a line that may have styles of its own.
func (t *Theme) Selected(line string) string {
	return t.selection + strings.ReplaceAll(line, reset, reset+t.selection) + reset
}

// Row fits one line of a list to the width, behind a gutter that marks the selected one.
func (t *Theme) Row(line string, width int, selected bool) string {
	if selected {
		return t.Selected(Fit(t.Accent("▌")+line, width))
	}
	return Fit(" "+line, width)
}
