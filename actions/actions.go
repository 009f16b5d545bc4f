// Package actions acts on live agents, whose state it has from package observe.
//
// To learn whether an action is possible and which channel would carry it, call [Service.Check] or
// [Service.Abilities].
//
// [Verbs] is the table of actions, and each has a file verb_NAME.go.
//
// To act, call [Service.Submit], which journals a [Request] and returns at once. The action then
// moves one short step at a time, under a lease for its session, in whichever process comes to it:
// one in [Service.Wait] for that action, or one in [Service.Work] for all. Each step is journalled
// before it is taken, so any process may be killed and the next carries on. [Service.Cancel]
// withdraws an action, [Service.Take] hands it to a harness that pulls, [Service.Notice] journals
// a line with no delivery, [Service.Entries] reads a session's journal, and [Service.Brief] gives
// the first prompt with the operator's corrections. [Service.Pin] names a session's pane.
package actions

import (
	"errors"
	"time"

	"reins/internal/event"
)

// MaxText is the most bytes that a steer or a prompt may have.
const MaxText = 100_000

// Timing is when a steer should land.
type Timing string

// The timings of a steer.
const (
	NextStep  Timing = ""           // as soon as it can without disturbing the agent
	Now       Timing = "now"        // interrupt, wait for idle, then speak
	AfterTurn Timing = "after_turn" // wait for idle
)

// HandoffSource is where a reset gets its handoff when it is given no file.
type HandoffSource string

// The sources of a handoff.
const (
	// FromAgent asks the agent. If it writes none, the reset fails with Entry.OfferLog set.
	FromAgent      HandoffSource = ""
	FromAgentOrLog HandoffSource = "agent_or_log"
	FromLog        HandoffSource = "log"
)

// DefaultExpiry is how long an action may stay queued.
const DefaultExpiry = 6 * time.Hour

// Plan is how an action would be carried out now.
type Plan struct {
	// Channel is empty while the action would wait for one.
	Channel event.Channel
	// AsUser says that the model will take a steer as its user's words.
	AsUser bool
	// Waits says that the action would stay queued for now.
	Waits bool
	// Moves says that the successor cannot start where its predecessor is.
	Moves bool
	// NeedsTerminal says that the successor runs in the caller's terminal, through Request.Terminal.
	NeedsTerminal bool
	// Lacks names the variables that chose the provider for the predecessor, and that the successor may not get.
	Lacks []string
	// LostFlags, if set, says that the successor starts without its predecessor's flags. Why has it too.
	LostFlags string
	// TakesOver says that the session comes from another machine, without its guard, and MayStillRun that it is
	// not known to have ended there. Why says both.
	TakesOver, MayStillRun bool
	// Why is a sentence for the operator.
	Why string
	// Details has a line for each thing that the action would change, and Fingerprint stands for them all.
	Details     []string
	Fingerprint string
}

// Ability says whether one action is possible: with this plan, or not, for this reason.
type Ability struct {
	Verb event.Verb
	Plan Plan
	Err  error
}

// Impossible is the error for an action that cannot be done.
type Impossible struct {
	Why string
	// Remedy is what would make it possible.
	Remedy string
}

func (e *Impossible) Error() string {
	if e.Remedy == "" {
		return e.Why
	}
	return e.Why + "; " + e.Remedy
}

// ErrInvalid is wrapped by the error for a request that is wrong whatever the agent's state.
var ErrInvalid = errors.New("invalid request")
