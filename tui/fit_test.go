package tui

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"pgregory.net/rapid"

	"reins/actions"
	"reins/actions/loop"
	"reins/internal/agent"
	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/loggen"
	"reins/tui/history"
)

var styles = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

func awkwardPieces() []string {
	return []string{
		"word ", "\n", "\n\n", "\t", "\r", "\x00", "\x1b[31m", "\x1b]0;title\a", "\u009b2J", "\u202e", "数据库连接", "👩‍👩‍👧‍👦", "❤️", "🇯🇵", "e\u0301\u0301", "\u200b",
		"# ", "- ", "1. ", "> > > > > > ", "**", "`", "\n```diff\n+a\n", "\n| a | b |\n|---|---|\n| 长 |", "[x](y)", "<b>", "&#27;", "- [ ] ",
		strings.Repeat("x", 300), strings.Repeat("字", 150), strings.Repeat("line\n", 40), "Exit code 1",
	}
}

func awkwardText() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom(awkwardPieces()))
	return rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(piece, 1, 8).Draw(t, "pieces"), "") })
}

// views are the keys that lead from the timeline to each view.
func views() [][]string {
	return [][]string{{"x"}, {"z"}, {"enter"}, {"J"}, {"c", "enter"}, {"w"}, {"m"}, {"m", " "}, {"o"}, {"tab"}, {"/"}, {"/", "word"},
		{"/", "word", "ctrl+t"}, {"F"}, {"$"}, {"f"}, {"n"}, {"?"}, {"a"}, {"L"}, {"L", "S"}, {"T"}}
}

// openAwkward opens a new session that has the text in every place that shows one.
func (o *operator) openAwkward(d *desk, log *loggen.Session, text string) {
	d.write(log, slices.Concat(log.Prompt("word "+text), log.Compaction(text),
		log.Tool("Edit", map[string]string{"file_path": text + "/CLAUDE.md", "old_string": "old", "new_string": text}, text, false),
		log.Tool(text, map[string]string{"command": text}, text, true), log.Reply(text)))
	o.until("the session is listed", func(m *model) bool {
		m.pages, m.dialog, m.list.focused = nil, nil, false
		return m.catalog.sessions[archivetest.Key(log)] != nil
	})
	o.send(probe(func(m *model) { m.openSession(archivetest.Key(log)) }))
}

// pressAwkward first gives the open session what only a process or a run could: a request, a todo list and a run
// with the text. It presses the first key before a load can put the truth back.
func (o *operator) pressAwkward(text string, keys []string) {
	o.send(probe(func(m *model) {
		s := m.catalog.get(m.timeline.key)
		s.status = actions.Status{State: event.StateBlocked, Since: m.now, Ask: agent.Ask{Kind: agent.AskPermission, Tool: text, Text: text}}
		s.Todos = []event.Todo{{Text: text, Status: event.TodoActive}, {Text: text}}
		m.timeline.summary.run = &loop.Run{State: loop.Running, Spec: loop.Spec{Done: text}, Reason: text, Pins: []loop.Pin{{Text: text}},
			Steps: []loop.Step{{Review: &loop.Review{Check: &loop.Check{Output: text}}}}}
		m.onKeys(keyMsg(keys[0]))
		m.arrange()
	}))
	o.press(keys[1:]...)
}

func TestEveryViewFitsTheUsualSizes(t *testing.T) {
	d := newDesk(t)
	o := d.open(80, 24)
	var seen scope
	sizes := func() {
		o.until("its scope is noted", func(m *model) bool { seen |= m.scope(); return true })
		for _, size := range [][2]int{{leastWidth, leastHeight}, {60, 15}, {twoColumns, 22}, {250, 70}, {80, 24}} {
			o.resize(size[0], size[1])
		}
	}
	sizes()
	text := strings.Join(awkwardPieces(), "")
	o.openAwkward(d, archivetest.NewLog(0), text)
	for _, keys := range views() {
		o.pressAwkward(text, keys)
		sizes()
		o.send(probe(func(m *model) {
			m.pages, m.dialog, m.list.focused, m.timeline.density = nil, nil, false, history.Rows
			m.follow()
		}))
	}
	if all := inMenu<<1 - 1; seen != all {
		t.Errorf("the scopes %b were never shown", all&^seen)
	}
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
	sessions := 0
	rapid.Check(t, func(t *rapid.T) {
		sessions++
		log, text := archivetest.NewLog(sessions), awkwardText().Draw(t, "text")
		log.Cwd = "/" + strings.Repeat("深", rapid.IntRange(1, 40).Draw(t, "depth"))
		o.openAwkward(d, log, text)
		resize := func() { o.resize(rapid.IntRange(1, 260).Draw(t, "width"), rapid.IntRange(1, 75).Draw(t, "height")) }
		resize()
		o.pressAwkward(text, rapid.SampledFrom(views()).Draw(t, "view"))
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
