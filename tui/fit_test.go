package tui

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"pgregory.net/rapid"

	"reins/internal/archivetest"
)

var styles = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

func awkwardText() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"word ", "\n", "\n\n", "\t", "\r", "\x00", "\x1b[31m", "\x1b]0;title\a", "\u009b2J", "\u202e", "数据库连接", "👩‍👩‍👧‍👦", "❤️", "🇯🇵", "e\u0301\u0301", "\u200b",
		"# ", "- ", "1. ", "> > > > > > ", "**", "`", "\n```diff\n+a\n", "\n| a | b |\n|---|---|\n| 长 |", "[x](y)", "<b>", "&#27;", "- [ ] ",
		strings.Repeat("x", 300), strings.Repeat("字", 150), strings.Repeat("line\n", 40), "Exit code 1",
	}))
	return rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(piece, 1, 8).Draw(t, "pieces"), "") })
}

// Every frame that any test draws is checked by the driver. Here the text, the size and the keys are random.
func TestNoFrameExceedsTheTerminal(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24)
	var keys []string
	for _, b := range bindings(false) {
		keys = append(keys, b.keys...)
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return slices.Contains([]string{"q", "ctrl+c", "ctrl+z", "ctrl+g"}, key) })
	views := [][]string{{"x"}, {"z"}, {"enter"}, {"J"}, {"c", "enter"}, {"w"}, {"m"}, {"o"}, {"tab"}, {"/", "word"}, {"F"}, {"$"}, {"f"}, {"n"}, {"?"}}
	sessions := 0
	rapid.Check(t, func(t *rapid.T) {
		sessions++
		log, text := archivetest.NewLog(sessions), awkwardText().Draw(t, "text")
		log.Cwd = "/" + strings.Repeat("深", rapid.IntRange(1, 40).Draw(t, "depth"))
		d.write(log, slices.Concat(log.Prompt("word "+text), log.Compaction(text),
			log.Tool("Edit", map[string]string{"file_path": text + "/CLAUDE.md", "old_string": "old", "new_string": text}, text, false),
			log.Tool(text, map[string]string{"command": text}, text, true), log.Reply(text)))
		o.until("the session is open", func(m *model) bool {
			m.pages, m.dialog, m.list.focused = nil, nil, false
			return m.catalog.sessions[archivetest.Key(log)] != nil
		})
		o.program.Send(probe(func(m *model) { m.openSession(archivetest.Key(log)) }))
		resize := func() { o.resize(rapid.IntRange(1, 260).Draw(t, "width"), rapid.IntRange(1, 75).Draw(t, "height")) }
		resize()
		o.press(rapid.SampledFrom(views).Draw(t, "view")...)
		o.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true})
		o.press(rapid.SliceOfN(rapid.SampledFrom(keys), 0, 4).Draw(t, "keys")...)
		o.send(tea.MouseMsg{X: rapid.IntRange(0, 100).Draw(t, "x"), Y: rapid.IntRange(0, 30).Draw(t, "y"), Button: tea.MouseButtonLeft})
		resize()
		o.mu.Lock()
		defer o.mu.Unlock()
		if overflow := o.overflow; overflow != "" {
			o.overflow = ""
			t.Fatal(overflow)
		}
	})
}
