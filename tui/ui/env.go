package ui

import (
	"slices"
	"time"

	"reins/actions"
	"reins/internal/event"
	"reins/internal/fleet"
	"reins/internal/human"
	"reins/internal/insight"
	"reins/internal/price"
	"reins/internal/safetext"
	"reins/tail"
	"reins/tui/catalog"
	"reins/tui/look"
	"reins/tui/render"
)

// Env is what every screen is given. Screens only read its fields; the shell keeps them current.
type Env struct {
	Shell
	Loop
	Console Console
	Theme   *look.Theme
	Now     time.Time
	Catalog *catalog.Catalog
	Open    OpenChain
	// Tail says how far the logs have been archived.
	Tail      tail.Status
	Prices    *price.Table
	Home, Cwd string
	// Fleet is how this machine's fleet stands, if it has one.
	Fleet    fleet.Status
	Getenv   func(string) string
	ReadOnly bool
	// Touched says that the operator has pressed a key or clicked, and Away that they are in another window.
	Touched, Away bool

	// withheld are the keys that read-only mode leaves unbound.
	withheld []Key
}

// Shell is what a screen may ask of the shell.
type Shell interface {
	Send(Message)
	// Focused returns the screen that has the keyboard.
	Focused() Screen
	// SessionsFocused reports whether, of the panes, the list of sessions has the keyboard or had it last.
	SessionsFocused() bool
	// Area returns where a screen is drawn, and for nil the room that pages have. A pane that is out of sight has no width.
	Area(Screen) look.Rect
	// Keys returns every key that is bound.
	Keys() []Key
}

// OpenChain is what the timeline shows.
type OpenChain interface {
	// Key is the session that the header describes and that actions go to.
	Key() event.SessionKey
	// Chain is the sessions that read as one history with it, oldest first. It is empty until loaded.
	Chain() []event.Session
}

// Show opens a page or a dialog.
func (e *Env) Show(s Screen) { e.Send(Show{s}) }

// Offer is Show, unless a dialog is open. It is for a dialog that comes when a load ends.
func (e *Env) Offer(s Screen) {
	if !Is(e.Focused(), Dialog) {
		e.Show(s)
	}
}

// Close closes a page or a dialog.
func (e *Env) Close(s Screen) { e.Send(Close{s}) }

// Say shows a passing message.
func (e *Env) Say(text string) { e.Send(Say{text}) }

// Fail shows an error.
func (e *Env) Fail(err error) { e.Send(Fail{err}) }

// Session returns the open session.
func (e *Env) Session() *catalog.Session { return e.Catalog.Get(e.Open.Key()) }

// Fits returns the condition under which the table of verbs offers an action for the open session.
func (e *Env) Fits(verb event.Verb) func(Screen) bool {
	fits := actions.FindVerb(verb).Fits
	return func(Screen) bool { return fits(e.Session().Session, e.Session().Status) }
}

// Title returns a session's title, short enough for a heading.
func (e *Env) Title(key event.SessionKey) string {
	return look.Cut(render.Title(e.Catalog.Get(key).Session), 40)
}

// Heading is the title of a page or dialog about the open session.
func (e *Env) Heading(name string) string {
	return e.Theme.Bold(name) + e.Theme.Dim(" · "+look.Join(" · ", string(e.Session().Host), e.Title(e.Open.Key())))
}

// RequireLog reports whether the open chain has any events, and tells the operator if it has none.
func (e *Env) RequireLog() bool {
	logged := slices.ContainsFunc(e.Open.Chain(), func(s event.Session) bool { return s.LastSeq > 0 })
	if !logged {
		e.Say("this session has logged nothing yet")
	}
	return logged
}

// VisitRef goes to an event of the open chain or of one of its subagents.
func (e *Env) VisitRef(ref insight.Ref) {
	e.Send(VisitEvent{event.SessionKey{Agent: e.Open.Key().Agent, ID: ref.Session}, ref.Seq})
}

// Request begins a request for an action. An agent that it starts may borrow the terminal.
func (e *Env) Request(session event.SessionKey, verb event.Verb) actions.Request {
	return actions.Request{Session: session, Verb: verb, Terminal: func(args []string) error {
		go e.Post(func() { e.RunProgram(args) })
		return nil
	}}
}

// Page returns the renderer for a session's events.
func (e *Env) Page(session event.SessionKey, width int) render.Page {
	return render.Page{Theme: e.Theme, Width: width, Home: e.Home, Cwd: e.Catalog.Get(session).Cwd}
}

// Path makes a path short and harmless.
func (e *Env) Path(path string) string { return safetext.Line(human.Path(path, e.Home)) }

// Folder is Path for a folder that may be on another machine, as in build-1:~/shop.
func (e *Env) Folder(host event.Host, path string) string {
	return look.Join(":", string(host), e.Path(path))
}

// FleetTrouble says in a few words what is wrong with the fleet, if anything is.
func (e *Env) FleetTrouble() string {
	switch {
	case !e.Fleet.Joined():
		return ""
	case e.Fleet.Problem != "":
		return "✗ hub away " + human.Age(e.Now.Sub(e.Fleet.Since))
	case slices.ContainsFunc(e.Fleet.Hosts, func(host fleet.HostStatus) bool { return len(host.Missing) > 0 }):
		return "! logs missing"
	}
	return ""
}

// Day gives a date, with its year unless it is this one.
func (e *Env) Day(at time.Time) string {
	at = at.Local()
	if at.Year() != e.Now.Year() {
		return at.Format("Mon 2 Jan 2006")
	}
	return at.Format("Mon 2 Jan")
}

// Moment gives a time of today by the clock, and an earlier one with its date.
func (e *Env) Moment(at time.Time) string {
	if e.Day(at) == e.Day(e.Now) {
		return at.Local().Format("15:04")
	}
	return at.Local().Format("2 Jan 15:04")
}

// Notice is what an empty box of this width says.
func (e *Env) Notice(width int, text string) []string {
	return append([]string{""}, look.Indent("  ", look.Paint(e.Theme.Dim, look.Prose(text, width-6)))...)
}

// Option is one of a row of choices. The brackets tell the chosen one without colours.
func (e *Env) Option(name string, chosen bool) string {
	if chosen {
		return e.Theme.Title("[" + name + "]")
	}
	return e.Theme.Dim(" " + name + " ")
}

// Next returns the choice after the current one, and after the last the first.
func Next[T comparable](choices []T, current T) T {
	return choices[(slices.Index(choices, current)+1)%len(choices)]
}
