package opencode

import (
	"slices"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

// v2State follows the messages of OpenCode 2, of which an older one may be written again.
type v2State struct {
	// Seq belongs to the newest message.
	Seq int64 `json:"seq,omitempty"`
	// Failed is the kind of failure that the newest call ended in, which the end of the turn repeats.
	Failed event.Kind `json:"failed,omitempty"`
	// Prompts are the places that an undo can go back to.
	Prompts []placedPrompt `json:"prompts,omitempty"`
}

type placedPrompt struct {
	Seq int64  `json:"seq"`
	Key string `json:"key"`
}

const mostPrompts = 50

func (d *decoder) followRow(e *entry, out *event.Changes) {
	seq, role := e.line.Get("seq").Int(), e.line.Get("role").Str
	if role == "idle" && (d.V2.Failed != "" || seq <= d.V2.Seq) {
		e.Parts = nil
		if d.V2.Failed == event.KindLimit {
			out.Facts.Turn = event.TurnLimited
		}
	}
	before := d.Context
	d.addUsage(e, out)
	if role == "compaction" {
		d.Context = before // its call says nothing of the conversation's size
		if e.object.Get("status").Str == "completed" {
			d.Context = max(e.object.Get("tokens.output").Int(), 1) // the summary is what is left
		}
		out.Facts.ContextTokens = d.Context
	}
	var failed event.Kind
	for _, part := range e.Parts {
		if part.Key == failureSlot {
			failed = part.Kind
		}
		out.Events = append(out.Events, d.place(e, part, seq, before))
	}
	if seq < d.V2.Seq {
		d.Context, out.Facts = before, event.Facts{}
		return
	}
	d.V2.Seq = seq
	if role != "idle" {
		d.V2.Failed = failed
	}
}

// place completes an event from its message and the state.
func (d *decoder) place(e *entry, part event.Event, seq, context int64) event.Event {
	part.Identity = identity(slotKey(e.id, part.Key), e.copied)
	if part.Time.IsZero() {
		part.Time = e.at
	}
	switch part.Kind {
	case event.KindPrompt:
		if d.Subagent {
			part.Tag = event.TagTask
		}
		if prompts := d.V2.Prompts; len(prompts) == 0 || prompts[len(prompts)-1].Seq < seq {
			d.V2.Prompts = decode.AppendRecent(prompts, mostPrompts, placedPrompt{seq, part.Key})
		}
	case event.KindToolResult:
		part.Call = slotKey(e.id, part.Call)
	case event.KindCompaction:
		if d.Compaction != part.Key {
			d.Compaction, d.Compacted = part.Key, context
		}
		part.Compaction.TokensBefore = d.Compacted
	}
	return part
}

// undo retracts everything from the first prompt after a seq.
func (s *v2State) undo(after int64, out *event.Changes) {
	s.Seq = after
	if first := slices.IndexFunc(s.Prompts, func(p placedPrompt) bool { return p.Seq > after }); first >= 0 {
		out.Retractions = append(out.Retractions, event.Retraction{Identity: identity(s.Prompts[first].Key, false), Onward: true})
		s.Prompts = s.Prompts[:first]
	}
}
