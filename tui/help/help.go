// Package help shows the table of keys: in the footer, on a page, and as docs/reference/keys.md.
package help

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reins/tui/look"
	"reins/tui/render"
	"reins/tui/ui"
)

type page struct{ ui.Pager }

// New returns the page of keys.
func New(env *ui.Env) ui.Feature {
	toggle := func(s ui.Screen) {
		if _, open := s.(*page); open {
			env.Close(s)
			return
		}
		keys := append(legend(s), keysOf(s, env.Keys())...)
		env.Show(&page{ui.Pager{Env: env, Title: "Keys", Build: func(_ context.Context, p render.Page) ([]string, error) { return columns(p, keys), nil }}})
	}
	return ui.Feature{Keys: ui.Group(ui.GroupGeneral,
		ui.Bind("help", "?", "the keys that apply here", toggle).In(ui.Welcome|ui.Browsing).Hint(ui.LastHint, "help"))}
}

// keysOf lists each stroke of a screen once. One with several uses shows the use that it has now, or else all of them.
func keysOf(s ui.Screen, table []ui.Key) (keys []ui.Key) {
	for _, key := range table {
		if !key.BelongsTo(s) {
			continue
		}
		switch i := slices.IndexFunc(keys, func(k ui.Key) bool { return k.Label() == key.Label() }); {
		case i < 0 || key.Label() == "":
			keys = append(keys, key)
		case keys[i].Applies(s):
		case key.Applies(s):
			keys = append(slices.Delete(keys, i, i+1), key)
		default:
			keys[i].Help += ", or " + key.Help
		}
	}
	return keys
}

// legend gives a screen's signs the form of keys, to be laid out with them.
func legend(s ui.Screen) (rows []ui.Key) {
	if signed, ok := s.(ui.Legend); ok {
		for _, sign := range signed.Signs() {
			rows = append(rows, ui.Key{Group: "What a row shows", Strokes: []string{sign.Mark}, Help: sign.Meaning})
		}
	}
	return rows
}

// Footer lists the keys that matter most now. A pane has too many keys to list, so it shows a handful and the palette.
func Footer(env *ui.Env, width int) string {
	const handful, roomForPalette = 6, 60
	t, focused := env.Theme, env.Focused()
	var hinted []ui.Key
	taken := map[string]bool{} // the first key of a stroke that applies is the one that works
	for _, key := range env.Keys() {
		if key.Hinted(focused) && !taken[key.Label()] {
			hinted = append(hinted, key)
		}
		taken[key.Label()] = taken[key.Label()] || key.Applies(focused)
	}
	slices.SortStableFunc(hinted, func(a, b ui.Key) int { return a.Rank - b.Rank })
	pane := ui.Is(focused, ui.Pane)
	var hints []string
	var last string
	for _, key := range hinted {
		switch hint := t.Title(key.Label()) + " " + t.Dim(key.Hint); {
		case key.Rank == ui.LastHint, key.Rank == ui.PaletteHint && pane && width >= roomForPalette:
			last = look.Join("  ", last, hint)
		case !pane || len(hints) < handful:
			hints = append(hints, hint)
		}
	}
	return " " + look.Join("  ", look.JoinWithin(width-look.Width(last)-3, "  ", hints...), last)
}

// columns lays the groups out in as many columns as fit.
func columns(p render.Page, keys []ui.Key) []string {
	const columnWidth, keyWidth = 56, 13
	columns := make([][]string, max(p.Width/columnWidth, 1))
	width, column := p.Width/len(columns), 0
	for i, key := range keys {
		if i == 0 || key.Group != keys[i-1].Group {
			shortest := slices.MinFunc(columns, func(a, b []string) int { return len(a) - len(b) })
			column = slices.IndexFunc(columns, func(c []string) bool { return len(c) == len(shortest) })
			if len(shortest) > 0 {
				columns[column] = append(columns[column], "")
			}
			columns[column] = append(columns[column], p.Bold(key.Group))
		}
		names := make([]string, len(key.Strokes))
		for i, name := range key.Strokes {
			names[i] = ui.KeyName(name)
		}
		label := p.Title(look.Fit(look.JoinWithin(keyWidth-1, " ", names...), keyWidth))
		columns[column] = append(columns[column], look.Hang(label, look.Spaces(keyWidth), look.Prose(key.Help, width-keyWidth-1))...)
	}
	lines := columns[0]
	for i, next := range columns[1:] {
		lines = look.Beside(lines, (i+1)*width, "", next)
	}
	return lines
}

// Markdown is docs/reference/keys.md.
func Markdown(keys []ui.Key) string {
	var page strings.Builder
	page.WriteString("# Keys\n\n`?` shows the keys that apply where you are. The wheel scrolls, a click selects, and a second click opens.\n" +
		"Keys marked † reach an agent, and are unbound with `--read-only`.\n" +
		"The [config](config.md#keys) can change any key that has a name here.\n\n" +
		"<!-- Made from the screens' key records by: make docs -->\n")
	for i, key := range keys {
		if i == 0 || key.Group != keys[i-1].Group {
			fmt.Fprintf(&page, "\n## %s\n\n| Keys | What they do | Name |\n|---|---|---|\n", key.Group)
		}
		names := make([]string, len(key.Strokes))
		for i, name := range key.Strokes {
			names[i] = "`" + ui.Spelled(name) + "`"
		}
		if key.Acts {
			key.Help += " †"
		}
		fmt.Fprintf(&page, "| %s | %s | %s |\n", strings.Join(names, " "), key.Help, key.Name)
	}
	return page.String()
}
