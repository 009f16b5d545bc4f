package ui

import (
	"reflect"
	"slices"
	"strings"
)

// Key is one row of the key table, from which come the dispatch, the footer, the help and
// docs/reference/keys.md. The first row that applies takes a key.
type Key struct {
	// Name is what the config calls it. Keys that do the same on different screens share a name.
	Name string
	// Strokes are what the operator presses, and defaults what they were before the config changed them.
	Strokes, defaults []string
	Help              string
	Group             string
	// Hint is the footer's word for the key, and Rank its place there. Without a hint it is not shown.
	Hint string
	Rank int
	// Acts says that it reaches an agent, so that read-only mode leaves it unbound.
	Acts bool
	// refusal is said when the key is pressed while it does not apply.
	refusal string

	// BelongsTo reports whether the key is one of a screen's, and Run presses it there.
	BelongsTo          func(Screen) bool
	Run                func(Screen)
	enabled, suggested func(Screen) bool
	// example returns an empty screen of the key's own type, if it has one.
	example func() Screen
}

// Fixed is the name of a key that the config cannot change.
const Fixed = ""

// Label is the first stroke, written the short way. It is empty if the config leaves the key none.
func (k Key) Label() string {
	if len(k.Strokes) == 0 {
		return ""
	}
	return KeyName(k.Strokes[0])
}

// Applies reports whether the key would do anything on a screen now.
func (k Key) Applies(s Screen) bool { return k.BelongsTo(s) && (k.enabled == nil || k.enabled(s)) }

// Hinted reports whether the footer offers the key on a screen now.
func (k Key) Hinted(s Screen) bool {
	return k.Hint != "" && len(k.Strokes) > 0 && k.Applies(s) && (k.suggested == nil || k.suggested(s))
}

// Binding builds a key of the screens of type S, which may be an interface.
type Binding[S any] struct{ key Key }

// Bind makes a key of the screens that run takes. Strokes are separated by spaces, as in "l right space".
func Bind[S any](name, strokes, help string, run func(S)) Binding[S] {
	key := Key{Name: name, Strokes: strings.Fields(strokes), Help: help, Run: func(s Screen) { run(s.(S)) }}
	key.BelongsTo = func(s Screen) bool {
		_, ok := s.(S)
		return ok
	}
	if i := slices.Index(key.Strokes, "space"); i >= 0 {
		key.Strokes[i] = " "
	}
	key.defaults = key.Strokes
	if t := reflect.TypeFor[S](); t.Kind() == reflect.Pointer {
		key.example = func() Screen { return reflect.New(t.Elem()).Interface().(Screen) }
	}
	return Binding[S]{key}
}

// BindIn makes a key of all screens of some kinds, such as the key that opens a page from the panes.
func BindIn(kinds Kind, name, strokes, help string, run func()) Binding[Screen] {
	return Bind(name, strokes, help, func(Screen) { run() }).In(kinds)
}

// In leaves the key to screens of some kinds.
func (b Binding[S]) In(kinds Kind) Binding[S] {
	return b.Where(func(s Screen) bool { return Is(s, kinds) })
}

// Where leaves the key to some screens. The help of the others does not list it.
func (b Binding[S]) Where(has func(Screen) bool) Binding[S] {
	had := b.key.BelongsTo
	b.key.BelongsTo = func(s Screen) bool { return had(s) && has(s) }
	return b
}

// When turns the key off unless a condition holds. The help still lists it.
func (b Binding[S]) When(holds func(S) bool) Binding[S] {
	b.key.enabled = func(s Screen) bool { return holds(s.(S)) }
	return b
}

// Else says why the key is off while the condition of When does not hold.
func (b Binding[S]) Else(why string) Binding[S] {
	b.key.refusal = why
	return b
}

// Hint puts the key in the footer, where lower ranks come first.
func (b Binding[S]) Hint(rank int, word string) Binding[S] {
	b.key.Rank, b.key.Hint = rank, word
	return b
}

// HintWhen is Hint for a key that is worth its room only while a condition holds.
func (b Binding[S]) HintWhen(holds func(S) bool, rank int, word string) Binding[S] {
	b.key.suggested = func(s Screen) bool { return holds(s.(S)) }
	return b.Hint(rank, word)
}

// Acting marks a key that reaches an agent.
func (b Binding[S]) Acting() Binding[S] {
	b.key.Acts = true
	return b
}

func (b Binding[S]) record() Key { return b.key }

// The ranks of the hints that lead to all other keys. The footer always has room for LastHint, and on a pane for both.
const (
	PaletteHint = 98
	LastHint    = 99
)

// The headings that several screens put keys under. A screen may also name a heading of its own.
const (
	GroupAct      = "Act"
	GroupTimeline = "Timeline"
	GroupEvent    = "The selected event"
	GroupSessions = "Sessions"
	GroupViews    = "Views"
	GroupInView   = "In a view"
	GroupDialogs  = "Composer and dialogs"
	GroupMove     = "Move"
	GroupGeneral  = "General"
)

// Group puts keys under a heading of the help.
func Group(heading string, bindings ...interface{ record() Key }) []Key {
	keys := make([]Key, len(bindings))
	for i, binding := range bindings {
		keys[i] = binding.record()
		keys[i].Group = heading
	}
	return keys
}

// Table returns the features' keys and the shared ones, by heading. A screen's own come before the
// shared ones, and so win over them.
func Table(env *Env, features ...Feature) []Key {
	var keys []Key
	for _, feature := range features {
		keys = append(keys, feature.Keys...)
	}
	keys = append(keys, sharedKeys(env)...)
	headings := []string{GroupAct, GroupTimeline, GroupEvent, GroupSessions, GroupViews}
	last := []string{GroupInView, GroupDialogs, GroupMove, GroupGeneral}
	for _, key := range keys {
		if !slices.Contains(headings, key.Group) && !slices.Contains(last, key.Group) {
			headings = append(headings, key.Group)
		}
	}
	headings = append(headings, last...)
	slices.SortStableFunc(keys, func(a, b Key) int { return slices.Index(headings, a.Group) - slices.Index(headings, b.Group) })
	return keys
}

// sharedKeys are those that a screen has by its kind and by the interfaces that it implements.
func sharedKeys(env *Env) []Key {
	rows := func(n int) func(Mover) { return func(m Mover) { m.Move(n) } }
	halfPages := func(n int) func(Mover) { return func(m Mover) { m.Move(n * max(m.PageSize(), 2) / 2) } }
	isForm := func(m Mover) bool {
		_, is := m.(chooser)
		return is
	}
	hasOwnEnd := func(s Screen) bool { return Is(s, Pane) && !env.SessionsFocused() } // the timeline
	return slices.Concat(
		Group(GroupInView,
			Bind("open", "enter", "go there in the timeline", Opener.Open).In(Page).HintWhen(func(o Opener) bool { return !o.Empty() }, 1, "go there"),
			Bind("find", "/", "find in the text", finder.askFind).Where(findable).Hint(7, "find"),
			Bind("next_match", "tab", "the next match", finder.nextMatch).Where(findable).HintWhen(finder.hasMatches, 4, "next match"),
			Bind("close", "esc q h left", "close the view", env.Close).In(Page).Hint(0, "back")),
		Group(GroupDialogs,
			Bind("next_choice", "tab", "form: the field's next choice", chooser.nextChoice).When(chooser.hasChoices).Hint(2, "choose"),
			Bind("accept", "enter", "accept", (*Prompt).accept).Hint(1, "ok"),
			Bind("cancel", "esc ctrl+c", "close; the composer keeps its draft", env.Close).In(Dialog).Hint(6, "close")),
		Group(GroupMove,
			Bind("down", "down j", "down", rows(1)).HintWhen(isForm, 3, "next field"),
			Bind("up", "up k", "up", rows(-1)),
			Bind("page_down", "pgdown", "a page down", halfPages(2)).In(Browsing|TypingPage),
			Bind("page_up", "pgup", "a page up", halfPages(-2)).In(Browsing|TypingPage),
			Bind("half_page_down", "ctrl+d ctrl+f space", "half a page down", halfPages(1)).In(Browsing),
			Bind("half_page_up", "ctrl+u ctrl+b", "half a page up", halfPages(-1)).In(Browsing),
			Bind("top", "g home", "the start", rows(-Farthest)).In(Browsing),
			Bind("bottom", "G end", "the end", rows(Farthest)).In(Browsing).Where(func(s Screen) bool { return !hasOwnEnd(s) })))
}

// KeyName writes a key the short way.
func KeyName(key string) string {
	if short, ok := map[string]string{" ": "space", "up": "↑", "down": "↓", "left": "←", "right": "→"}[key]; ok {
		return short
	}
	return strings.Replace(key, "ctrl+", "^", 1)
}
