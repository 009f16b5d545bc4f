package pi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// Format decodes pi's entries, and those that OpenClaw adds: reset and leaf.
func Format() event.Format { return decode.Format(2, decode.Zero[Decoder], parse) }

// pathLength is how many entries back a compaction or a move in the tree can be followed.
const pathLength = 200

// Decoder is the state between two entries.
type Decoder struct {
	// KeyByID knows an entry by its id and time, for an agent that edits entries in place. Otherwise it is
	// known by its time and content, because pi gives a version 1 file new ids when it opens it.
	KeyByID bool      `json:"by_id,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Parent  string    `json:"parent,omitempty"`
	Model   string    `json:"model,omitempty"`
	// Entries counts the records so far. Version 1 has no ids, and refers to an entry by index.
	Entries int `json:"entries"`
	// Path is the end of the active branch.
	Path []step `json:"path,omitempty"`
	// Calls maps the call ids of the last assistant message to their keys.
	Calls map[string]string `json:"calls,omitempty"`
	// Tools are those that the model is offered.
	Tools []string `json:"tools,omitempty"`
}

// step is an entry's id and the key of its first event, if it has one.
type step struct {
	ID  string `json:"i"`
	Key string `json:"k,omitempty"`
}

// Decode implements [event.Decoder].
func (d *Decoder) Decode(record string, out *event.Changes) {
	e := parse(record)
	at := jsontext.Time(e.timestamp)
	d.Model = cmp.Or(e.Facts.Model, d.Model)
	e.Facts.Settings = d.readSettings(&e)
	e.Report(out)
	switch e.kind {
	case "session":
		d.start(&e, at, out)
		return
	case "leaf":
		d.moveTo(e.record.Get("targetId").Str, out)
	default:
		d.moveTo(e.parentID, out)
	}
	identity := event.Identity{Key: d.key(&e), Shared: !at.IsZero(), Copied: d.Parent != "" && at.Before(d.Started)}
	if d.Entries == 1 && d.Parent != "" && !identity.Copied {
		out.Facts.Parent, out.Facts.Relation = d.Parent, event.RelationContinuation
	}
	d.addUsage(&e, identity, at, out)
	d.extendPath(&e, d.addEvents(&e, identity, at, out))
}

func (d *Decoder) start(header *entry, at time.Time, out *event.Changes) {
	*d = Decoder{KeyByID: d.KeyByID, Model: d.Model, Started: at, Entries: 1}
	out.Facts.Began = at
	if parent := cmp.Or(header.text("parentSession"), header.text("branchedFrom")); parent != "" {
		d.Parent = sessionID(parent)
		out.Facts.Parent, out.Facts.Relation = d.Parent, event.RelationFork
	}
}

// key is the same for an entry and its copy in a clone.
func (d *Decoder) key(e *entry) string {
	if e.id != "" && (d.KeyByID || e.timestamp.Str == "") {
		return decode.Digest(e.id, e.timestamp.Str)
	}
	fields := []string{e.timestamp.Str, e.kind, e.message.timestamp, e.message.callID}
	if e.timestamp.Str == "" {
		fields[0] = strconv.Itoa(d.Entries)
	}
	for i := range e.Parts {
		fields = append(fields, e.Parts[i].Text)
	}
	return decode.Digest(fields...)
}

// addEvents returns the key of the entry's first event.
func (d *Decoder) addEvents(e *entry, identity event.Identity, at time.Time, out *event.Changes) (first string) {
	if e.message.role == "assistant" {
		d.Calls = map[string]string{}
	}
	for _, part := range e.Parts {
		callID := part.Key
		part.Identity, part.Time = identity, at
		part.Key += "." + strconv.Itoa(part.Part)
		switch part.Kind {
		case event.KindPrompt:
			part.Branch = strings.Clone(e.parentID)
		case event.KindToolCall:
			d.Calls[strings.Clone(callID)] = part.Key
		case event.KindToolResult:
			part.Call = d.Calls[part.Call]
		case event.KindCompaction:
			kept := cmp.Or(e.text("firstKeptEntryId"), e.record.Get("firstKeptEntryIndex").Raw)
			if i := d.indexOf(kept); i >= 0 {
				part.Compaction.KeepFrom = firstKey(d.Path[i:])
			}
		}
		part.Tool = strings.Clone(part.Tool)
		first = cmp.Or(first, part.Key)
		out.Events = append(out.Events, part)
	}
	return first
}

func (d *Decoder) addUsage(e *entry, identity event.Identity, at time.Time, out *event.Changes) {
	call := e.modelCall()
	out.NotUnderstood = append(out.NotUnderstood, decode.Split(e.usage).UnknownCounts("cost", "input", "output", "cacheRead", "cacheWrite",
		"cacheWrite1h", "reasoning", "totalTokens", "total")...)
	if call.Tokens.Total() == 0 {
		return
	}
	call.Identity, call.Time, call.Model = identity, at, d.Model
	if e.kind == "usage" {
		call.Model = cmp.Or(e.text("model"), d.Model)
		call.Key = decode.Digest(call.Key, e.id)
	}
	out.Calls = append(out.Calls, call)
	if e.message.role == "assistant" {
		out.Facts.ContextTokens = call.Tokens.Total()
	}
}

// moveTo retracts what follows an entry when the conversation goes on from there.
func (d *Decoder) moveTo(id string, out *event.Changes) {
	i := d.indexOf(id)
	if i < 0 {
		return
	}
	if key := firstKey(d.Path[i+1:]); key != "" {
		out.Retractions = append(out.Retractions, event.Retraction{Identity: event.Identity{Key: key, Shared: true}, Onward: true})
	}
	d.Path = d.Path[:i+1]
}

func (d *Decoder) extendPath(e *entry, key string) {
	id := strings.Clone(e.id)
	if id == "" {
		id = strconv.Itoa(d.Entries)
	}
	d.Entries++
	if i := d.indexOf(id); i >= 0 {
		d.Path = d.Path[:i] // the entry was written again
	}
	d.Path = decode.AppendRecent(d.Path, pathLength, step{ID: id, Key: key})
}

func (d *Decoder) indexOf(id string) int {
	for i, s := range slices.Backward(d.Path) {
		if s.ID == id {
			return i
		}
	}
	return -1
}

func firstKey(path []step) string {
	for _, s := range path {
		if s.Key != "" {
			return s.Key
		}
	}
	return ""
}
