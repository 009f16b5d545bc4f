package event

import "time"

// Verb is what a journal entry does.
type Verb string

// The verbs.
const (
	VerbStart     Verb = "start"
	VerbDismiss   Verb = "dismiss" // takes note of a crash, so that the session counts as exited
	VerbSteer     Verb = "steer"
	VerbInterrupt Verb = "interrupt"
	VerbApprove   Verb = "approve"
	VerbDeny      Verb = "deny"
	VerbAnswer    Verb = "answer"
	VerbReset     Verb = "reset"
	VerbRestart   Verb = "restart"
	VerbResume    Verb = "resume"
	VerbStop      Verb = "stop"   // ends the process so that the session can be resumed
	VerbUndo      Verb = "undo"   // puts files back, and tells the agent
	VerbNotice    Verb = "notice" // only says something in the timeline
)

// Status is how far a journal entry has come.
type Status string

// The statuses. Only a queued or sent action is still being worked on.
const (
	StatusQueued      Status = "queued"
	StatusSent        Status = "sent"
	StatusDelivered   Status = "delivered"
	StatusFailed      Status = "failed"
	StatusUnconfirmed Status = "unconfirmed" // it was sent and no proof has come; it is never sent again
	StatusCancelled   Status = "cancelled"
	StatusNoted       Status = "noted" // a notice, which has no delivery
)

// Open reports whether the action is still being worked on.
func (s Status) Open() bool { return s == StatusQueued || s == StatusSent }

// Origin is who asked for a journal entry.
type Origin string

// The origins.
const (
	OriginOperator Origin = "operator"
	OriginGuard    Origin = "guard"
	OriginRun      Origin = "run"
)

// Channel names a way to an agent, such as "inbox" or "tmux".
type Channel string

// Entry is an action or a notice in the journal.
type Entry struct {
	ID      int64
	Session SessionKey
	Verb    Verb
	Origin  Origin
	// Text is a steer, a restart's prompt, a notice, or the request that was answered.
	Text string
	// Evidence is what made a guard or a run act.
	Evidence string
	Status   Status
	Channel  Channel
	// Reason explains the status: what it waits for, what proved it, or why it failed.
	Reason string
	// AfterSeq places the entry in its session's timeline: after this event, or first if it is 0.
	AfterSeq int
	// ProofSeq is the event that proved delivery, or 0. For a steer it holds the same text, so a
	// timeline shows only one of the two.
	ProofSeq int
	// Successor is the id of the session that a reset or restart began.
	Successor string
	// Handoff is the path of a reset's handoff file.
	Handoff string
	// Attach is the command that shows a successor that could not start in its predecessor's pane.
	Attach string
	// OfferLog says that a reset failed for want of a handoff, and one can be built from the log.
	OfferLog  bool
	CreatedAt time.Time
	UpdatedAt time.Time
	// Progress is what package actions needs to carry on in another process.
	Progress []byte
	// Host is the machine whose journal this is a copy from, or "" for this one's own. HostID is its ID
	// there, and 0 while that machine is not known to have it.
	Host   Host
	HostID int64
	// Forward is the random id of an action that one machine sent to another.
	Forward string
}
