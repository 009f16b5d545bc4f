// Package marked lets the operator mark several sessions in the list, and act on them all.
package marked

import (
	"context"
	"strings"

	"reins/actions"
	"reins/internal/event"
	"reins/internal/human"
	"reins/tui/ui"
)

type feature struct {
	env     *ui.Env
	actions Actions
}

// New returns the keys for marks. They work only in the list of sessions, where the marks are seen,
// and must come before the same keys for the open session. The help lists them only while there are marks.
func New(env *ui.Env, actions Actions, list ui.Screen) ui.Feature {
	f := feature{env, actions}
	bind := func(name, strokes, help string, run func()) ui.Binding[ui.Screen] {
		return ui.BindIn(ui.Pane, name, strokes, help, run).Where(func(s ui.Screen) bool { return s == list })
	}
	some := func(ui.Screen) bool { return len(env.Catalog.Marked()) > 0 }
	confirming := func(verb event.Verb) func() { return func() { f.confirm(verb) } }
	return ui.Feature{Handle: f.handle, Keys: append(ui.Group(ui.GroupAct,
		bind("steer", "s", "steer the marked sessions", f.steer).Where(some).Hint(0, "steer marked").Acting(),
		bind("interrupt", "i", "interrupt the marked sessions", confirming(event.VerbInterrupt)).Where(some).Hint(0, "interrupt marked").Acting(),
		bind("reset", "r", "reset the marked sessions", confirming(event.VerbReset)).Where(some).Acting(),
		bind("resume", "u", "resume the marked sessions", confirming(event.VerbResume)).Where(some).Acting(),
	), ui.Group(ui.GroupSessions,
		bind("mark", "x", "mark or unmark the session; an action then goes to all that are marked", f.toggle).Hint(5, "mark"),
		bind("mark_running", "*", "mark all that run", f.markRunning),
		bind("clear", "esc", "unmark all", f.unmarkAll).Where(some).Hint(1, "unmark"),
	)...)}
}

func (f feature) toggle() {
	marks, key := f.env.Catalog.Marks, f.env.Session().Key
	if marks[key] {
		delete(marks, key)
	} else {
		marks[key] = true
	}
}

func (f feature) markRunning() {
	for _, s := range f.env.Catalog.Active {
		if s.Status.State.Live() {
			f.env.Catalog.Marks[s.Key] = true
		}
	}
}

func (f feature) unmarkAll() { clear(f.env.Catalog.Marks) }

func (f feature) steer() {
	keys := f.env.Catalog.Marked()
	f.env.Send(ui.Steer{Session: keys[0], Also: keys[1:]})
}

// confirm names the sessions, since a filter may hide some of them.
func (f feature) confirm(verb event.Verb) {
	keys := f.env.Catalog.Marked()
	titles := make([]string, len(keys))
	for i, key := range keys {
		titles[i] = f.env.Title(key)
	}
	label := string(verb) + " " + human.Plural(len(keys), "session")
	show := func(warning string) {
		request := actions.Request{Verb: verb, DropFlags: warning != ""}
		submit := func() { f.env.Send(ui.SubmitEach{Request: request, Sessions: keys}) }
		text := strings.TrimSpace(warning + "\n\n" + strings.Join(titles, "\n"))
		f.env.Show(f.env.Menu(strings.ToUpper(label[:1])+label[1:]+"?", text, ui.Choice{Key: "y", Label: label, Run: submit}))
	}
	if !actions.FindVerb(verb).ReplacesProcess {
		show("")
		return
	}
	ui.Load(f.env, &f.env.Preparing, func(ctx context.Context) (string, error) { return ui.WarnOfLostFlags(ctx, f.actions, verb, keys), nil }, show)
}
