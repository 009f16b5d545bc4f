package gemini

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

// historyLength is how many messages back an edit can be followed.
const historyLength = 400

// decoder replays the journal's edits.
type decoder struct {
	Subagent bool `json:"subagent,omitempty"`
	// History is the end of what the model sees. Truncated says that it has lost its start.
	History   []historyItem `json:"history,omitempty"`
	Truncated bool          `json:"forgot,omitempty"`
	// Resuming says that a header was the last record: the history that follows it is a stub.
	Resuming bool `json:"resuming,omitempty"`
	// HookReason is the digest of the text that a hook is about to send as the user.
	HookReason   string `json:"hook_reason,omitempty"`
	Context      int64  `json:"context,omitempty"`
	LastSnapshot string `json:"last_snapshot,omitempty"`
	// Compaction is a snapshot that has yet to replace the messages that it summarises.
	Compaction *snapshot `json:"compaction,omitempty"`
}

func newDecoder(stream event.Stream) event.Decoder {
	return &decoder{Subagent: stream.Known.Relation == event.RelationSubagent}
}

type historyItem struct {
	Key string `json:"k"`
	// First is the slot of the message's first event, if it has one.
	First  string `json:"f,omitempty"`
	Calls  int    `json:"c,omitempty"`
	Prompt bool   `json:"p,omitempty"`
}

func (d *decoder) Decode(line string, out *event.Changes) {
	r := parse(line)
	out.NotUnderstood = append(out.NotUnderstood, r.Unknown...)
	switch {
	case r.fields.Get("$patch").Exists():
		d.patch(&r, out)
	case r.fields.Get("$rewindTo").Exists():
		d.rewind(decode.Digest(r.fields.Str("$rewindTo")), out)
	case r.fields.Get("$set").Exists() && r.set.Get("messages").Exists():
		d.replace(&r, out)
	case r.set == nil && len(r.messages) == 1 && d.restates(r.messages[0]):
		d.restate(r.messages[0])
	default:
		for _, m := range r.messages {
			d.add(&r, m, out)
		}
	}
	if r.set.Get("messages").Exists() {
		d.Compaction = nil // a whole history leaves nothing to finish
	}
	d.Resuming = r.fields.Get("sessionId").Exists()
	out.Facts.Merge(event.Facts{Title: r.set.Keep("summary"), TitleRank: event.TitleGenerated})
}

func (d *decoder) indexOf(key string) int {
	return slices.IndexFunc(d.History, func(k historyItem) bool { return k.Key == key })
}

func (d *decoder) remember(entry historyItem) {
	d.History = append(d.History, entry)
	if len(d.History) > historyLength {
		d.History, d.Truncated = d.History[1:], true
	}
}

// add inserts a message, or replaces it with its later state.
func (d *decoder) add(r *record, m message, out *event.Changes) {
	entry := historyItem{Key: m.key, Calls: m.calls, Prompt: m.prompt}
	for _, e := range r.Parts[m.from:m.to] {
		d.refine(&e, m)
		out.Events = append(out.Events, e)
		if entry.First == "" {
			entry.First = strings.TrimPrefix(e.Key, m.key)
		}
	}
	if m.usage.Tokens.Total() > 0 {
		out.Calls = append(out.Calls, m.usage)
		d.Context, d.Compaction = m.facts.ContextTokens, nil
	}
	switch i := d.indexOf(m.key); {
	case m.notice:
	case i < 0:
		d.remember(entry)
	default:
		d.History[i] = entry
		if i < len(d.History)-1 {
			return // an edit to an older message says nothing about the present
		}
	}
	out.Facts.Merge(m.facts)
}

func (d *decoder) refine(e *event.Event, m message) {
	switch e.Kind {
	case event.KindCompaction:
		e.Compaction.TokensBefore = d.Context
		d.LastSnapshot = m.key
		d.Compaction = &snapshot{Key: m.key, Time: e.Time, Prompts: d.prompts()}
	case event.KindSystem:
		if reason, found := strings.CutPrefix(e.Text, "Agent execution blocked: "); found && m.notice {
			d.HookReason = decode.Digest(reason)
		}
	case event.KindPrompt:
		if d.Subagent {
			e.Tag = event.TagTask
		}
		if d.HookReason != "" && d.HookReason == decode.Digest(e.Text) {
			e.Kind, e.Tag = event.KindSystem, event.TagHook
		}
		d.HookReason, d.Compaction = "", nil
	}
}

// patch applies removals. Its updates only restate messages in the form that the model is sent.
func (d *decoder) patch(r *record, out *event.Changes) {
	removed := map[string]bool{}
	r.fields.Get("$patch").Get("removeIds").ForEach(func(_, id gjson.Result) bool {
		removed[decode.Digest(id.Str)] = true
		return true
	})
	if len(removed) == 0 {
		return
	}
	isRemoved := func(k historyItem) bool { return removed[k.Key] }
	if d.Compaction == nil {
		d.retract(isRemoved, out)
		return
	}
	d.finishCompaction(r.Parts[0], isRemoved, out)
}

// replace applies a whole new history. Known messages come back in it with new times and without
// their results, so only new ones are read.
func (d *decoder) replace(r *record, out *event.Changes) {
	listed := map[string]bool{}
	for _, m := range r.messages {
		listed[m.key] = true
	}
	isRemoved := func(k historyItem) bool { return !listed[k.Key] }
	if at := slices.IndexFunc(r.messages, d.isNewSnapshot); at >= 0 {
		d.replaceCompacted(r, at, isRemoved, out)
		return
	}
	if !d.Resuming {
		d.retract(isRemoved, out)
	}
	remembered := !d.Truncated
	for _, m := range r.messages {
		if d.indexOf(m.key) >= 0 {
			remembered = true
		} else if remembered && m.to > m.from {
			d.add(r, m, out)
		}
	}
}

func (d *decoder) retract(isRemoved func(historyItem) bool, out *event.Changes) {
	for _, k := range d.History {
		if !isRemoved(k) || k.First == "" {
			continue
		}
		slots := []string{slotThought, slotText, slotExtra}
		for i := range k.Calls {
			slots = append(slots, slotCall+strconv.Itoa(i), slotResult+strconv.Itoa(i))
		}
		for _, slot := range slots {
			out.Retractions = append(out.Retractions, event.Retraction{Identity: event.Identity{Key: k.Key + slot}})
		}
	}
	d.History = slices.DeleteFunc(d.History, isRemoved)
}

// rewind drops a message and all later ones. One from before History is taken to be a prompt.
func (d *decoder) rewind(key string, out *event.Changes) {
	from := key + slotText
	if i := d.indexOf(key); i >= 0 {
		if j := slices.IndexFunc(d.History[i:], func(k historyItem) bool { return k.First != "" }); j >= 0 {
			from = d.History[i+j].Key + d.History[i+j].First
		}
		d.History = d.History[:i]
	}
	out.Retractions = append(out.Retractions, event.Retraction{Identity: event.Identity{Key: from}, Onward: true})
	out.Facts.Turn = event.TurnClosed
}
