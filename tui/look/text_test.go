package look

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestVerbatimBreaksBetweenWords(t *testing.T) {
	for text, want := range map[string][]string{
		"no such order in shop":  {"no such ", "order in ", "shop"},
		"née à côté d'ici là":    {"née à côté", " d'ici là"},
		"    /a/long/path x":     {"    /a/lon", "g/path x"},
		"at /a/very/long/path/x": {"at /a/very", "/long/path", "/x"},
		"翻译用户手册":                 {"翻译用户手", "册"},
		"a   b\n\n  c":           {"a   b", "", "  c"},
	} {
		if got := Verbatim(text, 10); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestVerbatimLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := rapid.StringOf(rapid.RuneFrom([]rune("ab  é翻📚"))).Draw(t, "text"), rapid.IntRange(2, 12).Draw(t, "width")
		lines := Verbatim(text, width)
		if strings.Join(lines, "") != text || slices.ContainsFunc(lines, func(line string) bool { return Width(line) > width }) {
			t.Fatalf("got %q", lines)
		}
	})
}
