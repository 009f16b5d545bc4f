package look

import (
	"fmt"
	"math"

	"github.com/charmbracelet/x/ansi"
)

// Rect is an area of the screen, in cells.
type Rect struct{ X, Y, W, H int }

// Holds reports whether the cell is inside.
func (r Rect) Holds(x, y int) bool { return x >= r.X && x < r.X+r.W && y >= r.Y && y < r.Y+r.H }

// Box is a frame around lines, with labels set into its corners.
type Box struct {
	Title, Corner string // top left, top right
	Hint, Status  string // bottom left, bottom right
	// Head and Foot stand above and below Body, each behind a rule.
	Head, Body, Foot []string
	Focused          bool
}

// Room returns how many lines of Body fit in a box of this height.
func (b Box) Room(height int) int { return max(height-2-ruled(b.Head)-ruled(b.Foot), 0) }

// Height returns the least height at which all of Body fits.
func (b Box) Height() int { return 2 + ruled(b.Head) + len(b.Body) + ruled(b.Foot) }

// BodyTop returns the line of the box at which Body starts.
func (b Box) BodyTop() int { return 1 + ruled(b.Head) }

func ruled(lines []string) int { return len(lines) + min(len(lines), 1) }

// Draw returns the box as exactly height lines of width cells.
func (t *Theme) Draw(b Box, width, height int) []string {
	border := t.Border
	if b.Focused {
		border = t.Accent
	}
	side, rule := border("│"), border("├"+Repeat("─", width-2)+"┤")
	lines := make([]string, 0, max(height, 0))
	add := func(content []string) {
		for _, line := range content {
			lines = append(lines, side+Fit(line, width-2)+side)
		}
	}
	lines = append(lines, edge(border, "╭", b.Title, b.Corner, "╮", width))
	add(b.Head)
	if len(b.Head) > 0 {
		lines = append(lines, rule)
	}
	add(Fill(b.Body, b.Room(height)))
	if len(b.Foot) > 0 {
		lines = append(lines, rule)
	}
	add(b.Foot)
	return Fill(append(lines, edge(border, "╰", b.Hint, b.Status, "╯", width)), height)
}

func edge(border Ink, start, left, right, end string, width int) string {
	right = Cut(right, width-6)
	if right != "" {
		right = " " + right + " "
	}
	left = Cut(left, width-Width(right)-6)
	if left != "" {
		left = " " + left + " "
	}
	return border(start) + left + border(Repeat("─", width-3-Width(left)-Width(right))) + right + border("─"+end)
}

// Fill returns exactly height lines: the first of these, or these and empty ones.
func Fill(lines []string, height int) []string {
	filled := make([]string, max(height, 0))
	copy(filled, lines)
	return filled
}

// Beside sets two columns side by side. The left one is width cells wide.
func Beside(left []string, width int, between string, right []string) []string {
	height := max(len(left), len(right))
	left, right = Fill(left, height), Fill(right, height)
	for i := range left {
		left[i] = Fit(left[i], width) + between + right[i]
	}
	return left
}

// Overlay draws lines over an area of the screen, in place.
func Overlay(screen []string, at Rect, lines []string) {
	for i, line := range lines {
		if y := at.Y + i; y >= 0 && y < len(screen) {
			before, after := ansi.Truncate(screen[y], at.X, ""), ansi.TruncateLeft(screen[y], at.X+at.W, "")
			if room := max(Width(screen[y])-at.X-at.W, 0); Width(after) > room { // the edge splits a wide character
				after = " " + ansi.TruncateLeft(screen[y], at.X+at.W+1, "")
			}
			screen[y] = Fit(before, at.X) + reset + Fit(line, at.W) + after
		}
	}
}

// Gauge draws a share, from 0 to 1, as a bar.
func (t *Theme) Gauge(ink Ink, share float64, width int) string {
	full := Clamp(int(math.Round(share*float64(width))), 0, width)
	return ink(Repeat("█", full)) + t.Border(Repeat("░", width-full))
}

// Progress says how far some work is, from 0 to 1.
func (t *Theme) Progress(work string, share float64) string {
	return t.Dim(work+" ") + t.Gauge(t.Accent, share, 10) + fmt.Sprintf(" %d%%", int(100*share))
}

// Tight is the share from which something is worth a warning.
const Tight = 0.7

// Pressure returns the ink for something that is this full, from 0 to 1.
func (t *Theme) Pressure(share float64) Ink {
	switch {
	case share >= 0.9:
		return t.Bad
	case share >= Tight:
		return t.Warn
	}
	return t.Good
}

// Rule draws a line across the width with a label near its start.
func Rule(ink Ink, label string, width int) string {
	label = Cut(label, width-4)
	return ink("── " + label + " " + Repeat("─", width-4-Width(label)))
}
