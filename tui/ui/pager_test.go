package ui

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"reins/store/query"
	"reins/tui/look"
)

func TestManyMatchesInAStyledLineKeepItSmall(t *testing.T) {
	const matches = 16
	theme := look.NewTheme(termenv.ANSI256, look.Dark)
	q, err := query.Parse("ok", time.Now())
	if err != nil {
		t.Fatal(err)
	}
	line := theme.Dim(strings.Repeat("ok 深 ", matches)) + theme.Bold("end")

	marked := Highlight(theme, line, q)

	if ansi.Strip(marked) != ansi.Strip(line) || strings.Count(marked, theme.Match("ok")) != matches || len(marked) > 100*matches {
		t.Errorf("got %d bytes: %.300q", len(marked), marked)
	}
	if !strings.HasSuffix(marked, theme.Bold("end")) {
		t.Errorf("the rest lost its style: %q", marked[len(marked)-40:])
	}
}
