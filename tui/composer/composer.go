// Package composer is the dialog in which a steer or a restart's prompt is written.
package composer

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"

	"reins/actions"
	"reins/internal/event"
	"reins/store"
	"reins/tui/look"
	"reins/tui/ui"
)

// Actions checks and journals what is written.
type Actions interface {
	Check(context.Context, actions.Request) (actions.Plan, error)
	Submit(context.Context, actions.Request) (event.Entry, error)
	Brief(context.Context, event.SessionKey) (actions.Brief, error)
}

type feature struct {
	env     *ui.Env
	actions Actions
	inputs  ui.Inputs
	// drafts are the texts of composers that were closed unsent.
	drafts map[draftKey]string
}

type draftKey struct {
	session event.SessionKey
	verb    event.Verb
}

type dialog struct {
	feature
	request actions.Request
	// also are further sessions that get the steer.
	also  []event.SessionKey
	title string
	field textarea.Model
	// given is text that came whole, and shown is what the field made of it, such as spaces for tabs.
	// Until it is edited, given is what is sent.
	given, shown string
	recall       ui.Recall
	height       int

	plan              actions.Plan
	planErr, sendErr  error
	checking, sending ui.Slot
}

// New returns the composer and its keys.
func New(env *ui.Env, actions Actions, inputs ui.Inputs) ui.Feature {
	f := feature{env, actions, inputs, map[draftKey]string{}}
	steer := func() { f.steer(env.Open.Key(), "") }
	return ui.Feature{Handle: f.handle, Unsent: f.unsent, Keys: append(ui.Group(ui.GroupAct,
		ui.BindIn(ui.Pane|ui.Steerable, "steer", "s", "steer: write to the agent", steer).HintWhen(env.Fits(event.VerbSteer), 2, "steer").Acting(),
		ui.BindIn(ui.Pane, "restart", "R", "restart: edit the first prompt and begin again", f.restart).HintWhen(env.Fits(event.VerbRestart), 7, "restart").Acting(),
	), ui.Group(ui.GroupDialogs,
		ui.Bind("send", "enter", "send", (*dialog).submit).Hint(1, "send"),
		ui.Bind("new_line", "ctrl+j alt+enter", "a new line", func(d *dialog) { d.Type(tea.KeyMsg{Type: tea.KeyEnter}) }).Hint(2, "new line"),
		ui.Bind("steer_timing", "tab", "when: next step, now, or after the turn", (*dialog).nextTiming).When((*dialog).steers).Hint(3, "when"),
		ui.Bind("editor", "ctrl+g", "edit in $VISUAL or $EDITOR", (*dialog).edit).Hint(4, "editor"),
		ui.Bind("earlier", "ctrl+p", "the steer before; also ↑ on the first line", func(d *dialog) { d.step(1) }).When((*dialog).steers).Hint(5, "earlier"),
		ui.Bind("later", "ctrl+n", "the steer after", func(d *dialog) { d.step(-1) }).When((*dialog).steers),
	)...)}
}

func (f feature) handle(message ui.Message) {
	if m, ok := message.(ui.Steer); ok {
		d := f.steer(m.Session, m.Text)
		if len(m.Also) > 0 {
			d.also, d.title = m.Also, fmt.Sprintf("%s and %d more", d.title, len(m.Also))
		}
	}
}

func (f feature) unsent() (what []string) {
	for key, draft := range f.drafts {
		if key.verb == event.VerbSteer && strings.TrimSpace(draft) != "" {
			what = append(what, "a steer for "+f.env.Title(key.session))
		}
	}
	return what
}

func (f feature) steer(session event.SessionKey, text string) *dialog {
	d := f.open(f.env.Request(session, event.VerbSteer), "Steer", look.Join("\n\n", f.drafts[draftKey{session, event.VerbSteer}], text))
	ui.Load(f.env, nil, func(ctx context.Context) ([]string, error) { return f.inputs.List(ctx, store.InputSteer) },
		func(earlier []string) { d.recall.Earlier = earlier })
	return d
}

// restart opens the first prompt, with the operator's corrections under it.
func (f feature) restart() {
	request := f.env.Request(f.env.Open.Key(), event.VerbRestart)
	ui.Load(f.env, &f.env.Preparing, func(ctx context.Context) (actions.Brief, error) {
		if _, err := f.actions.Check(ctx, request); err != nil {
			return actions.Brief{}, err
		}
		return f.actions.Brief(ctx, request.Session)
	}, func(brief actions.Brief) {
		if f.env.Open.Key() == request.Session && !ui.Is(f.env.Focused(), ui.Dialog) {
			d := f.open(request, "Restart with this prompt", cmp.Or(f.drafts[draftKey{request.Session, request.Verb}], strings.TrimSpace(brief.Prompt())))
			d.field, _ = d.field.Update(tea.KeyMsg{Type: tea.KeyCtrlHome})
		}
	})
}

func (f feature) open(request actions.Request, heading, text string) *dialog {
	t := f.env.Theme
	d := &dialog{feature: f, request: request, title: heading + " · " + f.env.Title(request.Session), field: textarea.New()}
	plain := textarea.Style{Base: t.Base, Placeholder: t.Faint}
	d.field.FocusedStyle, d.field.BlurredStyle, d.field.Cursor.Style = plain, plain, t.Base
	d.field.Prompt, d.field.ShowLineNumbers, d.field.MaxHeight, d.field.MaxWidth = "", false, 0, 0
	d.field.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	d.field.Cursor.SetMode(cursor.CursorStatic)
	d.field.Focus()
	d.Arrange(f.env.Area(d))
	d.set(text)
	f.env.Show(d)
	d.checkPlan()
	return d
}

func (*dialog) Kind() ui.Kind        { return ui.TypingDialog }
func (d *dialog) Height() int        { return d.height }
func (d *dialog) Closed()            { d.drafts[d.draftKey()] = d.text() }
func (d *dialog) steers() bool       { return d.request.Verb == event.VerbSteer }
func (d *dialog) draftKey() draftKey { return draftKey{d.request.Session, d.request.Verb} }

func (d *dialog) Handle(message ui.Message) {
	if _, ok := message.(ui.StatesChanged); ok {
		d.checkPlan()
	}
}

func (d *dialog) set(text string) {
	d.field.SetValue(look.Clean(text))
	d.given, d.shown = text, d.field.Value()
}

func (d *dialog) text() string {
	if typed := d.field.Value(); typed != d.shown {
		return typed
	}
	return d.given
}

// checkPlan asks which channel would carry the text now.
func (d *dialog) checkPlan() {
	request := d.request
	ui.Try(d.env, &d.checking, func(ctx context.Context) (actions.Plan, error) { return d.actions.Check(ctx, request) },
		func(plan actions.Plan, err error) { d.plan, d.planErr = plan, err })
}

func (d *dialog) Type(key tea.KeyMsg) {
	d.sendErr = nil
	switch line := d.field.LineInfo(); {
	case d.sending.Busy():
	case key.Type == tea.KeyUp && d.field.Line() == 0 && line.RowOffset == 0:
		d.step(1)
	case key.Type == tea.KeyDown && d.recall.At > 0 && d.field.Line() == d.field.LineCount()-1 && line.RowOffset == line.Height-1:
		d.step(-1)
	default:
		d.field, _ = d.field.Update(key)
	}
}

// step goes to an earlier steer, or back.
func (d *dialog) step(by int) {
	if text := d.recall.Step(by, d.text()); text != d.text() {
		d.set(text)
	}
}

func timings() []actions.Timing {
	return []actions.Timing{actions.NextStep, actions.Now, actions.AfterTurn}
}

func (d *dialog) nextTiming() {
	d.request.Timing = ui.Next(timings(), d.request.Timing)
	d.checkPlan()
}

func (d *dialog) submit() {
	switch {
	case strings.TrimSpace(d.text()) == "" || d.sending.Busy():
	case len(d.also) > 0:
		d.sendToEach()
	case d.steers():
		d.send()
	default:
		const warning = "The agent and its tools are stopped, and a new one starts from your prompt. Files stay as they are."
		d.request.DropFlags = d.plan.LostFlags != "" // which the menu shows
		d.env.Close(d)
		d.env.Show(d.env.Menu("Restart "+d.env.Title(d.request.Session)+"?", ui.Paragraphs(warning, d.plan.Why),
			ui.Choice{Key: "y", Label: "restart", Run: func() { d.env.Show(d); d.send() }},
			ui.Choice{Key: "e", Label: "edit the prompt", Run: func() { d.env.Show(d) }}))
	}
}

// send keeps the composer open until the journal has the text, so that a refusal loses nothing.
func (d *dialog) send() {
	request := d.request
	request.Text = d.text()
	ui.Try(d.env, &d.sending, func(ctx context.Context) (event.Entry, error) { return d.actions.Submit(ctx, request) },
		func(entry event.Entry, refusal error) {
			d.sendErr = refusal
			if refusal != nil {
				return
			}
			d.env.Close(d)
			delete(d.drafts, d.draftKey())
			d.env.Send(ui.Submitted{Entry: entry})
			if d.steers() {
				d.env.Remember(d.inputs, store.InputSteer, request.Text)
			}
		})
}

// sendToEach leaves any refusal to the page of results. The text can be recalled as an earlier steer.
func (d *dialog) sendToEach() {
	request := d.request
	request.Text = d.text()
	d.env.Close(d)
	delete(d.drafts, d.draftKey())
	d.env.Remember(d.inputs, store.InputSteer, request.Text)
	d.env.Send(ui.SubmitEach{Request: request, Sessions: append([]event.SessionKey{request.Session}, d.also...)})
}
