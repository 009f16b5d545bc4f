// Package control has the actions that need no text, with their confirmations. It journals every
// ui.Submit, and says how each of the operator's actions ended.
package control

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"reins/actions"
	"reins/internal/event"
	"reins/tui/ui"
)

// Actions checks and journals actions.
type Actions interface {
	Check(context.Context, actions.Request) (actions.Plan, error)
	Submit(context.Context, actions.Request) (event.Entry, error)
	Attach(ctx context.Context, session event.SessionKey, tmuxVariable string) (actions.Attachment, error)
	Wait(ctx context.Context, id int64, onChange func(event.Entry)) (event.Entry, error)
}

type feature struct {
	env     *ui.Env
	actions Actions
	// watched reports whether the operator sees a session's events as they come.
	watched func(event.SessionKey) bool
}

// New returns the keys of the actions.
func New(env *ui.Env, actions Actions, watched func(event.SessionKey) bool) ui.Feature {
	f := feature{env, actions, watched}
	blocked := func(ui.Screen) bool { return env.Session().Status.State == event.StateBlocked }
	return ui.Feature{Handle: f.handle, Keys: ui.Group(ui.GroupAct,
		ui.BindIn(ui.Pane, "interrupt", "i", "interrupt the turn", func() { f.submit(f.request(event.VerbInterrupt)) }).HintWhen(env.Fits(event.VerbInterrupt), 2, "interrupt").Acting(),
		ui.BindIn(ui.Pane, "reset", "r", "reset: a fresh context, from a handoff", f.reset).HintWhen(env.Fits(event.VerbReset), 6, "reset").Acting(),
		ui.BindIn(ui.Pane, "resume", "u", "resume a session that exited or crashed", f.resume).HintWhen(env.Fits(event.VerbResume), 2, "resume").Acting(),
		ui.BindIn(ui.Pane, "attach", "T", "attach: go to the agent's tmux pane", f.goToPane).HintWhen(blocked, 5, "pane"))}
}

func (f feature) handle(message ui.Message) {
	switch m := message.(type) {
	case ui.Submit:
		f.submit(m.Request)
	case ui.Submitted:
		f.env.Queue(func() tea.Msg { // not a load, since it may take hours
			entry, err := f.actions.Wait(f.env.Context, m.Entry.ID, nil)
			return ui.Result(func() { f.sayEnded(entry, err) })
		})
	}
}

func (f feature) request(verb event.Verb) actions.Request {
	return f.env.Request(f.env.Open.Key(), verb)
}

// confirmed is a request for a choice of confirm, which shows what the successor would lose.
func (f feature) confirmed(verb event.Verb) actions.Request {
	request := f.request(verb)
	request.DropFlags = true
	return request
}

func (f feature) submit(request actions.Request) {
	ui.Load(f.env, nil, func(ctx context.Context) (event.Entry, error) { return f.actions.Submit(ctx, request) },
		func(entry event.Entry) { f.env.Send(ui.Submitted{Entry: entry}) })
}

func (f feature) choice(key, label string, request actions.Request) ui.Choice {
	return ui.Choice{Key: key, Label: label, Run: func() { f.submit(request) }}
}

// sayEnded says how an action ended, since the operator may be looking elsewhere by now.
func (f feature) sayEnded(entry event.Entry, err error) {
	switch {
	case err != nil:
		f.env.Say("✗ " + err.Error())
	case entry.OfferLog && !ui.Is(f.env.Focused(), ui.Dialog|ui.Typing):
		request := f.env.Request(entry.Session, event.VerbReset)
		request.Source, request.DropFlags = actions.FromLog, true // the reset was confirmed before
		// The menu comes unasked, so its key is one that means nothing elsewhere.
		f.env.Show(f.env.Menu("The agent wrote no handoff", entry.Reason+". Its context is untouched.",
			f.choice("B", "build a handoff from the log, and reset", request)))
	case entry.Attach != "":
		f.env.Say("the agent now runs in tmux: " + actions.AttachText(entry))
	case entry.Status == event.StatusFailed || entry.Status == event.StatusUnconfirmed:
		f.env.Say(fmt.Sprintf("✗ %s %s: %s", entry.Verb, entry.Status, entry.Reason))
	case !f.watched(entry.Session):
		f.env.Say(fmt.Sprintf("%s %s", entry.Verb, entry.Status))
	}
}

// confirm offers the choices once it is known that the request is possible, and how it would go.
func (f feature) confirm(request actions.Request, verb, text string, choices ...ui.Choice) {
	title := verb + " " + f.env.Title(request.Session) + "?"
	ui.Load(f.env, &f.env.Preparing, func(ctx context.Context) (actions.Plan, error) { return f.actions.Check(ctx, request) },
		func(plan actions.Plan) { f.env.Offer(f.env.Menu(title, ui.Paragraphs(text, plan.Why), choices...)) })
}

func (f feature) reset() {
	const text = "A fresh context starts from a handoff file, with your corrections. The history stays here."
	asking, fromLog := f.confirmed(event.VerbReset), f.confirmed(event.VerbReset)
	fromLog.Source = actions.FromLog
	built := f.choice("l", "reset with a handoff built from the log", fromLog)
	if state := f.env.Session().Status.State; state.Live() && state != event.StateLimited {
		f.confirm(asking, "Reset", text, f.choice("y", "reset: ask the agent for a handoff", asking), built)
	} else {
		f.confirm(fromLog, "Reset", text, built)
	}
}

func (f feature) resume() {
	request := f.confirmed(event.VerbResume)
	f.confirm(request, "Resume", "A new process carries on this session, with its context.", f.choice("y", "resume", request))
}

// goToPane switches to the agent's pane from inside its tmux server, and otherwise lends it the terminal.
func (f feature) goToPane() {
	key, inside := f.env.Open.Key(), f.env.Getenv("TMUX")
	ui.Load(f.env, nil, func(ctx context.Context) (actions.Attachment, error) { return f.actions.Attach(ctx, key, inside) },
		func(way actions.Attachment) {
			if way.Pane.IsZero() {
				f.env.RunProgram(way.Command)
			} else {
				f.env.Perform(way.Pane.Focus, func() {})
			}
		})
}
