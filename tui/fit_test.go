package tui

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"pgregory.net/rapid"

	"reins/actions/loop"
	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/loggen"
	"reins/tui/ui"
	"reins/tui/uitest"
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
	return [][]string{{"x"}, {"z"}, {"enter"}, {"J"}, {"c", "enter"}, {"w"}, {"m"}, {"M"}, {"B"}, {"m", " "}, {"D"}, {"D", "c"}, {"D", "<"}, {"o"}, {"tab"}, {"/"}, {"/", "word"},
		{"/", "word", "ctrl+t"}, {"F"}, {"$"}, {"N"}, {"f"}, {"n"}, {"?"}, {"a"}, {"L"}, {"L", "S"}, {"T"}, {"%"}, {"K"}, {"H"}, {":"}, {":", "word"}, {"tab", "x"}}
}

// openAwkward opens a new session that has the text in every place that shows one, its run included.
func (o *operator) openAwkward(d *desk, log *loggen.Session, text string) {
	d.write(log, slices.Concat(log.Prompt("word "+text), log.Compaction(text),
		log.Tool("Edit", map[string]string{"file_path": text + "/CLAUDE.md", "old_string": "old", "new_string": text}, text, false),
		log.Tool(text, map[string]string{"command": text}, text, true), log.Reply(text)))
	d.runs.staged.Store(&loop.Run{State: loop.Running, Spec: loop.Spec{Done: text}, Reason: text, Pins: []loop.Pin{{Text: text}},
		Steps: []loop.Step{{Review: &loop.Review{Check: &loop.Check{Output: text}}}}})
	o.until("the session is listed", func(m *model) bool {
		m.pages, m.dialog, m.sessionsFocused = nil, nil, false
		return m.env.Catalog.All[archivetest.Key(log)] != nil
	})
	o.send(probe(func(m *model) { m.Send(ui.OpenSession{Session: archivetest.Key(log)}) }))
}

// pressAwkward first gives the open session what only a process could: a request and a todo list with the text.
// It presses the first key before a load can put the truth back.
func (o *operator) pressAwkward(text string, keys []string) {
	o.send(probe(func(m *model) {
		s := m.env.Session()
		s.Status = observe.Status{State: event.StateBlocked, Since: m.env.Now, Ask: agent.Ask{Kind: agent.AskPermission, Tool: text, Text: text}}
		s.Todos = []event.Todo{{Text: text, Status: event.TodoActive}, {Text: text}}
		m.onKeys(uitest.Key(keys[0]))
		m.arrange()
	}))
	o.press(keys[1:]...)
}

func TestEveryViewFitsTheUsualSizes(t *testing.T) {
	d := newDesk(t)
	o := d.open(80, 24)
	seen := map[string]ui.Screen{}
	sizes := func() {
		o.until("the screen is noted", func(m *model) bool { seen[fmt.Sprintf("%T", m.Focused())] = m.Focused(); return true })
		for _, size := range [][2]int{{leastWidth, leastHeight}, {60, 15}, {ui.WideScreen, 22}, {250, 70}, {80, 24}} {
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
			m.pages, m.dialog, m.sessionsFocused = nil, nil, false
			m.Send(ui.OpenSession{Session: m.timeline.Key()})
		}))
		if keys[0] == "x" || keys[0] == "z" {
			o.press(keys[0]) // back to the usual density
		}
	}
	for _, name := range strings.Fields("welcome.Screen sessions.Pane timeline.Pane detail.page asks.page ui.Pager report.page " +
		"memory.page chart.page runs.page search.page composer.dialog ui.Prompt guardform.form ui.Menu") {
		if seen["*"+name] == nil {
			t.Errorf("%s was never shown", name)
		}
	}
	o.until("every key is looked for", func(m *model) bool {
		for _, key := range m.keys {
			if !slices.ContainsFunc(slices.Collect(maps.Values(seen)), key.BelongsTo) {
				t.Errorf("no screen with the key %q was shown: add the way to it to views()", key.Help)
			}
		}
		return true
	})
}

func (o *operator) keys() (keys []ui.Key) {
	o.until("the keys are read", func(m *model) bool { keys = m.keys; return true })
	return keys
}

// Every frame that any test draws is checked by the driver. Here the text, the size and the keys are random.
func TestNoFrameExceedsTheTerminal(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24)
	var keys []string
	for _, key := range o.keys() {
		keys = append(keys, key.Strokes...)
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
