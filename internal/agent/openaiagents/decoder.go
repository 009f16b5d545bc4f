package openaiagents

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// entry is what one line says by itself: an item, a turn's usage, or a note of deleted rows.
type entry struct {
	decode.Record
	line gjson.Result
}

func parse(record string) entry {
	e := entry{line: gjson.Parse(record)}
	if item := e.line.Get("message_data"); item.Exists() {
		e.addItem(item)
	} else if cleared := e.line.Get("cleared"); cleared.Exists() {
		e.AddText(event.KindCompaction, "", fmt.Sprintf("The application deleted %d items of history", cleared.Int()))
	} else if !e.line.Get("popped").Exists() && !e.line.Get("turn_usage").Exists() {
		e.AddUnknown("a row with no item", e.line)
	}
	return e
}

func (e *entry) addItem(item gjson.Result) {
	kind, callID := item.Get("type").Str, cmp.Or(item.Get("call_id").Str, item.Get("id").Str)
	e.Facts.Turn = event.TurnOpen
	switch {
	case item.Get("__enc__").Exists():
		e.Facts.Turn, e.Unknown = "", []string{"an encrypted item"}
		e.AddText(event.KindOther, "", "[encrypted]")
	case kind == "" && item.Get("role").Exists(), kind == "message":
		e.addMessage(item.Get("role").Str, jsontext.Content(item.Get("content")))
	case kind == "reasoning":
		e.AddText(event.KindThinking, "", cmp.Or(jsontext.Content(item.Get("content")), jsontext.Content(item.Get("summary"))))
	case kind == "compaction":
		e.Facts.Turn = event.TurnClosed // the SDK compacts once a turn is over
		e.AddCompaction("")
	case strings.HasSuffix(kind, "_call"):
		e.addCall(strings.TrimSuffix(kind, "_call"), callID, item)
	case strings.HasSuffix(kind, "_output"):
		e.addResult(callID, item)
	case kind == "mcp_approval_request":
		e.Facts.Turn = event.TurnWaiting
		fallthrough
	case kind == "mcp_approval_response", kind == "mcp_list_tools":
		e.AddText(event.KindSystem, event.TagContext, jsontext.Flatten(item))
	default:
		e.Facts.Turn = ""
		e.AddUnknown(decode.Shape("type", kind), item)
	}
}

func (e *entry) addMessage(role, text string) {
	switch role {
	case "user":
		e.AddText(event.KindPrompt, "", text)
	case "assistant":
		e.AddText(event.KindReply, "", text)
		e.Facts.Turn = event.TurnClosed
	default:
		e.AddText(event.KindSystem, event.TagContext, text)
		e.Facts.Turn = ""
	}
}

// addCall reads a function's call, or that of a hosted tool, which has its result in the same item.
func (e *entry) addCall(kind, callID string, item gjson.Result) {
	args := decode.Split(item).FirstOf("arguments", "input", "action", "operation", "code", "queries")
	call := decode.Call(strings.Clone(cmp.Or(item.Get("name").Str, kind)), args)
	call.Key = callID
	switch kind {
	case "shell":
		call.Subject = jsontext.Content(args.Get("commands"))
	case "apply_patch":
		call.Edits = []event.Edit{{Path: args.Get("path").Str, Patch: args.Get("diff").Str}}
	}
	e.Add(call)
	if !item.Get("call_id").Exists() {
		e.addResult(callID, item)
	}
}

// addResult knows a function's failure by the words that the SDK gives the model for an exception.
func (e *entry) addResult(callID string, item gjson.Result) {
	failure := jsontext.Flatten(item.Get("error"))
	text := failure
	for _, name := range []string{"output", "outputs", "results", "tools", "status"} {
		text = cmp.Or(text, jsontext.Content(item.Get(name)))
	}
	failed := failure != "" || item.Get("status").Str == "failed" || item.Get("output.#(outcome.exit_code>0)").Exists() ||
		strings.HasPrefix(text, "An error occurred while running the tool")
	e.Add(event.Event{Kind: event.KindToolResult, Call: callID, Error: failed, Body: event.Body{Text: text},
		Tag: decode.RefusalTag(text, "Tool execution was not approved.")})
}

type decoder struct {
	Calls decode.Calls `json:"calls,omitempty"`
}

// partsOfItem is the most events that one item yields.
const partsOfItem = 2

// savedAt reads a time column, which is in UTC.
func savedAt(row gjson.Result) time.Time {
	at, _ := time.Parse(time.DateTime, row.Get("created_at").Str) // the zero time stands for none
	return at
}

func (d *decoder) Decode(record string, out *event.Changes) {
	e := parse(record)
	key, at := cmp.Or(e.line.Get("key").Str, decode.Digest(record)), savedAt(e.line)
	for _, part := range e.Parts {
		d.Calls.Pair(&part, decode.PartIdentity(key, part.Part))
		part.Time = at
		if kept := e.line.Get("keep_from").Str; kept != "" {
			part.Compaction.KeepFrom = decode.PartIdentity(kept, 0).Key
		}
		out.Facts.Merge(event.Facts{Todos: part.Todos})
		out.Events = append(out.Events, part)
	}
	e.Report(out)
	if len(e.Parts) > 0 {
		return
	}
	if popped := e.line.Get("popped").Str; popped != "" {
		for part := range partsOfItem {
			out.Retractions = append(out.Retractions, event.Retraction{Identity: decode.PartIdentity(popped, part)})
		}
	}
	if usage := e.line.Get("turn_usage"); usage.Exists() {
		addUsage(usage, out)
	}
}

// addUsage counts a turn's calls. The turn's number starts again after a compaction, and a row is
// replaced when it is saved again, so the key also has the counts.
func addUsage(usage gjson.Result, out *event.Changes) {
	cached := usage.Get("input_tokens_details.cached_tokens").Int()
	tokens := event.Tokens{Input: max(0, usage.Get("input_tokens").Int()-cached), CacheRead: cached,
		Output: usage.Get("output_tokens").Int()}
	if tokens.Total() == 0 {
		return
	}
	call := event.ModelCall{Time: savedAt(usage), Tokens: tokens, Count: int(usage.Get("requests").Int())}
	call.Key = decode.Digest(usage.Get("branch_id").Str, usage.Get("user_turn_number").Raw, fmt.Sprint(tokens))
	out.Calls = append(out.Calls, call)
	if call.Count <= 1 {
		out.Facts.ContextTokens = tokens.Total()
	}
}
