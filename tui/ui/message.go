package ui

import (
	"context"

	"reins/actions"
	"reins/internal/event"
	"reins/store"
	"reins/store/query"
	"reins/tui/history"
)

// Message is how screens reach each other without importing each other. It is an intent, which one
// part of the UI carries out, or news, which any part may listen for. Env.Send delivers it at once.
type Message interface{ message() }

// Intents.
type (
	// Show opens a page on top of the others, or a dialog in place of any other.
	Show struct{ Screen Screen }
	// Close closes a page or a dialog, if it is open.
	Close struct{ Screen Screen }
	// Say shows a passing message in the footer.
	Say struct{ Text string }
	// Fail shows an error.
	Fail struct{ Err error }
	// Focus gives the keyboard to the list of sessions, or else to the timeline.
	Focus struct{ Sessions bool }
	// Quit ends the UI. With Demo, the demo runs next.
	Quit struct{ Demo bool }

	// OpenSession shows the end of a session in the timeline.
	OpenSession struct{ Session event.SessionKey }
	// Visit leaves the pages for a place in the timeline. Esc comes back to them.
	Visit struct {
		Place history.Place
		// Everything also shows bookkeeping records, for a place that is one.
		Everything bool
		Highlight  query.Query
	}
	// VisitEvent is Visit for an event that is known only by its number.
	VisitEvent struct {
		Session event.SessionKey
		Seq     int
	}
	// Submit journals an action, and says later how it ended. Env.Request begins its request.
	Submit struct{ Request actions.Request }
	// Steer opens the composer with some text, after any draft.
	Steer struct {
		Session event.SessionKey
		Text    string
		// Also are further sessions that get the same text.
		Also []event.SessionKey
	}
	// SubmitEach journals an action for each of several sessions, and shows how each stands.
	SubmitEach struct {
		Request  actions.Request
		Sessions []event.SessionKey
	}
	// ChartMatches charts the matches of a search over time. Query runs off the UI's goroutine.
	ChartMatches struct {
		Text  string
		Query func(context.Context) (query.Query, store.SearchOptions, error)
	}
)

// News.
type (
	// Started comes once, before all else.
	Started struct{}
	// ArchiveChanged follows each commit to the archive.
	ArchiveChanged struct{}
	// FiguresDue follows commits at most every two seconds, and comes about once a minute without any.
	// It is the time to read what is too costly to read on each commit.
	FiguresDue struct{}
	// SessionsChanged lists the sessions that the catalog has just read again.
	SessionsChanged struct{ Sessions []event.Session }
	// StatesChanged says that the catalog has new live states. Open says that the open session's differs.
	StatesChanged struct{ Open bool }
	// Forgotten says that sessions were erased. Open says that the open one is among them.
	Forgotten struct{ Open bool }
	// Submitted says that an action of the operator's is in the journal.
	Submitted struct{ Entry event.Entry }
	// OversightChanged says that the open session's guard or run was changed.
	OversightChanged struct{}
	// Looked says that the operator is here: they pressed a key, used the mouse or came back to the terminal.
	Looked struct{}
	// LookedAway says that the terminal has lost the focus.
	LookedAway struct{}
)

func (Show) message()             {}
func (Close) message()            {}
func (Say) message()              {}
func (Fail) message()             {}
func (Focus) message()            {}
func (Quit) message()             {}
func (OpenSession) message()      {}
func (Visit) message()            {}
func (VisitEvent) message()       {}
func (Submit) message()           {}
func (SubmitEach) message()       {}
func (Steer) message()            {}
func (ChartMatches) message()     {}
func (Started) message()          {}
func (ArchiveChanged) message()   {}
func (FiguresDue) message()       {}
func (SessionsChanged) message()  {}
func (StatesChanged) message()    {}
func (Forgotten) message()        {}
func (Submitted) message()        {}
func (OversightChanged) message() {}
func (Looked) message()           {}
func (LookedAway) message()       {}

// VisitHit is the intent to see a hit of a search in the timeline.
func VisitHit(hit store.Hit, q query.Query) Visit {
	return Visit{Place: history.PlaceOf(hit.Event), Everything: history.Hides(hit.Event), Highlight: q}
}
