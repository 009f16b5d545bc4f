package ui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"reins/internal/human"
)

// Rebind gives keys the strokes that the config has for their names. Screens are those that have no
// key of their own type, or whose keys ask for that very screen.
func Rebind(keys []Key, changes map[string][]string, screens ...Screen) error {
	var names []string
	for _, key := range keys {
		if key.Name != Fixed {
			names = append(names, key.Name)
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("keys.%s: no key has this name%s", name, cmp.Or(human.DidYouMean(name, names), "; docs/reference/keys.md lists the names"))
		}
		strokes, err := readStrokes(changes[name])
		if err != nil {
			return fmt.Errorf("keys.%s: %w", name, err)
		}
		for i := range keys {
			if keys[i].Name == name {
				keys[i].Strokes = strokes
			}
		}
	}
	for _, key := range keys {
		if key.example != nil {
			screens = append(screens, key.example())
		}
	}
	for _, key := range keys {
		if _, changed := changes[key.Name]; changed {
			if err := key.check(keys, screens); err != nil {
				return fmt.Errorf("keys.%s: %w", key.Name, err)
			}
		}
	}
	return nil
}

// check refuses a changed key that could never be pressed, or that would take a stroke from another.
// Two keys that share a stroke by default are made to take turns, and may go on sharing that one.
func (k Key) check(keys []Key, screens []Screen) error {
	var clashes []string
	for _, screen := range screens {
		if !k.BelongsTo(screen) {
			continue
		}
		typing := Is(screen, Typing)
		strokes := slices.DeleteFunc(slices.Clone(k.Strokes), func(stroke string) bool { return typing && isText(stroke) })
		if len(strokes) == 0 && len(k.Strokes) > 0 {
			return fmt.Errorf("it is also used where you type, and there %q is text; add a key such as ctrl+x or f2", k.Strokes[0])
		}
		for _, other := range keys {
			for _, stroke := range strokes {
				byDefault := slices.Contains(k.defaults, stroke) && slices.Contains(other.defaults, stroke)
				if other.Name != k.Name && !byDefault && other.takes(stroke) && other.BelongsTo(screen) {
					clashes = append(clashes, other.owning(stroke))
				}
			}
		}
	}
	if len(clashes) > 0 {
		return fmt.Errorf("%s", clashes[0])
	}
	return nil
}

// takes also knows the digits, which are one key of the table.
func (k Key) takes(stroke string) bool {
	return slices.Contains(k.Strokes, stroke) || slices.Contains(k.Strokes, "1-9") && len(stroke) == 1 && "1" <= stroke && stroke <= "9"
}

func (k Key) owning(stroke string) string {
	if k.Name == Fixed {
		return fmt.Sprintf("%q is taken (%s), and that cannot be changed; choose another key", Spelled(stroke), k.Help)
	}
	return fmt.Sprintf("%q is also the key of %s (%s); choose another, or change keys.%[2]s too", Spelled(stroke), k.Name, k.Help)
}

func isText(stroke string) bool { return stroke != " " && utf8.RuneCountInString(stroke) == 1 }

// readStrokes turns the config's spelling of keys into Bubble Tea's.
func readStrokes(written []string) (strokes []string, _ error) {
	named := namedStrokes()
	for _, text := range written {
		stroke, alt := strings.CutPrefix(text, "alt+")
		letter, size := utf8.DecodeRuneInString(stroke)
		if character := size > 0 && size == len(stroke) && unicode.IsPrint(letter); !character && !slices.Contains(named, stroke) {
			return nil, fmt.Errorf("%q is not a key that a terminal sends%s", text, strokeMeant(stroke, named))
		}
		if stroke == "space" {
			stroke = " "
		}
		if alt {
			stroke = "alt+" + stroke
		}
		strokes = append(strokes, stroke)
	}
	return strokes, nil
}

func namedStrokes() []string {
	named := []string{"space"}
	for key := tea.KeyF20; key <= tea.KeyBackspace; key++ {
		if name := key.String(); len(name) > 1 && key != tea.KeyRunes {
			named = append(named, name)
		}
	}
	return named
}

func strokeMeant(stroke string, named []string) string {
	lower := strings.ReplaceAll(strings.ToLower(stroke), "-", "+")
	meant := map[string]string{"ctrl+i": "tab", "ctrl+m": "enter", "ctrl+[": "esc", "escape": "esc", "return": "enter", "pageup": "pgup", "pagedown": "pgdown"}[lower]
	if letter, shifted := strings.CutPrefix(lower, "shift+"); shifted && len(letter) == 1 {
		meant = strings.ToUpper(letter)
	}
	for _, spelling := range []string{lower, strings.Replace(lower, "^", "ctrl+", 1), strings.Replace(lower, "c+", "ctrl+", 1)} {
		if slices.Contains(named, spelling) {
			meant = spelling
		}
	}
	if meant != "" {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	return `; write a character, or a name such as "enter", "space", "f2", "ctrl+x" or "alt+x", and several as a list`
}

// Spelled writes a stroke as the config does.
func Spelled(stroke string) string { return strings.Replace(stroke, " ", "space", 1) }

// KeyFor writes the key of a name, for a sentence that tells the operator to press it.
func (e *Env) KeyFor(name string) string {
	for _, key := range e.Keys() {
		if key.Name == name && len(key.Strokes) > 0 {
			return Spelled(key.Strokes[0])
		}
	}
	return "the command " + name
}
