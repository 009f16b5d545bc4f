package openclaw

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/pi"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// windowType is the type of the line that holds what the session tables say.
const windowType = "reins.window"

func isWindow(record string) bool { return strings.HasPrefix(record, `{"type":"`+windowType+`"`) }

// format is pi's, with the same version, and with the lines from the session tables.
type format struct{ event.Format }

func (format) NewDecoder(event.Stream) event.Decoder {
	return &decoder{Entries: pi.Decoder{KeyByID: true}}
}

func (f format) Bodies(layout event.Layout, record string) []event.Body {
	if isWindow(record) {
		return []event.Body{{Text: cutShort(gjson.Get(record, "status").Str)}}
	}
	return f.Format.Bodies(layout, record)
}

type decoder struct {
	Entries pi.Decoder `json:"entries"`
	// Parent and Relation come from the tables, which know better than a transcript's header.
	Parent      string         `json:"parent,omitempty"`
	Relation    event.Relation `json:"relation,omitempty"`
	FirstPrompt string         `json:"first_prompt,omitempty"`
	Status      string         `json:"status,omitempty"`
	EndedAt     int64          `json:"ended_at,omitempty"`
	// Open says that the transcript ends in the middle of a turn.
	Open bool `json:"open,omitempty"`
}

// cutShort describes a run that ended with this status, or returns "" if it was not cut short.
func cutShort(status string) string {
	switch status {
	case "killed":
		return "The run was aborted"
	case "timeout":
		return "The run timed out"
	}
	return ""
}

func (d *decoder) Decode(record string, out *event.Changes) {
	if isWindow(record) {
		d.readWindow(gjson.Parse(record), out)
	} else {
		d.Entries.Decode(record, out)
	}
	out.Facts.Merge(event.Facts{Parent: d.Parent, Relation: d.Relation})
	if out.Facts.Turn != "" {
		d.Open = out.Facts.Turn == event.TurnOpen
	}
	for i := range out.Events {
		switch e := &out.Events[i]; e.Kind {
		case event.KindPrompt:
			// Only the first is sure to be the parent's: the operator can speak to a subagent too.
			d.FirstPrompt = cmp.Or(d.FirstPrompt, e.Key)
			if e.Key == d.FirstPrompt && d.Relation == event.RelationSubagent {
				e.Tag = event.TagTask
			}
		case event.KindToolResult:
			// Unlike pi, OpenClaw does not call a command that fails an error.
			e.Error = e.Error || gjson.Get(record, "message.details.exitCode").Int() != 0
		}
	}
}

func (d *decoder) readWindow(window gjson.Result, out *event.Changes) {
	text := func(name string) string { return strings.Clone(window.Get(name).Str) }
	facts := event.Facts{Address: text("session_key"), ContextWindow: window.Get("context_window").Int(),
		Title: cmp.Or(text("label"), text("display_name")), TitleRank: event.TitleChosen}
	if d.Entries.Model == "" {
		facts.Model = text("model")
	}
	// A run that is cut short leaves no last entry. Its end tells it from one before that fared the same.
	status, ended := text("status"), window.Get("ended_at")
	if why := cutShort(status); why != "" && d.Open && (status != d.Status || ended.Int() != d.EndedAt) {
		facts.Turn = event.TurnClosed
		out.Events = append(out.Events, event.Event{Identity: event.Identity{Key: "ended:" + ended.Raw}, Time: jsontext.UnixTime(ended),
			Kind: event.KindInterrupt, Body: event.Body{Text: why}})
	}
	d.Status, d.EndedAt = status, ended.Int()
	out.Facts.Merge(facts)
	previous, reason := text("previous_session_id"), text("reason")
	switch source, spawner := text("fork_source"), text("spawner"); {
	case spawner != "" && (source == "" || text("spawned_by") != ""):
		d.Parent, d.Relation = spawner, event.RelationSubagent
	case reason == "fork", source != "" && previous == "":
		d.Parent, d.Relation = cmp.Or(source, previous), event.RelationFork
	case reason == "reset", reason == "rollover", reason == "":
		d.Parent, d.Relation = previous, event.RelationReset
	default:
		d.Parent, d.Relation = previous, event.RelationContinuation
	}
}
