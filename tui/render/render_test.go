package render

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"reins/internal/event"
	"reins/tui/look"
)

func plain(lines []string) string { return ansi.Strip(strings.Join(lines, "\n")) }

func TestMarkdown(t *testing.T) {
	theme := look.NewTheme(termenv.ANSI256, look.Dark)
	for source, want := range map[string]string{
		"one two three four five six":          "one two three four\nfive six",
		"3. a\n   - b\n4. c":                   "3. a\n   • b\n4. c",
		"- [x] done\n- [ ] to do":              "✓ done\n○ to do",
		"> quoted":                             "▎ quoted",
		"```go\nif a <b {\n\tc()\n```":         "  if a <b {\n      c()",
		"[docs](a.md) \\*":                     "docs (a.md) *",
		"`a\\*b` <T> snake_case":               "a\\*b <T> snake_case",
		"<note>\nkept\n</note>":                "<note>\nkept\n</note>",
		"| 名前 | n |\n|---|---|\n| a | 12 |":    "名前  n\n────────\na     12",
		"|a|b|\n|-|-|\n|x|one two three four|": "a  b\n────────────────────\nx  one two three\n   four",
	} {
		if got := plain(Markdown(theme, source, 20)); got != want {
			t.Errorf("%q gives\n%s\nwant\n%s", source, got, want)
		}
	}
}

func TestDiff(t *testing.T) {
	theme := look.NewTheme(termenv.Ascii, look.Unknown)
	same := strings.Repeat("same\n", 8)
	for want, edit := range map[string]event.Edit{
		"+ new":              {New: "new"},
		"- --a\n+ ++b":       {Old: "--a", New: "++b"},
		"⋯ func f\n  a\n+ b": {Patch: "@@ func f\n a\n+b\n"},
		"":                   {Old: "same", New: "same"},
		"- a\n+ b\n  same\n  same\n  same\n⋯ \n  same\n  same\n  same\n- c\n+ d": {Old: "a\n" + same + "c", New: "b\n" + same + "d"},
	} {
		if got := plain(Diff(theme, edit, 20)); got != want {
			t.Errorf("%+v gives\n%s\nwant\n%s", edit, got, want)
		}
	}
}
