// Package palette finds any key's action by name, and runs it.
package palette

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"reins/internal/safetext"
	"reins/tui/look"
	"reins/tui/ui"
)

// Timeline is the pane that the palette can also send to a time or an event.
type Timeline interface {
	ui.Screen
	IsPlace(text string) bool
	GoTo(text string)
}

type command struct {
	key, help string
	// words are what it is found by, in lower case, each after a space.
	words string
	run   func()
}

type dialog struct {
	ui.List[command]
	env   *ui.Env
	input ui.Input
	all   []command
	// goTo gives the command for a text that is a place in the timeline.
	goTo func(text string) []command
	// chosen says that the operator has typed or moved. Until then, enter may have been typed ahead.
	chosen bool
}

// New returns the palette. From either pane it offers the keys of both.
func New(env *ui.Env, sessions ui.Screen, timeline Timeline) ui.Feature {
	open := func(under ui.Screen) {
		d := &dialog{env: env, input: env.NewInput(""), goTo: func(string) []command { return nil }}
		d.add(under, func() {})
		if ui.Is(under, ui.Pane) {
			toTimeline := func() { env.Send(ui.Focus{}) }
			d.add(timeline, toTimeline)
			d.add(sessions, func() { env.Send(ui.Focus{Sessions: true}) })
			d.goTo = func(text string) []command {
				if !timeline.IsPlace(text) {
					return nil
				}
				return []command{{key: env.KeyFor("go_to"), help: "go to " + safetext.Line(text), run: func() { toTimeline(); timeline.GoTo(text) }}}
			}
		}
		d.Items = d.all
		env.Show(d)
	}
	return ui.Feature{Keys: append(
		ui.Group(ui.GroupGeneral, ui.Bind("palette", ":", paletteHelp, open).In(ui.Welcome|ui.Browsing).Hint(ui.PaletteHint, "commands")),
		ui.Group(ui.GroupDialogs, ui.Bind("accept", "enter", "palette: run the command", (*dialog).run).Hint(1, "run"))...)}
}

const paletteHelp = "find a command by name, or go to a time or an event number"

// add lists what each key would do on a screen now. Focus gives that screen the keyboard.
func (d *dialog) add(screen ui.Screen, focus func()) {
	taken := map[string]bool{}
	for _, key := range d.env.Keys() {
		name := key.Label()
		if !key.Applies(screen) || taken[name] || key.Help == paletteHelp {
			continue
		}
		taken[name] = name != ""
		if !slices.ContainsFunc(d.all, func(c command) bool { return c.help == key.Help }) {
			words := strings.ToLower(" " + key.Help + " " + key.Hint + " " + key.Group + " " + key.Name)
			d.all = append(d.all, command{name, key.Help, words, func() { focus(); key.Run(screen) }})
		}
	}
}

func (*dialog) Kind() ui.Kind { return ui.TypingDialog }

func (d *dialog) Move(by int) {
	d.chosen = true
	d.List.Move(by)
}

func (d *dialog) Type(key tea.KeyMsg) {
	d.input.Type(key)
	text := strings.TrimSpace(d.input.Value())
	d.chosen, d.Cursor, d.Items = text != "", 0, append(d.goTo(text), matching(d.all, text)...)
}

// matching returns the commands that have every word. First come those whose name starts with the
// text, then those in which each word starts a word.
func matching(all []command, text string) []command {
	words := strings.Fields(strings.ToLower(text))
	lacks := func(c command, before string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(c.words, before+word) })
	}
	rank := func(c command) int {
		return slices.Index([]bool{strings.HasPrefix(c.words, " "+strings.Join(words, " ")), !lacks(c, " "), true}, true)
	}
	found := slices.DeleteFunc(slices.Clone(all), func(c command) bool { return lacks(c, "") })
	slices.SortStableFunc(found, func(a, b command) int { return rank(a) - rank(b) })
	return found
}

func (d *dialog) run() {
	if c, ok := d.Selected(); ok {
		d.env.Close(d)
		if d.chosen {
			c.run()
		}
	}
}

// rows stays the same while the list shrinks, so that the line being typed does not move.
func rows(area look.Rect) int { return look.Clamp(area.H-3, 1, 12) }

func (d *dialog) Arrange(area look.Rect) {
	d.input.Fit(ui.DialogWidth(area) - 7)
	d.Fit(2, rows(area), 1)
}

func (d *dialog) View(area look.Rect) look.Box {
	t, width := d.env.Theme, ui.DialogWidth(area)-2
	list := d.Rows(t, width, func(c command) []string { return []string{look.Spread(c.help, t.Title(c.key), width-2)} })
	if d.Empty() {
		list = []string{t.Dim(look.Cut(" No command here has these words.", width))}
	}
	return look.Box{Title: t.Bold("Commands"), Status: t.Dim(d.Position()),
		Body: append([]string{t.Accent(" › ") + d.input.View()}, look.Fill(list, rows(area))...)}
}
