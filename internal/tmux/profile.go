package tmux

import (
	"regexp"
	"strconv"
	"sync"
	"time"
)

// View is what a rule says that a screen shows.
type View string

// The views. Text is typed only into ViewReady, and a yes is given only in ViewPermission or to AsksTrust.
const (
	ViewUnknown    View = ""
	ViewReady      View = "an empty input box"
	ViewDraft      View = "an input box that holds a draft"
	ViewWorking    View = "work in progress"
	ViewPermission View = "a permission dialog"
	ViewDialog     View = "a dialog"
)

// Subject is what a dialog asks about.
type Subject string

// The subjects.
const (
	AsksPlan     Subject = "plan"
	AsksQuestion Subject = "question"
	AsksTrust    Subject = "trust"
)

// Rule recognises a screen. Its patterns are regular expressions; an empty one matches anything.
type Rule struct {
	// Name is what `reins doctor SESSION` prints when the rule fires.
	Name string
	View View
	// Asks says what a dialog is about, unless it is a plain permission or not known.
	Asks Subject
	// Title is matched against the pane's title, and the others against the fields of Screen with their names.
	Title, Text, Bright, Styled string
}

// Key is a key press, by tmux's name for it, such as "Escape" or "C-s".
type Key struct {
	Name string
	// Option, in place of Name, is a pattern for the text of a dialog's option. The key is that option's
	// digit, since the order of options changes with the tool, the mode and the version.
	Option string
	// If and Unless, when set, are patterns that Screen.Text must and must not match for the key to be pressed.
	If, Unless string
	// IfStyled is If for Screen.Styled.
	IfStyled string
}

// Profile is all that reins knows of one agent's terminal interface, as data.
type Profile struct {
	// Rules are tried in order, so dialogs come first. A screen that none matches gets no text.
	Rules []Rule
	// Blank, if set, recognises a screen that has no conversation on it. Only its patterns count.
	Blank Rule
	// Interrupt, Approve and Deny are the keys for each. Without keys, it cannot be done by tmux.
	Interrupt, Approve, Deny []Key
	Dialogs                  Dialogs
	// ClearRestored empties the input box, for an agent that puts the prompt back there when it is interrupted.
	// Its conditions are for the screen before the interrupt.
	ClearRestored Key
	// Stash puts a draft aside so that it returns after the next prompt. Without it, or if none of
	// its keys applies, nothing is typed while there is a draft.
	Stash []Key
	// BeforeText is pressed in an empty input box before a paste, such as to leave vim's normal mode.
	BeforeText []Key
	// Erase names a key that deletes a line of the input box, and does nothing in a dialog. Without it,
	// a text that was pasted as the agent woke stays in the box until the turn ends.
	Erase string
	// EnterDelay is the least time between a paste and Enter.
	EnterDelay time.Duration
	// DialogDelay is how long a new dialog ignores keys, so that typing ahead does not answer it.
	DialogDelay time.Duration
	// Clear is the command that starts a new session in the same process, such as "/clear". Set it
	// only if the Finder then reports the new session at once; otherwise a reset starts a new process.
	Clear string
}

// Recognise returns the first rule that matches the screen, or the zero rule.
func (p *Profile) Recognise(screen Screen) Rule {
	for _, rule := range p.Rules {
		if rule.matches(screen) {
			return rule
		}
	}
	return Rule{}
}

// IsBlank reports whether the screen is known to have no conversation on it.
func (p *Profile) IsBlank(screen Screen) bool { return p.Blank != Rule{} && p.Blank.matches(screen) }

func (r Rule) matches(screen Screen) bool {
	return matches(r.Title, screen.Title) && matches(r.Text, screen.Text) && matches(r.Bright, screen.Bright) && matches(r.Styled, screen.Styled)
}

// Applicable returns the names of the keys that apply on this screen.
func Applicable(keys []Key, screen Screen) []string {
	var names []string
	for _, key := range keys {
		if key.Option != "" {
			if option, _ := key.OptionOn(screen); option.Number >= 1 && option.Number <= 9 {
				names = append(names, strconv.Itoa(option.Number))
			}
		} else if key.applies(screen) {
			names = append(names, key.Name)
		}
	}
	return names
}

func (k Key) applies(screen Screen) bool {
	return matches(k.If, screen.Text) && matches(k.IfStyled, screen.Styled) && (k.Unless == "" || !matches(k.Unless, screen.Text))
}

// OptionOn returns the option that the key picks on this screen, if it names one.
func (k Key) OptionOn(screen Screen) (Option, bool) {
	if k.Option == "" || !k.applies(screen) {
		return Option{}, false
	}
	return screen.Dialog().Find(k.Option)
}

// patterns holds each pattern from its first use on, so that no command pays for all of them.
var patterns sync.Map

func compiled(pattern string) *regexp.Regexp {
	known, ok := patterns.Load(pattern)
	if !ok {
		known, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return known.(*regexp.Regexp)
}

func matches(pattern, text string) bool { return compiled(pattern).MatchString(text) }

// Find returns what the first group of a pattern matches in Screen.Text, or "".
func (s Screen) Find(pattern string) string {
	if groups := compiled(pattern).FindStringSubmatch(s.Text); len(groups) > 1 {
		return groups[1]
	}
	return ""
}
