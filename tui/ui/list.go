package ui

import (
	"fmt"

	"reins/tui/look"
)

// List is items with a cursor. A screen that embeds it is a Mover and a Clicker.
type List[T any] struct {
	Items  []T
	Cursor int
	// Top is the first item that is shown.
	Top int
	// room is how many items fit, each itemHeight lines tall, from firstLine of the screen's area on.
	room, itemHeight, firstLine int
}

// Selected returns the item at the cursor, if there is one.
func (l *List[T]) Selected() (item T, ok bool) {
	if l.Empty() {
		return item, false
	}
	return l.Items[min(l.Cursor, len(l.Items)-1)], true
}

func (l *List[T]) Empty() bool   { return len(l.Items) == 0 }
func (l *List[T]) PageSize() int { return l.room }
func (l *List[T]) Move(by int)   { l.Cursor = look.Clamp(l.Cursor+by, 0, len(l.Items)-1) }

// End returns the index after the last item that is shown.
func (l *List[T]) End() int { return min(l.Top+l.room, len(l.Items)) }

// Fit gives the list some lines of its screen, and scrolls just enough to show the cursor.
func (l *List[T]) Fit(firstLine, lines, itemHeight int) {
	l.firstLine, l.itemHeight, l.room = firstLine, itemHeight, max(lines/itemHeight, 1)
	l.Move(0)
	l.Top = look.Clamp(look.Clamp(l.Top, l.Cursor-l.room+1, l.Cursor), 0, len(l.Items)-l.room)
}

// FitBody is Fit for items of one line that fill the body of a box.
func (l *List[T]) FitBody(box look.Box, area look.Rect) { l.Fit(box.BodyTop(), box.Room(area.H), 1) }

// Rows draws the items that are shown. Text gives an item's lines, which have width-2 cells.
func (l *List[T]) Rows(t *look.Theme, width int, text func(T) []string) []string {
	var rows []string
	for i := l.Top; i < l.End(); i++ {
		for _, line := range text(l.Items[i]) {
			rows = append(rows, t.Row(line, width, i == l.Cursor))
		}
	}
	return rows
}

// Position is such as "3 of 12", and empty for an empty list.
func (l *List[T]) Position() string {
	if l.Empty() {
		return ""
	}
	return fmt.Sprintf("%d of %d", l.Cursor+1, len(l.Items))
}

// ItemAt returns the index of the item on a line of the screen's area, or -1.
func (l *List[T]) ItemAt(y int) int {
	i := l.Top + (y-l.firstLine)/max(l.itemHeight, 1)
	if y < l.firstLine || i >= l.End() {
		return -1
	}
	return i
}

func (l *List[T]) Click(_, y int) (wasSelected bool) {
	i := l.ItemAt(y)
	wasSelected = i == l.Cursor
	if i >= 0 {
		l.Cursor = i
	}
	return wasSelected
}

// Scroll is lines with no cursor. A screen that embeds it is a Mover.
type Scroll struct {
	Lines     []string
	Top, Room int
}

func (s *Scroll) PageSize() int { return s.Room }
func (s *Scroll) Move(by int)   { s.Top = look.Clamp(s.Top+by, 0, len(s.Lines)-s.Room) }

// End returns the index after the last line that is shown.
func (s *Scroll) End() int { return min(s.Top+s.Room, len(s.Lines)) }
