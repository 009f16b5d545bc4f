package muse

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// envelopes unwraps a line, which is an envelope, a frame of them or a marker, or a whole export.
func envelopes(line gjson.Result) []decode.Object {
	fields := decode.Split(line)
	var all []decode.Object
	switch {
	case fields.Get("retained_marker").Exists():
	case fields.Get("retained_frame").Exists():
		children := fields.Get("children")
		if !children.Exists() {
			children = fields.Get("retained_frame").Get("children")
		}
		for _, child := range children.Array() {
			all = append(all, decode.Split(jsontext.Embedded(child.Get("record_json"))))
		}
	case fields.Get("export_schema_version").Exists():
		for _, envelope := range fields.Get("events").Get("#.envelope").Array() {
			all = append(all, decode.Split(envelope))
		}
	default:
		all = append(all, fields)
	}
	return all
}

// record is what one envelope says by itself.
type record struct {
	decode.Record
	stream, key string
	time        time.Time
	// kind is the payload type, or for a session's own events their family and kind.
	kind string
	// detail is the event or record inside the payload.
	detail decode.Object
	usage  event.ModelCall
}

const (
	kindIntent  = "runtime.user_intent.accepted"
	kindStarted = "run/started"
)

// records are the envelopes of one line. Their events are numbered through the whole line.
type records []record

func (all records) Bodies() (bodies []event.Body) {
	for _, r := range all {
		bodies = append(bodies, r.Bodies()...)
	}
	return bodies
}

func parse(line string) (all records) {
	whole := gjson.Parse(line)
	for _, envelope := range envelopes(whole) {
		r := record{stream: envelope.Get("stream").Get("id").Str, kind: envelope.Str("payload_type"),
			key:  decode.Digest(envelope.Str("id"), envelope.Get("sequence").Raw, envelope.Get("recorded_at").Raw),
			time: jsontext.UnixTime(envelope.Get("recorded_at"))}
		if payload := envelope.Get("payload"); payload.Exists() {
			r.read(payload)
		} else {
			r.key = decode.Digest(line)
			r.AddUnknown(decode.Shape("payload", r.kind), whole)
		}
		all = append(all, r)
	}
	return all
}

func (r *record) read(whole gjson.Result) {
	payload := decode.Split(whole)
	if inner := payload.Get("event"); inner.Exists() && (r.kind == "runtime.session" || r.kind == "") {
		r.detail = decode.Split(inner)
		r.kind = payload.Str("kind") + "/" + r.detail.Str("kind")
		r.readEvent(inner)
		return
	}
	r.detail = decode.Split(payload.Get("record"))
	switch r.kind {
	case kindIntent:
		r.addPrompt(jsontext.Content(payload.Get("model_messages").Get("#.content|@flatten")))
	case "runtime.session.metadata", "run.model.configured":
		r.Facts.Cwd, r.Facts.Model = r.detail.Keep("workspace_root"), r.detail.Keep("model_id")
	case "session.name.changed":
		if payload.Str("source") != "automatic" { // a handle, which says less than the first prompt
			r.Facts.Title, r.Facts.TitleRank = payload.Keep("new_name"), event.TitleChosen
		}
	case "session.end":
		if reason := cmp.Or(r.detail.Str("exit_reason"), payload.Str("exit_reason")); reason == "clean" {
			r.Facts.Turn = event.TurnEnded
		} else {
			r.AddText(event.KindError, "", "Session ended: "+reason)
		}
	case "session.resumed":
		r.AddText(event.KindSystem, "", "Session resumed")
		r.Facts.Turn = event.TurnClosed
	case "runtime.session":
		r.kind += "/" + payload.Str("kind")
		fallthrough
	default:
		r.addUnlessBookkeeping(whole)
	}
}

func (r *record) addUnlessBookkeeping(whole gjson.Result) {
	if !isBookkeeping(r.kind) {
		r.AddUnknown(decode.Shape("payload", r.kind), whole)
	}
}

func (r *record) addPrompt(text string) {
	r.AddText(event.KindPrompt, "", text)
	r.Facts.Turn = event.TurnOpen
}

func (r *record) readEvent(whole gjson.Result) {
	switch r.kind {
	case kindStarted:
		r.addPrompt(r.detail.Str("prompt"))
	case "run/assistant_message_committed":
		r.AddText(event.KindReply, "", r.detail.Str("text"))
	case "run/reasoning_summary_committed", "run/reasoning_committed":
		r.AddText(event.KindThinking, "", r.detail.Str("text"))
	case "run/assistant_tool_calls_committed":
		for _, item := range r.detail.Get("tool_calls").Array() {
			fields := decode.Split(item)
			call := decode.Call(fields.Keep("name"), fields.Get("args"))
			call.Key = cmp.Or(fields.Str("call_id"), fields.Str("id"))
			r.Add(call)
		}
	case "run/tool_result_batch_committed":
		for _, item := range r.detail.Get("results").Array() {
			r.Add(toolResult(decode.Split(item)))
		}
	case "run/model_completed":
		r.readUsage()
	case "run/todo_snapshot_updated":
		r.Facts.Todos = decode.Todos(r.detail.Get("items"))
	case "run/context_compaction_installed":
		r.AddCompaction(r.detail.Get("replacement").Get("text").Str)
	case "run/terminal":
		r.readEnding()
	case "approval/requested":
		arguments := decode.CallBody("", r.detail.Get("raw_args"))
		r.AddText(event.KindSystem, "", "Approval requested for "+r.detail.Str("tool_name")+": "+cmp.Or(arguments.Subject, arguments.Text))
	case "approval/decision_applied":
		r.AddText(event.KindSystem, "", "Decision: "+r.detail.Str("decision")+" ("+r.detail.Get("decision_source").Get("kind").Str+")")
	default:
		r.addUnlessBookkeeping(whole)
	}
}

func toolResult(fields decode.Object) event.Event {
	text := fields.Str("text")
	result := event.Event{Kind: event.KindToolResult, Call: fields.Str("tool_call_id"),
		Error: strings.HasPrefix(text, "tool failed:"), Body: event.Body{Text: text}}
	if strings.HasPrefix(text, "tool denied:") {
		result.Tag = event.TagDenied
	}
	if command := decode.Split(jsontext.Embedded(fields.Get("text"))); command.Get("exit_code").Exists() && command.Get("output").Exists() {
		result.Text, result.Error = command.Str("output"), command.Int("exit_code") != 0
		if result.Error {
			result.Text = strings.TrimSpace(result.Text) + "\nExit code " + command.Get("exit_code").Raw
		}
	}
	return result
}

func (r *record) readUsage() {
	counts := decode.Split(r.detail.Get("usage"))
	tokens := event.Tokens{Output: counts.Int("output_tokens"), CacheWrite: counts.Int("cache_write_tokens"),
		CacheRead: cmp.Or(counts.Int("cache_read_tokens"), counts.Int("cached_tokens"))}
	tokens.Input = max(0, counts.Int("input_tokens")-tokens.CacheRead-tokens.CacheWrite)
	r.Facts.Model, r.Facts.ContextTokens = r.detail.Keep("model"), tokens.Total()
	r.usage = event.ModelCall{Identity: event.Identity{Key: r.key}, Time: r.time, Tokens: tokens}
}

func (r *record) readEnding() {
	r.Facts.Turn = event.TurnClosed
	ending, reason := r.detail.Str("terminal"), jsontext.Flatten(r.detail.Get("reason"))
	text := strings.TrimSuffix("Turn "+ending+": "+reason, ": ")
	switch {
	case ending == "completed":
	case ending == "cancelled":
		r.AddText(event.KindInterrupt, "", text)
	case decode.IsRateLimit(reason):
		r.AddLimit(text)
	default:
		r.AddText(event.KindError, "", text)
	}
}
