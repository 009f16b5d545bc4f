// Package permission approves or denies what a blocked agent asks for. Nothing is approved before
// all of the request has been on the screen.
package permission

import (
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/tui/ui"
)

// Timeline shows the start of a request under its events.
type Timeline interface{ ShowsWholeRequest() bool }

type feature struct {
	env      *ui.Env
	timeline Timeline
}

// page is a request in full.
type page struct {
	ui.Pager
	ask agent.Ask
}

// New returns the keys that answer a request.
func New(env *ui.Env, timeline Timeline) ui.Feature {
	f := feature{env, timeline}
	answers := func(s ui.Screen) bool { return isPage(s) || ui.Is(s, ui.Pane) }
	blocked := func(ui.Screen) bool { return env.Session().Status.State == event.StateBlocked }
	deny := func(s ui.Screen) { f.answer(s, event.VerbDeny) }
	return ui.Feature{Keys: ui.Group(ui.GroupAct,
		ui.Bind("a", "approve what a blocked agent asks for", f.approve).Where(answers).When(blocked).HintWhen(env.Fits(event.VerbApprove), 1, "approve").Acting(),
		ui.Bind("d", "deny it", deny).Where(answers).When(blocked).HintWhen(env.Fits(event.VerbDeny), 1, "deny").Acting())}
}

func isPage(s ui.Screen) bool {
	_, ok := s.(*page)
	return ok
}

func (f feature) approve(s ui.Screen) {
	if isPage(s) || f.timeline.ShowsWholeRequest() {
		f.answer(s, event.VerbApprove)
		return
	}
	ask := f.env.Session().Status.Ask
	f.env.Show(&page{ui.Pager{Env: f.env, Title: "Asks for permission · " + safetext.Line(ask.Tool), Build: ui.Verbatim(ask.Text), NoFind: true}, ask})
}

// answer names the request that the operator saw, so that it cannot land on a later one.
func (f feature) answer(s ui.Screen, verb event.Verb) {
	request := f.env.Request(f.env.Open.Key(), verb)
	request.Ask = f.env.Session().Status.Ask.ID
	if p, ok := s.(*page); ok {
		request.Ask = p.ask.ID
		f.env.Close(p)
	}
	f.env.Send(ui.Submit{Request: request})
}
