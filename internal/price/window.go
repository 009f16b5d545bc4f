package price

import (
	"cmp"
	"fmt"
	"strings"

	"reins/internal/event"
)

// Window is the size of a context window.
type Window struct {
	Tokens int64
	// Guessed says that neither the log, the config nor the table settles it.
	Guessed bool
}

// Window returns a session's window, which is never smaller than what it holds. It is zero for a
// session whose log tells nothing of its model.
func (t *Table) Window(facts event.Facts) Window {
	const usual, large = 200_000, 1_000_000
	if facts.Model == "" && facts.ContextTokens == 0 && facts.ContextWindow == 0 {
		return Window{}
	}
	model := t.match(facts.Model)
	window := Window{Tokens: cmp.Or(model.override.ContextWindow, facts.ContextWindow)}
	if window.Tokens == 0 {
		listing, _ := t.catalogue().on(today(), model.name)
		window = Window{Tokens: cmp.Or(listing.Window, usual), Guessed: listing.Window == 0 || windowVaries(model.name)}
		if facts.ContextTokens > window.Tokens {
			window = Window{Tokens: max(large, window.Tokens), Guessed: true}
		}
	}
	window.Tokens = max(window.Tokens, facts.ContextTokens)
	return window
}

// windowVaries knows the models that are also sold with a larger window under the same name.
func windowVaries(name string) bool {
	return strings.HasPrefix(name, "claude-sonnet-4") || name == "claude-opus-4-6"
}

// Percent gives how full the window is as "71%", or "~71%" if it is guessed, or "" without one.
func (w Window) Percent(tokens int64) string {
	switch {
	case w.Tokens == 0:
		return ""
	case w.Guessed:
		return fmt.Sprintf("~%d%%", 100*tokens/w.Tokens)
	}
	return fmt.Sprintf("%d%%", 100*tokens/w.Tokens)
}
