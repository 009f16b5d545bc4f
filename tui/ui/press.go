package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

// Press gives a key to the screen that has the keyboard: to the first of its bindings that applies,
// or else as typed text.
func (e *Env) Press(key tea.KeyMsg) {
	name, screen := key.String(), e.Focused()
	if key.Type == tea.KeyRunes && !key.Alt && Is(screen, Typing) {
		key.Paste = true // or the word "up" would be taken for a key
	} else {
		for _, bound := range e.Keys() {
			if slices.Contains(bound.Strokes, name) && bound.Applies(screen) {
				bound.Run(screen)
				return
			}
		}
	}
	if typist, ok := screen.(Typist); ok {
		typist.Type(key)
	}
}

// Activate does what enter does by default, whichever key the config has given that.
func (e *Env) Activate() {
	for _, bound := range e.Keys() {
		if screen := e.Focused(); slices.Contains(bound.defaults, "enter") && bound.Applies(screen) {
			bound.Run(screen)
			return
		}
	}
}
