package muse

import (
	"cmp"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

type decoder struct {
	Session  string `json:"session"`
	Subagent bool   `json:"subagent,omitempty"`
	Model    string `json:"model,omitempty"`
	Context  int64  `json:"context,omitempty"`
	// Intents says that prompts are logged as intents, which also hold steers. A run's start then
	// only repeats one. Started is the digest of the last prompt that was taken from a start.
	Intents bool   `json:"intents,omitempty"`
	Started string `json:"started,omitempty"`
	// Waiting maps each open approval to its call; Decided maps a call to a decision on it.
	Waiting map[string]string    `json:"waiting,omitempty"`
	Decided map[string]event.Tag `json:"decided,omitempty"`
	Calls   decode.Calls         `json:"calls,omitempty"`
}

func newDecoder(stream event.Stream) event.Decoder {
	return &decoder{Session: stream.Session.ID, Subagent: stream.Known.Relation == event.RelationSubagent}
}

func (d *decoder) Decode(line string, out *event.Changes) {
	next := 0
	for _, r := range parse(line) {
		first := next
		next += len(r.Parts)
		if r.stream != d.Session && r.stream != "" {
			continue // a subagent's run, echoed into its parent's log
		}
		d.followApprovals(&r)
		for i, e := range r.Parts {
			e.Part = first + i
			if d.refine(&r, &e, decode.PartIdentity(r.key, i)) {
				out.Events = append(out.Events, e)
			}
		}
		d.Model, d.Context = cmp.Or(r.Facts.Model, d.Model), cmp.Or(r.Facts.ContextTokens, d.Context)
		if r.usage.Tokens.Total() > 0 {
			r.usage.Model = d.Model
			out.Calls = append(out.Calls, r.usage)
		}
		r.Report(out)
	}
}

// refine gives an event its key and what earlier records add. It reports whether to keep it.
func (d *decoder) refine(r *record, e *event.Event, identity event.Identity) bool {
	callID := e.Call
	d.Calls.Pair(e, identity)
	e.Time = r.time
	switch e.Kind {
	case event.KindPrompt:
		if d.Subagent {
			e.Tag = event.TagTask
		}
		return d.isNewPrompt(r.kind, e.Text)
	case event.KindToolResult:
		e.Tag = cmp.Or(e.Tag, d.Decided[callID])
		e.Error = e.Error && e.Tag != event.TagDenied
		delete(d.Decided, callID)
	case event.KindCompaction:
		e.Compaction.TokensBefore = d.Context
	}
	return true
}

func (d *decoder) isNewPrompt(kind, text string) bool {
	if kind == kindStarted {
		if !d.Intents {
			d.Started = decode.Digest(text)
		}
		return !d.Intents
	}
	repeats := d.Started == decode.Digest(text)
	d.Intents, d.Started = true, ""
	return !repeats
}

func (d *decoder) followApprovals(r *record) {
	action := r.detail.Keep("pending_action_id")
	switch r.kind {
	case "approval/requested", "approval_wait.effect.started":
		if d.Waiting == nil {
			d.Waiting = map[string]string{}
		}
		d.Waiting[action] = r.detail.Keep("tool_call_id")
		r.Facts.Turn = event.TurnWaiting
	case "approval/decision_applied":
		if d.Decided == nil {
			d.Decided = map[string]event.Tag{}
		}
		switch decision := r.detail.Str("decision"); {
		case decision == "denied" || decision == "abort":
			d.Decided[d.Waiting[action]] = event.TagDenied
		case decision == "approved" && isPerson(r.detail.Get("decision_source").Get("kind").Str):
			d.Decided[d.Waiting[action]] = event.TagApproved
		}
	case "approval_wait.effect.terminal":
		if delete(d.Waiting, action); len(d.Waiting) == 0 {
			r.Facts.Turn = event.TurnOpen
		}
	case "run/terminal", "session.end", "session.resumed":
		d.Waiting, d.Decided, d.Started = nil, nil, ""
	}
}

func isPerson(source string) bool { return source == "user" || source == "human" }
