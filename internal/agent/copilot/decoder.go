package copilot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

// decoder adds to a record what only earlier ones tell.
type decoder struct {
	Calls decode.Calls `json:"calls,omitempty"`
	// Waiting, Approved and Answered hold the ids of the calls that wait for a person, that a person
	// allowed, and that have their result before the record that usually gives it.
	Waiting  callIDs `json:"waiting,omitempty"`
	Approved callIDs `json:"approved,omitempty"`
	Answered callIDs `json:"answered,omitempty"`
	// Turn is that of the main agent, leaving aside what waits.
	Turn event.Turn `json:"turn,omitempty"`
	// Replied says that the model's last message called no tool, so that the end of its request ends the turn.
	Replied bool `json:"replied,omitempty"`
	// Itemised says that the log has a record for each model call, so that its totals add nothing.
	Itemised bool `json:"itemised,omitempty"`
}

type callIDs []string

func (c *callIDs) add(id string) {
	const most = 64
	*c = decode.AppendRecent(*c, most, strings.Clone(id))
}

func (c *callIDs) remove(id string) (found bool) {
	before := len(*c)
	*c = slices.DeleteFunc(*c, func(other string) bool { return other == id })
	return len(*c) < before
}

func newDecoder(stream event.Stream) event.Decoder {
	if stream.Layout == layoutWorkspace {
		return &titleDecoder{}
	}
	return &decoder{}
}

func (d *decoder) Decode(line string, out *event.Changes) {
	r := parse(line)
	if r.sidechain {
		r.Facts = event.Facts{}
	}
	d.followRequests(&r)
	d.followTurn(&r)
	r.Report(out)
	// A fork repeats its parent's records with their ids.
	identity := event.Identity{Key: cmp.Or(r.id, decode.Digest(line)), Shared: r.id != ""}
	for _, e := range r.Parts {
		switch {
		case e.Kind == event.KindToolCall:
			d.Answered.remove(e.Key) // a model may use an id again
		case e.Kind != event.KindToolResult:
		case r.kind != "tool.execution_complete":
			d.Answered.add(e.Call)
		case d.Answered.remove(e.Call):
			continue
		case d.Approved.remove(e.Call):
			e.Tag = cmp.Or(e.Tag, event.TagApproved)
		}
		own := decode.PartIdentity(identity.Key, e.Part)
		own.Shared = identity.Shared
		d.Calls.Pair(&e, own)
		e.Time, e.Sidechain = r.time, r.sidechain
		out.Events = append(out.Events, e)
	}
	if r.usage.Tokens.Total() > 0 {
		r.usage.Identity, r.usage.Time = identity, r.time
		out.Calls = append(out.Calls, r.usage)
	}
	d.Itemised = d.Itemised || r.kind == "session.usage_record"
	if r.kind == "session.shutdown" && !d.Itemised {
		out.Total = totalIn(r.data)
	}
}

// followRequests notes what waits for a person, also for a subagent.
func (d *decoder) followRequests(r *record) {
	id := r.data.Str("toolCallId")
	switch r.kind {
	case "permission.requested":
		if !r.data.Get("resolvedByHook").Bool() {
			d.Waiting.add(r.data.Get("permissionRequest").Get("toolCallId").Str)
		}
	case "tool.execution_start":
		if name := r.data.Str("toolName"); name == questionTool || name == planTool {
			d.Waiting.add(id)
		}
	case "permission.completed":
		if r.data.Str("decisionSource") == "human_response" && strings.HasPrefix(r.data.Get("result").Get("kind").Str, "approved") {
			d.Approved.add(id)
		}
		fallthrough
	case "tool.execution_complete", "human_response.recorded":
		d.Waiting.remove(id)
	}
}

func (d *decoder) followTurn(r *record) {
	switch {
	case r.sidechain:
	case r.kind == "assistant.turn_start":
		d.Replied = false
	case r.kind == "assistant.message":
		d.Replied = !slices.ContainsFunc(r.Parts, func(e event.Event) bool { return e.Kind == event.KindToolCall })
	case r.kind == "assistant.turn_end" && d.Replied && d.Turn == event.TurnOpen:
		d.Turn = event.TurnClosed
	case r.kind == "session.shutdown" && (d.Turn == event.TurnOpen || r.data.Str("shutdownType") == "error"):
		r.Facts.Turn = event.TurnCut
	case r.kind == "session.shutdown" && d.Turn != event.TurnLimited:
		r.Facts.Turn = event.TurnEnded
	}
	if r.Facts.Turn != "" && r.Facts.Turn != event.TurnOpen {
		d.Waiting = nil
	}
	d.Turn = cmp.Or(r.Facts.Turn, d.Turn)
	switch {
	case len(d.Waiting) > 0:
		r.Facts.Turn = event.TurnWaiting
	case d.Turn != event.TurnLimited: // to say that again would begin another limit
		r.Facts.Turn = d.Turn
	}
}

// totalIn reads the usage that a process logs as it exits, which is all that older versions log.
func totalIn(shutdown decode.Object) *event.RunningTotal {
	total := &event.RunningTotal{Start: time.UnixMilli(shutdown.Int("sessionStartTime")), Models: map[string]event.Spend{}}
	for model, metrics := range shutdown.Get("modelMetrics").Map() {
		total.Models[strings.Clone(model)] = event.Spend{Tokens: tokensIn(decode.Split(metrics.Get("usage")))}
	}
	return total
}
