// Package uitest runs one screen's package alone, with no shell, archive or terminal.
package uitest

import (
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"reins/internal/event"
	"reins/internal/price"
	"reins/tui/catalog"
	"reins/tui/look"
	"reins/tui/ui"
)

// Shell stands in for the shell at 80×24, with one session open. It runs each load to its end before
// it returns, so it does not suit work that waits, such as ui.Loop.After.
type Shell struct {
	Env *ui.Env
	// Session is the open one.
	Session event.Session

	t       *testing.T
	feature ui.Feature
	screens []ui.Screen
	sent    []ui.Message
}

// New returns a shell with the feature that add makes.
func New(t *testing.T, add func(*ui.Env) ui.Feature) *Shell {
	s := &Shell{t: t, screens: []ui.Screen{pane{}}, Session: event.Session{Key: event.SessionKey{Agent: "test", ID: "open"}, LastSeq: 1}}
	s.Env = &ui.Env{Shell: s, Open: s, Loop: ui.Loop{Context: t.Context()}, Theme: look.NewTheme(termenv.Ascii, look.Dark),
		Now: time.Now(), Catalog: catalog.New(), Prices: price.New(nil), Getenv: func(string) string { return "" }}
	s.Env.Catalog.Put(s.Session)
	s.feature = add(s.Env)
	return s
}

// pane is what has the keyboard until a screen is shown.
type pane struct{}

func (pane) Kind() ui.Kind           { return ui.Pane }
func (pane) Arrange(look.Rect)       {}
func (pane) View(look.Rect) look.Box { return look.Box{} }

func (s *Shell) Focused() ui.Screen     { return s.screens[len(s.screens)-1] }
func (*Shell) SessionsFocused() bool    { return false }
func (*Shell) Area(ui.Screen) look.Rect { return look.Rect{Y: 1, W: 80, H: 22} }
func (s *Shell) Keys() []ui.Key         { return ui.Table(s.Env, s.feature) }
func (s *Shell) Key() event.SessionKey  { return s.Session.Key }
func (s *Shell) Chain() []event.Session { return []event.Session{s.Session} }

func (s *Shell) Send(message ui.Message) {
	s.sent = append(s.sent, message)
	switch m := message.(type) {
	case ui.Show:
		s.screens = append(s.screens, m.Screen)
	case ui.Close:
		s.screens = slices.DeleteFunc(s.screens, func(open ui.Screen) bool { return open == m.Screen })
		if closer, ok := m.Screen.(ui.Closer); ok {
			closer.Closed()
		}
	}
	if s.feature.Handle != nil {
		s.feature.Handle(message)
	}
	if handler, ok := s.Focused().(ui.Handler); ok {
		handler.Handle(message)
	}
}

func (s *Shell) settle() {
	for {
		s.Focused().Arrange(s.Area(nil))
		commands := s.Env.TakeCommands()
		if len(commands) == 0 {
			return
		}
		for _, command := range commands {
			if apply, ok := command().(ui.Result); ok {
				apply()
			}
		}
	}
}

// Key returns the key of this name, or else the name as typed text.
func Key(name string) tea.KeyMsg {
	for kind := tea.KeyF20; kind <= tea.KeyBackspace; kind++ {
		if key := (tea.KeyMsg{Type: kind}); kind != tea.KeyRunes && key.String() == name {
			return key
		}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// Press presses keys, or types text.
func (s *Shell) Press(keys ...string) *Shell {
	for _, name := range keys {
		s.Env.Press(Key(name))
		s.settle()
	}
	return s
}

// See checks that the screen with the keyboard shows each text.
func (s *Shell) See(texts ...string) *Shell {
	s.t.Helper()
	s.settle()
	area := s.Area(nil)
	frame := ansi.Strip(strings.Join(s.Env.Theme.Draw(s.Focused().View(area), area.W, area.H), "\n"))
	for _, text := range texts {
		if !strings.Contains(frame, text) {
			s.t.Errorf("the screen does not show %q:\n%s", text, frame)
		}
	}
	return s
}

// Sent returns the messages of one type that were sent so far.
func Sent[M ui.Message](s *Shell) (messages []M) {
	for _, message := range s.sent {
		if m, ok := message.(M); ok {
			messages = append(messages, m)
		}
	}
	return messages
}
