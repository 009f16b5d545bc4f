package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reins/tui/look"
	"reins/tui/render"
)

// lastHint is the rank of the hint that the footer always has room for.
const lastHint = 99

// keyName writes a key the short way.
func keyName(key string) string {
	if short, ok := map[string]string{" ": "space", "up": "↑", "down": "↓", "left": "←", "right": "→"}[key]; ok {
		return short
	}
	return strings.Replace(key, "ctrl+", "^", 1)
}

// footer shows a passing message, or else as many of the keys that apply now as fit.
func (m *model) footer() string {
	t, here := m.theme, m.scope()
	if m.toast.text != "" {
		return look.Cut(" "+t.Warn(m.toast.text), m.width)
	}
	var hinted []binding
	for _, b := range m.keys {
		if b.hint != "" && b.applies(m, here) && (b.suggest == nil || b.suggest(m)) {
			hinted = append(hinted, b)
		}
	}
	slices.SortStableFunc(hinted, func(a, b binding) int { return a.rank - b.rank })
	var hints []string
	var last string
	for _, b := range hinted {
		if hint := t.Title(keyName(b.keys[0])) + " " + t.Dim(b.hint); b.rank == lastHint {
			last = hint
		} else {
			hints = append(hints, hint)
		}
	}
	return " " + look.Join("  ", look.JoinWithin(m.width-look.Width(last)-3, "  ", hints...), last)
}

func (m *model) openHelp() {
	here := m.scope()
	if p, ok := m.topPage().(*pager); ok && p.title == "Keys" {
		m.pop()
		return
	}
	keys := slices.DeleteFunc(slices.Clone(m.keys), func(b binding) bool { return b.in&here == 0 })
	m.push(&pager{in: inText, title: "Keys", build: func(_ context.Context, p render.Page) (document, error) {
		return document{lines: helpLines(p, keys)}, nil
	}})
}

// helpLines lays the groups out in as many columns as fit.
func helpLines(p render.Page, keys []binding) []string {
	const columnWidth, keyWidth = 56, 13
	count := max(p.Width/columnWidth, 1)
	width := p.Width / count
	columns := make([][]string, count)
	column := 0
	for i, b := range keys {
		if i == 0 || b.group != keys[i-1].group {
			shortest := slices.MinFunc(columns, func(a, b []string) int { return len(a) - len(b) })
			if column = slices.IndexFunc(columns, func(c []string) bool { return len(c) == len(shortest) }); len(shortest) > 0 {
				columns[column] = append(columns[column], "")
			}
			columns[column] = append(columns[column], p.Bold(b.group))
		}
		names := make([]string, len(b.keys))
		for i, key := range b.keys {
			names[i] = keyName(key)
		}
		label := p.Title(look.Fit(look.JoinWithin(keyWidth-1, " ", names...), keyWidth))
		columns[column] = append(columns[column], look.Hang(label, look.Spaces(keyWidth), look.Prose(b.help, width-keyWidth-1))...)
	}
	lines := columns[0]
	for i, next := range columns[1:] {
		lines = look.Beside(lines, (i+1)*width, "", next)
	}
	return lines
}

// keysPage is docs/keys.md.
func keysPage() string {
	var page strings.Builder
	page.WriteString("# Keys\n\n`?` shows the keys that apply where you are. The wheel scrolls, a click selects, and a second click opens.\n" +
		"Keys marked † reach an agent, and are unbound with `--read-only`.\n\n" +
		"<!-- Made from tui/keys.go by: go test ./tui -run KeysPage -update -->\n")
	all := bindings(false)
	for i, b := range all {
		if i == 0 || b.group != all[i-1].group {
			fmt.Fprintf(&page, "\n## %s\n\n| Keys | What they do |\n|---|---|\n", b.group)
		}
		names := make([]string, len(b.keys))
		for i, key := range b.keys {
			names[i] = "`" + strings.Replace(key, " ", "space", 1) + "`"
		}
		if b.acts {
			b.help += " †"
		}
		fmt.Fprintf(&page, "| %s | %s |\n", strings.Join(names, " "), b.help)
	}
	return page.String()
}
