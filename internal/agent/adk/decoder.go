package adk

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// credentialTool carries secrets both ways, so neither its input nor its result is indexed.
const credentialTool = "adk_request_credential"

// field returns a member by its snake_case name, or else by its camelCase alias.
func field(object gjson.Result, name string) gjson.Result {
	var found gjson.Result
	squeezed := strings.ReplaceAll(name, "_", "")
	object.ForEach(func(key, value gjson.Result) bool {
		if value.Type != gjson.Null && (key.Str == name || strings.EqualFold(key.Str, squeezed)) {
			found = value
		}
		return !found.Exists()
	})
	return found
}

// entry is what one row says by itself. The oldest layout has the event's fields as columns.
type entry struct {
	decode.Record
	row, event gjson.Result
}

func parse(record string) entry {
	e := entry{row: gjson.Parse(record)}
	e.event = e.row.Get("event_data")
	if !e.event.Exists() {
		e.event = e.row
	}
	author := e.event.Get("author")
	if !author.Exists() {
		e.AddUnknown("an event with no author", e.event)
		return e
	}
	if field(e.event, "is_compacted").Bool() { // the TypeScript kit's, whose content repeats the summary
		e.AddCompaction(field(e.event, "compacted_content").Str)
		return e
	}
	for _, part := range e.event.Get("content.parts").Array() {
		e.addPart(part, author.Str == "user")
	}
	e.addActions(e.event.Get("actions"))
	e.addFailure()
	return e
}

func (e *entry) addPart(part gjson.Result, fromUser bool) {
	call, response, text := field(part, "function_call"), field(part, "function_response"), field(part, "text")
	switch {
	case call.Exists():
		e.addCall(call.Get("id").Str, call.Get("name").Str, call.Get("args"))
	case response.Exists():
		value := response.Get("response")
		failure := value.Get("error")
		failed := failure.Str != "" || failure.IsObject() || value.Get("status").Str == "error" || value.Get("isError").Bool()
		name := response.Get("name").Str
		if name == credentialTool {
			value = gjson.Result{}
		}
		e.addResult(cmp.Or(response.Get("id").Str, name), jsontext.Flatten(value), failed)
	case field(part, "executable_code").Exists():
		e.addCall("", "code_execution", field(part, "executable_code").Get("code"))
	case field(part, "code_execution_result").Exists():
		result := field(part, "code_execution_result")
		e.addResult("code_execution", result.Get("output").Str, result.Get("outcome").Str != "OUTCOME_OK")
	case part.Get("thought").Bool():
		e.AddText(event.KindThinking, "", text.Str)
	case text.Exists() && fromUser:
		e.JoinText(event.KindPrompt, "", text.Str)
		e.Facts.Turn = event.TurnOpen
	case text.Exists():
		e.AddText(event.KindReply, "", text.Str)
		e.Facts.Turn = cmp.Or(e.Facts.Turn, event.TurnClosed)
	default:
		e.addMedia(part)
	}
}

// addCall pairs by name where the model gave no id.
func (e *entry) addCall(id, name string, args gjson.Result) {
	call := decode.Call(strings.Clone(name), args)
	call.Key, e.Facts.Turn = cmp.Or(id, name), event.TurnOpen
	switch name {
	case "transfer_to_agent":
		call.Class, call.Subject = event.ToolSubagent, args.Get("agent_name").Str
	case credentialTool:
		call.Body = event.Body{}
		fallthrough
	case "adk_request_confirmation", "adk_request_input":
		call.Class, e.Facts.Turn = event.ToolQuestion, event.TurnWaiting
	}
	e.Add(call)
}

func (e *entry) addResult(callID, text string, failed bool) {
	e.Add(event.Event{Kind: event.KindToolResult, Call: callID, Error: failed, Body: event.Body{Text: text},
		Tag: decode.RefusalTag(text, "This tool call is rejected.")})
	e.Facts.Turn = event.TurnOpen
}

func (e *entry) addMedia(part gjson.Result) {
	for _, name := range []string{"inline_data", "file_data"} {
		if media := field(part, name); media.Exists() {
			e.AddText(event.KindSystem, event.TagContext,
				"Attached "+cmp.Or(field(media, "file_uri").Str, field(media, "display_name").Str, field(media, "mime_type").Str))
			return
		}
	}
	if !field(part, "thought_signature").Exists() && jsontext.Flatten(part) != "" {
		e.AddUnknown(decode.Shape("part", part.Get("@keys.0").Str), part)
	}
}

func (e *entry) addActions(actions gjson.Result) {
	if compaction := field(actions, "compaction"); compaction.Exists() {
		e.AddCompaction(jsontext.Content(field(compaction, "compacted_content").Get("parts")))
	}
	if invocation := field(actions, "rewind_before_invocation_id").Str; invocation != "" {
		e.AddText(event.KindSystem, event.TagCommand, "Rewound to before invocation "+invocation)
		e.Facts.Turn = event.TurnClosed
	} else if state := field(actions, "state_delta"); len(e.Parts) == 0 {
		e.AddText(event.KindSystem, event.TagContext, jsontext.Flatten(state))
	}
	switch {
	case len(field(actions, "requested_tool_confirmations").Map()) > 0, len(field(actions, "requested_auth_configs").Map()) > 0:
		e.Facts.Turn = event.TurnWaiting
		for i := range e.Parts {
			e.Parts[i].Error = false // ADK words a call that awaits a person as an error
		}
	case field(actions, "skip_summarization").Bool():
		e.Facts.Turn = event.TurnClosed
	}
}

func (e *entry) addFailure() {
	code := field(e.event, "error_code").String()
	text := strings.Trim(code+": "+field(e.event, "error_message").Str, ": ")
	switch {
	case e.event.Get("interrupted").Bool():
		e.AddText(event.KindInterrupt, "", "Interrupted")
		e.Facts.Turn = event.TurnClosed
	case decode.IsRateLimit(code):
		e.AddLimit(text)
	case text != "":
		e.AddText(event.KindError, "", text)
		e.Facts.Turn = event.TurnClosed
	}
}

// tokens takes cached tokens out of the prompt's count, and adds thoughts to the output's.
func (e *entry) tokens() event.Tokens {
	usage := field(e.event, "usage_metadata")
	count := func(name string) int64 { return field(usage, name+"_token_count").Int() }
	cached := count("cached_content")
	return event.Tokens{Input: max(0, count("prompt")-cached) + count("tool_use_prompt"), CacheRead: cached,
		Output: count("candidates") + count("thoughts")}
}

// timeOf reads a number, the Go kit's text as each SQLite driver writes it, or the Python kit's, which names no zone.
func timeOf(stamp gjson.Result) (at time.Time, assumedOffset time.Duration) {
	if stamp.Type != gjson.String {
		return jsontext.UnixTime(stamp), 0
	}
	words := strings.Fields(strings.Replace(stamp.Str, "T", " ", 1))
	text := strings.Join(words[:min(len(words), 3)], " ") // without the zone's name and the monotonic clock
	for _, layout := range []string{time.DateTime + "Z07:00", time.DateTime + " -0700"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at.UTC(), 0
		}
	}
	return decode.LocalTime(time.DateTime, text)
}

type decoder struct {
	Model string       `json:"model,omitempty"`
	Calls decode.Calls `json:"calls,omitempty"`
}

func (d *decoder) Decode(record string, out *event.Changes) {
	e := parse(record)
	id := e.row.Get("id").Str
	at, offset := timeOf(e.event.Get("timestamp"))
	// A branch below the root is an agent that runs beside others, with a context of its own.
	sidechain := strings.Contains(e.event.Get("branch").Str, ".")
	d.Model = cmp.Or(strings.Clone(field(e.event, "model_version").Str), d.Model)
	e.Facts.Model = d.Model
	e.Facts.Address = address{e.row.Get("app_name").Str, e.row.Get("user_id").Str, e.row.Get("session_id").Str}.String()
	if first := e.row.Get("rewinds").Str; first != "" {
		out.Retractions = append(out.Retractions, event.Retraction{Identity: decode.PartIdentity(first, 0), Onward: true})
	}
	for _, part := range e.Parts {
		d.Calls.Pair(&part, decode.PartIdentity(id, part.Part))
		part.Time, part.AssumedOffset, part.Sidechain = at, offset, sidechain
		e.Facts.Merge(event.Facts{Todos: part.Todos})
		out.Events = append(out.Events, part)
	}
	if tokens := e.tokens(); tokens.Total() > 0 {
		out.Calls = append(out.Calls, event.ModelCall{Identity: decode.PartIdentity(id, 0), Time: at, Model: d.Model, Tokens: tokens})
		if !sidechain {
			e.Facts.ContextTokens = tokens.Total()
		}
	}
	e.Report(out)
}
