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
	decode.Record
	line    gjson.Result
	summary bool
}

func parse(record string) entry {
	e := entry{line: gjson.Parse(record)}
	role := e.line.Get("role")
	if !role.Exists() {
		if kind := e.line.Get("@keys.0").Str; kind != "session" && kind != "totals" && kind != "rewound" {
			e.AddUnknown(decode.Shape("line", kind), e.line)
		}
		return e
	}
	text := content(e.line.Get("content").String())
	e.summary = e.line.Get("_compressed_summary").Bool() ||
		role.Str != "tool" && (strings.HasPrefix(text, "[CONTEXT COMPACTION") || strings.HasPrefix(text, "[CONTEXT SUMMARY]:"))
	switch {
	case e.summary:
		e.AddCompaction(text)
		e.addCalls()
	case role.Str == "tool":
		e.addResult(text)
	case role.Str == "assistant":
		e.addReply(text)
	case role.Str == "system", role.Str == "user" && e.line.Get("display_kind").Str == "hidden":
		e.AddText(event.KindSystem, event.TagContext, text)
	case role.Str == "user":
		e.AddText(event.KindPrompt, "", text)
		e.Facts.Turn = event.TurnOpen
	case role.Str != "session_meta":
		e.AddUnknown(decode.Shape("role", role.Str), e.line)
	}
	return e
}

// content reads the column, which is plain text or JSON behind a mark.
func content(column string) string {
	if encoded, found := strings.CutPrefix(column, "\x00json:"); found {
		return jsontext.Content(gjson.Parse(encoded))
	}
	return column
}

func (e *entry) addReply(text string) {
	e.AddText(event.KindThinking, "", cmp.Or(e.line.Get("reasoning").Str, e.line.Get("reasoning_content").Str))
	if text == "" {
		text = jsontext.Content(e.line.Get("codex_message_items.#.content|@flatten"))
	}
	kind := event.KindReply
	if strings.HasPrefix(text, "Operation interrupted") {
		kind = event.KindInterrupt
	}
	e.AddText(kind, "", text)
	e.Facts.Turn = event.TurnClosed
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
		e.Add(call)
		e.Facts.Turn = event.TurnOpen
		if call.Class == event.ToolQuestion {
			e.Facts.Turn = event.TurnWaiting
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
	e.Add(result)
	e.Facts.Turn = event.TurnOpen
}
