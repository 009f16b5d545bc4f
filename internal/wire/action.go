package wire

import (
	"time"

	"reins/internal/event"
)

// Action is the output of an action's command, and a line of `reins actions`.
type Action struct {
	Action    event.Verb     `json:"action"`
	Session   string         `json:"session"`
	Channel   *event.Channel `json:"channel"`
	Status    event.Status   `json:"status"`
	Successor *string        `json:"successor"`
	ID        int64          `json:"id"`
	Time      time.Time      `json:"time"`
	Origin    event.Origin   `json:"origin"`
	Text      string         `json:"text"`
	Reason    string         `json:"reason"`
	AfterSeq  int            `json:"after_seq"`
	ProofSeq  int            `json:"proof_seq,omitempty"`
	Evidence  string         `json:"evidence,omitempty"`
	Handoff   string         `json:"handoff,omitempty"`
	Attach    string         `json:"attach,omitempty"`
	// Host is the machine that carries it out.
	Host *event.Host `json:"host"`
}

// NewAction converts a journal entry. Here is this machine's name, if it has one.
func NewAction(e event.Entry, here event.Host) Action {
	return Action{Action: e.Verb, Session: e.Session.ID, Channel: OrNull(e.Channel), Status: e.Status, Successor: OrNull(e.Successor),
		ID: e.ID, Time: e.CreatedAt.UTC(), Origin: e.Origin, Text: e.Text, Reason: e.Reason, AfterSeq: e.AfterSeq, ProofSeq: e.ProofSeq,
		Evidence: e.Evidence, Handoff: e.Handoff, Attach: e.Attach, Host: OrNull(e.Host.Or(here))}
}
