// Package asks is the "Needs you" page: what agents wait on, oldest first, and then the turns that
// ended unseen. It also has the keys that answer from the timeline.
package asks

import (
	"slices"
	"strconv"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/tui/ui"
)

// Timeline shows the start of a request under its events.
type Timeline interface{ ShowsWholeRequest() bool }

type feature struct {
	env      *ui.Env
	timeline Timeline
	sources  Sources
}

// New returns the page and its keys.
func New(env *ui.Env, timeline Timeline, sources Sources) ui.Feature {
	const asksNothing = "this agent asks for nothing now"
	f := feature{env, timeline, sources}
	blocked := func(ui.Screen) bool { return env.Session().Status.State == event.StateBlocked }
	return ui.Feature{Keys: slices.Concat(
		ui.Group(ui.GroupAct,
			ui.BindIn(ui.Pane, "approve", "a", "answer a blocked agent's question", f.approve).When(env.Fits(event.VerbAnswer)).Else(asksNothing).Hint(1, "answer").Acting(),
			ui.BindIn(ui.Pane, "approve", "a", "approve what it asks for", f.approve).When(blocked).
				HintWhen(env.Fits(event.VerbApprove), 1, "approve").Acting(),
			ui.BindIn(ui.Pane, "deny", "d", "deny what it asks for", func() { f.answer(event.VerbDeny) }).When(blocked).Else(asksNothing).
				HintWhen(env.Fits(event.VerbDeny), 1, "deny").Acting()),
		ui.Group(ui.GroupViews,
			ui.BindIn(ui.Pane, "needs_you", "!", "Needs you: the questions, plans and permissions of all agents", func() { f.open(event.SessionKey{}) }).
				HintWhen(f.worthOpening, 2, "needs you")),
		pageKeys())}
}

func pageKeys() []ui.Key {
	const heading, noRequest = "Needs you", "this is no request to approve or deny"
	approvable := func(p *page) bool { return p.open().Kind.Approvable() }
	questioned := func(p *page) bool { return p.open().QuestionsJSON != "" }
	scrolls := func(p *page) bool { return len(p.text.Lines) > p.text.Room }
	keys := ui.Group(heading,
		ui.Bind("approve", "a", "approve, once", func(p *page) { p.submit(actions.Request{Verb: event.VerbApprove}) }).When(approvable).Else(noRequest).Hint(1, "approve").Acting(),
		ui.Bind("approve_always", "A", "approve, and always allow requests like it", func(p *page) { p.submit(actions.Request{Verb: event.VerbApprove, Always: true}) }).
			When((*page).mayAllowAlways).Hint(3, "always").Acting(),
		ui.Bind("deny", "d", "deny", func(p *page) { p.submit(actions.Request{Verb: event.VerbDeny}) }).When(approvable).Else(noRequest).Hint(1, "deny").Acting(),
		ui.Bind("type_answer", "t", "deny, and type the reason", (*page).askReason).When(func(p *page) bool { return approvable(p) && p.open().Kind != agent.AskTrust }).
			Hint(2, "deny with a reason").Acting(),
		ui.Bind("type_answer", "t", "type an answer of your own", (*page).askOwnWords).When(questioned).Hint(2, "type an answer").Acting(),
		ui.Bind("open", "enter", "send the options that are ticked", func(p *page) { p.choose(agent.Choice{Labels: p.ticked}) }).
			When(func(p *page) bool { return len(p.ticked) > 0 }).Hint(1, "send").Acting(),
		ui.Bind("previous_question", "backspace", "back to the question before", (*page).back).When(func(p *page) bool { return len(p.choices) > 0 }).Hint(3, "question before"),
		ui.Bind("mark_seen", "x", "mark a finished turn as seen", (*page).markSeen).When(func(p *page) bool { return p.current().reply > 0 }).
			Else("only a finished turn can be marked as seen").Hint(1, "seen"),
		ui.Bind("open", "enter", "open the session", (*page).openSession).When(func(p *page) bool { return !p.Empty() }).Hint(5, "open"),
		ui.Bind("scroll_down", "space pgdown ctrl+d ctrl+f", "scroll the text down", func(p *page) { p.scroll(1) }).HintWhen(scrolls, 1, "more"),
		ui.Bind("scroll_up", "b pgup ctrl+u ctrl+b", "scroll the text up", func(p *page) { p.scroll(-1) }))
	digits := ui.Group(heading, ui.Bind(ui.Fixed, "1-9", "choose that option, or tick it", func(p *page) { p.env.Say("press the number of an option") }).
		When(questioned).Hint(1, "choose").Acting())
	return append(digits, keys...)
}

// worthOpening reports whether the page has something that the timeline's own keys do not answer.
func (f feature) worthOpening(s ui.Screen) bool {
	for key, session := range f.env.Catalog.Active {
		if key != f.env.Open.Key() && session.NeedsOperator(f.env.Now) {
			return true
		}
	}
	return f.env.Fits(event.VerbAnswer)(s)
}

// approve opens the page instead, unless all of the request is on the screen.
func (f feature) approve() {
	if f.env.Session().Status.Ask.Kind.Approvable() && f.timeline.ShowsWholeRequest() {
		f.answer(event.VerbApprove)
		return
	}
	f.open(f.env.Open.Key())
}

// answer names the request that the operator saw, so that it cannot land on a later one.
func (f feature) answer(verb event.Verb) {
	f.env.Send(ui.Submit{Request: actions.Request{Session: f.env.Open.Key(), Verb: verb, Ask: f.env.Session().Status.Ask.ID}})
}

func (f feature) open(at event.SessionKey) {
	p := &page{env: f.env, sources: f.sources, answered: map[identity]bool{}}
	p.list()
	p.Cursor = max(0, slices.IndexFunc(p.Items, func(it item) bool { return it.Key == at }))
	f.env.Show(p)
	p.loadFinished()
}

// optionNumber returns the number of the option that a key picks, or 0.
func optionNumber(key string) int {
	if len(key) != 1 {
		return 0
	}
	number, _ := strconv.Atoi(key)
	return number
}
