package opencode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

// decoder follows the turn. Message ids sort by time, and old messages are often written again.
type decoder struct {
	Model   string `json:"model,omitempty"`
	Context int64  `json:"context,omitempty"`
	// Subagent says that the session's prompts are tasks from its parent.
	Subagent bool `json:"subagent,omitempty"`
	// Asked and Answered are the newest messages of the user and of the model.
	Asked    string `json:"asked,omitempty"`
	Answered string `json:"answered,omitempty"`
	// Refused is the last message in which a person refused a call, which ends the turn.
	Refused string `json:"refused,omitempty"`
	// Running lists calls that are shown already: every burst of output writes them again.
	Running []string `json:"running,omitempty"`
	// Compaction is the key of the newest one, and Compacted the size of the context before it.
	Compaction string `json:"compaction,omitempty"`
	Compacted  int64  `json:"compacted,omitempty"`
	// Forked says that the session names the one that it was forked from.
	Forked bool    `json:"forked,omitempty"`
	V2     v2State `json:"v2,omitzero"`
}

// identity is shared because ids are unique in the database, and a copy takes its original's.
func identity(key string, copied bool) event.Identity {
	return event.Identity{Key: key, Shared: key != "", Copied: copied}
}

func (d *decoder) Decode(record string, out *event.Changes) {
	e := parse(record)
	e.Report(out)
	d.Model = cmp.Or(e.Facts.Model, d.Model)
	d.Subagent = d.Subagent || e.Facts.Relation == event.RelationSubagent
	d.Forked = d.Forked || e.Facts.Relation == event.RelationFork
	switch e.kind {
	case messageRow:
		d.followRow(&e, out)
		return
	case rowsRemoved:
		d.V2.undo(e.line.Get("after").Int(), out)
	case messageUpdated:
		d.followMessage(&e, out)
	case messageRemoved, partRemoved:
		for _, id := range e.line.Get("removed").Array() {
			retract(strings.Clone(id.Str), out)
			retract(id.Str+resultSuffix, out)
		}
	case "session.next.step.ended":
		d.addUsage(&e, out)
	}
	for _, part := range e.Parts {
		part.Identity = identity(e.id, e.copied)
		if part.Time.IsZero() {
			part.Time = e.at
		}
		if d.follow(&e, &part, out) {
			out.Events = append(out.Events, part)
		}
	}
}

func retract(key string, out *event.Changes) {
	out.Retractions = append(out.Retractions, event.Retraction{Identity: identity(key, false)})
}

// follow completes an event from the state, and reports whether it is news.
func (d *decoder) follow(e *entry, part *event.Event, out *event.Changes) bool {
	switch part.Kind {
	case event.KindPrompt:
		if d.Subagent {
			part.Tag = event.TagTask
		}
	case event.KindToolCall:
		return d.followCall(e, part, out)
	case event.KindToolResult:
		part.Key, part.Call = e.id+resultSuffix, e.id
		if part.Tag == event.TagDenied && strings.HasSuffix(part.Text, "this specific tool call.") {
			d.Refused = e.text("messageID") // with feedback, or by a rule, the model carries on
		}
	case event.KindCompaction:
		if d.Compaction != e.id {
			d.Compaction, d.Compacted = e.id, d.Context
		}
		part.Compaction.TokensBefore = d.Compacted
	}
	return true
}

func (d *decoder) followCall(e *entry, call *event.Event, out *event.Changes) bool {
	const remembered = 32
	ended := len(e.Parts) > 1
	if e.kind != partUpdated || e.object.Get("messageID").Str >= d.Answered {
		if call.Todos != nil && (e.kind != partUpdated || ended && e.object.Get("state.status").Str == "completed") {
			out.Facts.Todos = call.Todos
		}
		if call.Class == event.ToolQuestion {
			out.Facts.Turn = event.TurnWaiting
			if ended {
				out.Facts.Turn = event.TurnOpen
			}
		}
	}
	if ended {
		return true
	}
	sighting := e.id + call.Child
	if slices.Contains(d.Running, sighting) {
		return false
	}
	d.Running = decode.AppendRecent(d.Running, remembered, sighting)
	return true
}

func (d *decoder) followMessage(e *entry, out *event.Changes) {
	if parent := e.line.Get("copied_from").Str; parent != "" && !d.Forked {
		out.Facts.Parent, out.Facts.Relation = strings.Clone(parent), event.RelationFork
	}
	id := e.text("id")
	if e.object.Get("role").Str == "user" {
		if id > d.Asked {
			d.Asked, out.Facts.Turn = id, event.TurnOpen
		}
		return
	}
	d.Model = cmp.Or(e.text("modelID"), d.Model)
	d.addUsage(e, out)
	if id < d.Answered {
		out.Facts.ContextTokens = 0
		return
	}
	d.Answered = id
	out.Facts.Model, out.Facts.Turn = d.Model, d.turn(e)
	if e.object.Get("summary").Bool() && e.object.Get("error").IsObject() {
		retract(d.Compaction, out) // the model never wrote its summary
	}
}

func (d *decoder) turn(message *entry) event.Turn {
	switch {
	case len(message.Parts) > 0 && message.Parts[0].Kind == event.KindLimit:
		return event.TurnLimited
	case len(message.Parts) > 0 && message.Parts[0].Kind == event.KindInterrupt:
		return event.TurnAborted
	case len(message.Parts) > 0, d.Refused == d.Answered && message.object.Get("time.completed").Exists():
		return event.TurnClosed
	case !message.object.Get("time.completed").Exists(), message.object.Get("parentID").Str < d.Asked:
		return event.TurnOpen
	}
	return turnAfter(message.object.Get("finish").Str)
}

// addUsage counts a call that reported tokens. OpenCode leaves reasoning out of its output.
func (d *decoder) addUsage(e *entry, out *event.Changes) {
	counts := e.object.Get("tokens")
	out.NotUnderstood = append(out.NotUnderstood, decode.Split(counts).UnknownCounts("input", "output", "reasoning", "total", "cache.read", "cache.write")...)
	tokens := event.Tokens{Input: counts.Get("input").Int(), Output: counts.Get("output").Int() + counts.Get("reasoning").Int(),
		CacheRead: counts.Get("cache.read").Int(), CacheWrite: counts.Get("cache.write").Int()}
	if tokens.Total() == 0 {
		return
	}
	d.Context = tokens.Total()
	if e.object.Get("summary").Type == gjson.True {
		d.Context = counts.Get("output").Int() // the summary is what is left
	}
	out.Facts.ContextTokens = d.Context
	if !e.copied {
		out.Calls = append(out.Calls, event.ModelCall{Identity: identity(e.id, false), Time: e.at, Model: d.Model,
			Tokens: tokens, LoggedUSD: e.object.Get("cost").Float()})
	}
}
