package render

import (
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"reins/store"
	"reins/tui/look"
)

// AxisWidth is the cells before a plot's first bar.
const AxisWidth = 9

// Series is one figure over time: as bars, or as a row of marks where it is not zero.
type Series struct {
	Name   string
	Values []float64
	// Weight is its share of the height. With none, it is a row of Mark.
	Weight int
	Mark   string
	// Top is the value of a full bar; zero means the largest.
	Top    float64
	Ink    func(value float64) look.Ink
	Format func(value float64) string
}

// Always is the Ink of a series whose colour does not depend on its value.
func Always(ink look.Ink) func(float64) look.Ink { return func(float64) look.Ink { return ink } }

// Plot is series that share a time axis.
type Plot struct {
	Series []Series
	Starts []time.Time
	// Breaks says of each bar whether time was left out before it.
	Breaks []bool
	Period store.Period
}

// Add appends a bar, with a value for each series.
func (p *Plot) Add(start time.Time, afterBreak bool, values ...float64) {
	p.Starts, p.Breaks = append(p.Starts, start), append(p.Breaks, afterBreak)
	for i, value := range values {
		p.Series[i].Values = append(p.Series[i].Values, value)
	}
}

// left returns the cell at which the bar so far along a line of this width starts. The bars share the
// width, so some take a cell more than others.
func (p Plot) left(width, along int) int {
	const widest = 16
	count := max(len(p.Starts), 1)
	return along * look.Clamp(width-AxisWidth, count, widest*count) / count
}

// BarAt returns how far along the bar is that has cell x, counted from the first bar shown.
func (p Plot) BarAt(width, x int) int {
	return sort.Search(len(p.Starts), func(along int) bool { return p.left(width, along+1) > x })
}

// thickness gives all bars the same, with gaps between them. Where there is no room for gaps, they fill their cells.
func (p Plot) thickness(width, along int) int {
	if least := p.left(width, 1); least > 1 {
		return least - 1
	}
	return p.left(width, along+1) - p.left(width, along)
}

// Draw shows the bars from first up to end, in about height lines.
func (p Plot) Draw(page Page, height, first, end, cursor int) []string {
	spare, weights := height-2, 0
	for _, s := range p.Series {
		weights += s.Weight
		if s.Weight == 0 {
			spare--
		}
	}
	row := func(label string, cell func(bar, thick int) string) string {
		var line strings.Builder
		for bar := first; bar < end; bar++ {
			along := bar - first
			thick := p.thickness(page.Width, along)
			drawn := look.Fit(cell(bar, thick), thick)
			if bar == cursor {
				drawn = page.Selected(drawn)
			}
			line.WriteString(drawn + look.Spaces(p.left(page.Width, along+1)-p.left(page.Width, along)-thick))
		}
		return look.Fit(label, AxisWidth-1) + page.Border("│") + line.String()
	}
	var lines []string
	for _, s := range p.Series {
		if s.Weight == 0 {
			lines = append(lines, row(page.Bold(s.Name), s.mark))
			continue
		}
		tall := max(spare*s.Weight/weights, 1)
		spare, weights = spare-tall, weights-s.Weight
		lines = append(lines, s.bars(page, tall, row)...)
	}
	return append(lines, p.axis(page, first, end, cursor)...)
}

func (s Series) mark(bar, _ int) string {
	if s.Values[bar] == 0 {
		return ""
	}
	return s.Ink(s.Values[bar])(s.Mark)
}

func (s Series) bars(page Page, tall int, row func(string, func(bar, thick int) string) string) []string {
	levels := []rune(" ▁▂▃▄▅▆▇█")
	top := max(s.Top, slices.Max(s.Values))
	labels := []string{page.Bold(s.Name), page.Dim("≤" + s.Format(top))}
	// The top line stops short, so that a full bar does not touch the series above.
	eighths := float64(8*tall - min(4, tall))
	var lines []string
	for y, label := range look.Fill(labels, tall) {
		lines = append(lines, row(label, func(bar, thick int) string {
			value, floor := s.Values[bar], y == tall-1
			switch {
			case value > 0:
				level := look.Clamp(int(math.Ceil(value/top*eighths))-8*(tall-1-y), 0, 8)
				return s.Ink(value)(look.Repeat(string(levels[level]), thick))
			case floor:
				return page.Border(look.Repeat("_", thick))
			}
			return ""
		}))
	}
	return lines
}

// axis marks the cursor and the breaks, and names as many bars as there is room for, new days first.
func (p Plot) axis(page Page, first, end, cursor int) []string {
	ticks, names := page.Border(look.Spaces(AxisWidth-1)+"└"), ""
	lastDay := ""
	for bar := first; bar < end; bar++ {
		tick := page.Border("─")
		if bar == cursor {
			tick = page.Title("▲")
		} else if p.Breaks[bar] {
			tick = page.Dim("≈")
		}
		x, start := p.left(page.Width, bar-first), p.Starts[bar].Local()
		ticks += tick + page.Border(look.Repeat("─", p.left(page.Width, bar-first+1)-x-1))
		day := start.Format("2 Jan")
		name := day
		switch {
		case day != lastDay:
		case p.Period == store.PeriodHour:
			name = start.Format("15h")
		case start.Minute() == 0 || p.left(page.Width, 1) > len("15:04")+1:
			name = start.Format("15:04")
		default:
			continue
		}
		if (names == "" || x >= len(names)+2) && x+len(name) <= page.Width-AxisWidth {
			names, lastDay = look.Fit(names, x)+name, day
		}
	}
	return []string{ticks, look.Spaces(AxisWidth) + page.Dim(names)}
}

// Describe gives one bar's time and figures.
func (p Plot) Describe(page Page, bar int) string {
	layout := "Mon 2 Jan"
	if p.Period != store.PeriodDay {
		layout += " 15:04"
	}
	parts := []string{page.Bold(p.Starts[bar].Local().Format(layout))}
	for _, s := range p.Series {
		if value := s.Values[bar]; value > 0 || s.Weight > 0 {
			parts = append(parts, page.Dim(s.Name+" ")+s.Format(value))
		}
	}
	return strings.Join(parts, "  ")
}
