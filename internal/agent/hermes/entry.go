package hermes

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// entry is what one archived line says by itself.
type entry struct {
	line    gjson.Result
	parts   decode.Parts
	turn    event.Turn
	summary bool
	unknown []string
}

func parse(record string) entry {
	e := entry{line: gjson.Parse(record)}
	role := e.line.Get("role")
	if !role.Exists() {
		if kind := e.line.Get("@keys.0").Str; kind != "session" && kind != "totals" && kind != "rewound" {
			e.addUnknown("line", kind)
		}
		return e
	}
	text := content(e.line.Get("content").String())
	e.summary = e.line.Get("_compressed_summary").Bool() ||
		role.Str != "tool" && (strings.HasPrefix(text, "[CONTEXT COMPACTION") || strings.HasPrefix(text, "[CONTEXT SUMMARY]:"))
	switch {
	case e.summary:
		e.parts.AddText(event.KindCompaction, "", "Context compacted")
		e.parts.AddText(event.KindSystem, event.TagSummary, text)
		e.addCalls()
	case role.Str == "tool":
		e.addResult(text)
	case role.Str == "assistant":
		e.addReply(text)
	case role.Str == "system", role.Str == "user" && e.line.Get("display_kind").Str == "hidden":
		e.parts.AddText(event.KindSystem, event.TagContext, text)
	case role.Str == "user":
		e.parts.AddText(event.KindPrompt, "", text)
		e.turn = event.TurnOpen
	case role.Str != "session_meta":
		e.addUnknown("role", role.Str)
	}
	return e
}

func (e *entry) addUnknown(field, name string) {
	e.unknown = append(e.unknown, decode.Shape(field, name))
	e.parts.AddOther(e.line)
}

// content reads the column, which is plain text or JSON behind a mark.
func content(column string) string {
	if encoded, found := strings.CutPrefix(column, "\x00json:"); found {
		return jsontext.Content(gjson.Parse(encoded))
	}
	return column
}

func (e *entry) addReply(text string) {
	e.parts.AddText(event.KindThinking, "", cmp.Or(e.line.Get("reasoning").Str, e.line.Get("reasoning_content").Str))
	if text == "" {
		text = jsontext.Content(e.line.Get("codex_message_items.#.content|@flatten"))
	}
	kind := event.KindReply
	if strings.HasPrefix(text, "Operation interrupted") {
		kind = event.KindInterrupt
	}
	e.parts.AddText(kind, "", text)
	e.turn = event.TurnClosed
	e.addCalls()
}

func (e *entry) addCalls() {
	for _, item := range e.line.Get("tool_calls").Array() {
		function := item.Get("function")
		if !function.Exists() {
			function = item
		}
		args := jsontext.Embedded(function.Get("arguments"))
		call := decode.Call(strings.Clone(function.Get("name").Str), args)
		call.Key, call.Subject = item.Get("id").Str, cmp.Or(call.Subject, args.Get("goal").Str)
		e.parts.Add(call)
		if e.turn = event.TurnOpen; call.Class == event.ToolQuestion {
			e.turn = event.TurnWaiting
		}
	}
}

// addResult finds a failure in the JSON that Hermes's tools return, as no column records one.
func (e *entry) addResult(text string) {
	value := jsontext.Embedded(gjson.Result{Type: gjson.String, Str: text})
	result := event.Event{Kind: event.KindToolResult, Call: e.line.Get("tool_call_id").Str,
		Tool: strings.Clone(e.line.Get("tool_name").Str), Body: event.Body{Text: jsontext.Flatten(value)}}
	result.Class = decode.Class(result.Tool)
	if value.Get("status").Str == "blocked" {
		result.Tag = event.TagDenied
	} else {
		result.Error = value.Get("error").Str != "" || value.Get("exit_code").Int() != 0 || value.Get("success").Type == gjson.False
	}
	if value.Get("summary").IsObject() {
		result.Todos = decode.Todos(value.Get("todos")) // a call may give only what changed
	}
	e.parts.Add(result)
	e.turn = event.TurnOpen
}
