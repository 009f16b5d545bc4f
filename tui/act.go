package tui

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"reins/actions"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/internal/tmux"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
)

// acting is the state of the operator's actions.
type acting struct {
	drafts map[draftKey]string
	// preparing holds the check before a dialog opens.
	preparing slot
	// held are the keys that were pressed meanwhile. They are meant for the dialog, and in the
	// timeline they could be actions.
	held []tea.KeyMsg
}

type draftKey struct {
	session event.SessionKey
	verb    event.Verb
}

func newActing() acting { return acting{drafts: map[draftKey]string{}} }

func (m *model) requestFor(verb event.Verb) actions.Request {
	return actions.Request{Session: m.timeline.key, Verb: verb, Terminal: m.runInTerminal}
}

// runInTerminal lends the screen to a successor that has nowhere else to run.
func (m *model) runInTerminal(args []string) error {
	go m.send(applyMsg(func() { m.lend(m.console.Command(exec.Command(args[0], args[1:]...)), func() {}) }))
	return nil
}

// lend gives the terminal to run, and calls done when it is back, whatever came of it.
func (m *model) lend(run func() error, done func()) {
	m.do(m.console.Lend(run, func(err error) tea.Msg {
		return applyMsg(func() {
			if done(); err != nil {
				m.fail(err)
			}
		})
	}))
}

// submit journals an action. The timeline then shows how it goes.
func (m *model) submit(request actions.Request) {
	load(m, func(ctx context.Context) (event.Entry, error) { return m.app.Actions.Submit(ctx, request) }, m.onSubmitted)
}

func (m *model) onSubmitted(entry event.Entry) {
	if m.scope()&panes != 0 && m.timeline.window.Index(entry.Session) >= 0 {
		m.timeline.filter = history.Filter{}
		m.follow()
	}
	m.do(func() tea.Msg { // not a load: it may take hours
		ended, err := m.app.Actions.Wait(m.ctx, entry.ID, nil)
		return applyMsg(func() {
			if err != nil {
				m.say("✗ " + err.Error())
			} else {
				m.onEnded(ended)
			}
		})
	})
}

// onEnded says how an action ended, since the operator may be looking elsewhere by now.
func (m *model) onEnded(entry event.Entry) {
	switch {
	case entry.OfferLog && m.dialog == nil && m.scope()&typing == 0:
		request := m.requestFor(event.VerbReset)
		request.Session, request.Source = entry.Session, actions.FromLog
		// It comes unasked, so its key is one that means nothing elsewhere.
		m.dialog = &menu{title: "The agent wrote no handoff", text: entry.Reason + ". Its context is untouched.",
			choices: []choice{{"B", "build a handoff from the log, and reset", func() { m.submit(request) }}}}
	case entry.Attach != "":
		m.say("the agent now runs in tmux: " + entry.Attach)
	case entry.Status == event.StatusFailed || entry.Status == event.StatusUnconfirmed:
		m.say(fmt.Sprintf("✗ %s %s: %s", entry.Verb, entry.Status, entry.Reason))
	case m.scope() != inTimeline || !m.timeline.following || m.timeline.window.Index(entry.Session) < 0:
		m.say(fmt.Sprintf("%s %s", entry.Verb, entry.Status))
	}
}

func (m *model) interrupt() { m.submit(m.requestFor(event.VerbInterrupt)) }

func (m *model) asksPermission() bool {
	return m.catalog.status(m.timeline.key).Ask.Kind.Approvable()
}

// approve first shows the request in full, unless all of it is on the screen.
func (m *model) approve() {
	area, ask := m.layout().timeline, m.catalog.status(m.timeline.key).Ask
	if _, whole := m.request(area); m.scope() == inRequest || area.W > 0 && whole {
		m.answer(event.VerbApprove)
		return
	}
	m.push(&pager{in: inRequest, title: "Asks for permission · " + safetext.Line(ask.Tool), ask: ask.ID,
		build: func(_ context.Context, p render.Page) (document, error) {
			return document{lines: look.Verbatim(ask.Text, p.Width)}, nil
		}})
}

func (m *model) deny() { m.answer(event.VerbDeny) }

// answer names the request that the operator saw, so that it cannot land on a later one.
func (m *model) answer(verb event.Verb) {
	request := m.requestFor(verb)
	request.Ask = m.catalog.status(request.Session).Ask.ID
	if p, ok := m.topPage().(*pager); ok {
		request.Ask = p.ask
		m.pop()
	}
	m.submit(request)
}

// confirm asks first, once it is known that the action is possible and how it would go.
func (m *model) confirm(request actions.Request, title, text string, choices ...choice) {
	loadInto(m, &m.acting.preparing, func(ctx context.Context) (actions.Plan, error) {
		return m.app.Actions.Check(ctx, request)
	}, func(plan actions.Plan) {
		if m.dialog == nil {
			m.dialog = &menu{title: title, text: look.Join("\n\n", text, sentence(plan.Why)), choices: choices}
		}
	})
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

func (m *model) reset() {
	request := m.requestFor(event.VerbReset)
	fromLog := request
	fromLog.Source = actions.FromLog
	choices := []choice{{"l", "reset with a handoff built from the log", func() { m.submit(fromLog) }}}
	checked := fromLog
	if state := m.catalog.status(request.Session).State; state.Live() && state != event.StateLimited {
		checked = request
		choices = append([]choice{{"y", "reset: ask the agent for a handoff", func() { m.submit(request) }}}, choices...)
	}
	m.confirm(checked, "Reset "+m.openTitle()+"?", "A fresh context starts from a handoff file, with your corrections. The history stays here.", choices...)
}

func (m *model) openTitle() string { return look.Cut(title(m.catalog.get(m.timeline.key).Session), 40) }

func (m *model) resume() {
	request := m.requestFor(event.VerbResume)
	m.confirm(request, "Resume "+m.openTitle()+"?", "A new process carries on this session, with its context.",
		choice{"y", "resume", func() { m.submit(request) }})
}

// anotherIsNeedy reports whether an agent other than the open one needs the operator.
func (m *model) anotherIsNeedy() bool {
	for key, s := range m.catalog.active {
		if key != m.timeline.key && s.needsOperator(m.now) {
			return true
		}
	}
	return false
}

func (m *model) onNote() bool {
	row, _ := m.timeline.row()
	return row.Note != nil
}

func (m *model) removeSelected() {
	row, _ := m.timeline.row()
	m.removeNote(row)
}

func (m *model) onOpenAction() bool {
	row, _ := m.timeline.row()
	return row.Entry != nil && row.Entry.Status.Open()
}

func (m *model) cancel() {
	row, _ := m.timeline.row()
	load(m, func(ctx context.Context) (event.Entry, error) { return m.app.Actions.Cancel(ctx, row.Entry.ID) }, func(event.Entry) {})
}

// focusPane switches to the agent's pane from inside its tmux server, and attaches to it from outside.
func (m *model) focusPane() {
	var pane tmux.Pane
	if m.catalog.snapshot != nil {
		pane = m.catalog.snapshot.Pane(m.timeline.key)
	}
	socket, _, _ := strings.Cut(m.app.Env.Getenv("TMUX"), ",")
	switch {
	case pane.IsZero():
		m.fail(errors.New("this agent is not running in a tmux pane that reins knows of"))
	case socket == "":
		args := pane.AttachCommand()
		m.lend(m.console.Command(exec.Command(args[0], args[1:]...)), func() {})
	case socket == string(pane.Server):
		m.perform(pane.Focus, func() {})
	default:
		m.fail(fmt.Errorf("the agent is in another tmux server; from a terminal outside tmux, run: %s", tmux.Quote(pane.AttachCommand())))
	}
}
