// Package guardform is the dialog that sets the open session's guard.
package guardform

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"reins/actions/guard"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/tui/ui"
)

// Guards reads and changes a session's guard.
type Guards interface {
	Get(context.Context, event.SessionKey) (guard.Guard, error)
	Set(context.Context, event.SessionKey, guard.Settings) (warnings []string, err error)
}

// form has a field for each of guard.Fields. An empty one leaves the setting to its default.
type form struct {
	ui.Form
	guards  Guards
	session event.SessionKey
	current guard.Guard
	saving  ui.Slot
}

// New returns the form and its keys.
func New(env *ui.Env, guards Guards) ui.Feature {
	live := func(ui.Screen) bool { return env.Session().Status.State.Live() }
	return ui.Feature{Keys: append(ui.Group(ui.GroupAct,
		ui.BindIn(ui.Pane, "guard", "$", "set the guard: budgets, breakers, rotation", func() { open(env, guards) }).HintWhen(live, 10, "guard").Acting(),
	), ui.Group(ui.GroupDialogs,
		ui.Bind("accept", "enter", "guard: set what was changed", (*form).save).Hint(1, "set"),
	)...)}
}

func open(env *ui.Env, guards Guards) {
	f := &form{Form: ui.Form{Env: env, Title: env.Heading("Guard"), NameWidth: 22, ValueWidth: 12}, guards: guards, session: env.Open.Key()}
	ui.Load(env, &env.Preparing, func(ctx context.Context) (guard.Guard, error) { return guards.Get(ctx, f.session) }, func(current guard.Guard) {
		f.current = current
		for _, field := range guard.Fields() {
			f.Items = append(f.Items, &ui.Field{
				Name:    string(field.Key),
				Help:    fmt.Sprintf("%s (%s)", field.Help, cmp.Or(strings.Join(field.Choices, ", "), field.Takes)),
				Choices: field.Choices,
				Aside:   func(value string) string { return f.aside(field.Key, value) },
				Input:   env.NewInput(current.Own[field.Key]),
			})
		}
		env.Offer(f)
	})
}

// aside says how much of a budget is used, or what holds while a field is empty.
func (f *form) aside(key guard.Key, value string) string {
	if meter, set := f.current.Meter(key); set {
		return meter.String()
	}
	if value == "" && f.current.Own[key] == "" {
		return safetext.Line(fmt.Sprintf("%s (%s)", f.current.Settings[key], f.current.Sources[key]))
	}
	return ""
}

func (f *form) save() {
	changes := guard.Settings{}
	for i, field := range guard.Fields() {
		value := strings.TrimSpace(f.Items[i].Value())
		if value == f.current.Own[field.Key] {
			continue
		}
		if err := field.Validate(value); err != nil && value != "" {
			f.Problem, f.Cursor = err, i
			return
		}
		changes[field.Key] = value
	}
	if len(changes) == 0 {
		f.Env.Close(f)
		return
	}
	ui.Try(f.Env, &f.saving, func(ctx context.Context) ([]string, error) { return f.guards.Set(ctx, f.session, changes) }, f.saved)
}

func (f *form) saved(warnings []string, refusal error) {
	f.Problem = refusal
	if refusal != nil || f.Env.Focused() != ui.Screen(f) {
		return
	}
	f.Env.Close(f)
	f.Env.Send(ui.OversightChanged{})
	f.Env.Say("the guard is set")
	if len(warnings) > 0 {
		f.Env.Show(f.Env.Menu("The guard is set, but", strings.Join(warnings, "\n\n")))
	}
}
