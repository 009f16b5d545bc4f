package ui

import (
	"cmp"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

// Press gives a key to the screen that has the keyboard: to the first of its bindings that applies,
// or else as typed text. Of a key that does nothing it says why.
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
	typist, types := screen.(Typist)
	switch why := e.whyIdle(name, screen); {
	case why != "":
		e.Say(why)
	case types:
		typist.Type(key)
	case Is(screen, Browsing):
		e.SayNoSuchKey(key)
	}
}

// SayNoSuchKey answers a character that the screen has no use for.
func (e *Env) SayNoSuchKey(key tea.KeyMsg) {
	if key.Type == tea.KeyRunes && !key.Paste {
		e.Say(fmt.Sprintf("%s is not a key of this screen; %s lists them", key, e.KeyFor("help")))
	}
}

// whyIdle explains a stroke that the screen has, but not now. Esc is pressed to be sure, and needs no answer.
func (e *Env) whyIdle(stroke string, screen Screen) string {
	if !Is(screen, Browsing) || stroke == "esc" {
		return ""
	}
	isPressed := func(k Key) bool { return slices.Contains(k.Strokes, stroke) && k.BelongsTo(screen) }
	if slices.ContainsFunc(e.withheld, isPressed) {
		return "reins is read-only, so " + Spelled(stroke) + " is off"
	}
	if i := slices.IndexFunc(e.Keys(), isPressed); i >= 0 {
		key := e.Keys()[i]
		return cmp.Or(key.refusal, fmt.Sprintf("%s does not apply now (%s)", Spelled(stroke), key.Help))
	}
	return ""
}

// Withhold returns the keys without those that reach an agent.
func (e *Env) Withhold(keys []Key) (left []Key) {
	for _, key := range keys {
		if key.Acts {
			e.withheld = append(e.withheld, key)
		} else {
			left = append(left, key)
		}
	}
	return left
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
