package agentframework

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// message is what one line says by itself.
type message struct {
	decode.Record
	role     string
	summary  bool
	excluded bool
	tokens   event.Tokens
}

func parse(line string) message {
	whole := gjson.Parse(line)
	fields := decode.Split(whole)
	marks := fields.Get("additional_properties")
	m := message{role: fields.Str("role"), excluded: marks.Get("_excluded").Bool(),
		summary: marks.Get("_summary_of_message_ids").Exists() || marks.Get("_group._summary_of_message_ids").Exists()}
	if fields.Str("type") != "message" {
		m.AddUnknown(decode.Shape("type", fields.Str("type")), whole)
		return m
	}
	switch {
	case m.summary:
		m.AddCompaction("")
	case m.role == "assistant":
		m.Facts.Turn = event.TurnClosed
	case m.role != "system":
		m.Facts.Turn = event.TurnOpen
	}
	for _, content := range fields.Get("contents").Array() {
		m.addContent(content)
	}
	return m
}

func (m *message) addContent(whole gjson.Result) {
	content := decode.Split(whole)
	switch kind := content.Str("type"); {
	case kind == "text":
		m.addText(content.Str("text"))
	case kind == "data":
		m.addText("[" + cmp.Or(content.Str("media_type"), "binary data") + "]")
	case kind == "uri", kind == "hosted_file", kind == "hosted_vector_store":
		m.addText(cmp.Or(content.Str("uri"), content.Str("file_id"), content.Str("vector_store_id")))
	case kind == "text_reasoning":
		m.AddText(event.KindThinking, "", content.Str("text"))
	case kind == "function_call", strings.HasSuffix(kind, "_tool_call"):
		m.addCall(kind, content, whole)
	case kind == "function_result", kind == "shell_command_output", strings.HasSuffix(kind, "_tool_result"):
		m.Add(toolResult(content, whole))
	case kind == "error":
		m.AddText(event.KindError, "", jsontext.Flatten(whole))
	case kind == "function_approval_request", kind == "oauth_consent_request":
		m.AddText(event.KindSystem, "", jsontext.Flatten(whole))
		m.Facts.Turn = event.TurnWaiting
	case kind == "function_approval_response":
		m.AddText(event.KindSystem, "", jsontext.Flatten(whole))
	case kind == "usage":
		m.addUsage(decode.Split(content.Get("usage_details")))
	default:
		m.AddUnknown(decode.Shape("content type", kind), whole)
	}
}

// addText joins the pieces of one prompt or reply.
func (m *message) addText(text string) {
	kind, tag := event.KindSystem, event.TagContext
	switch {
	case m.summary:
		tag = event.TagSummary
	case m.role == "user":
		kind, tag = event.KindPrompt, ""
	case m.role == "assistant":
		kind, tag = event.KindReply, ""
	}
	m.JoinText(kind, tag, text)
}

func (m *message) addCall(kind string, content decode.Object, whole gjson.Result) {
	arguments := content.Get("arguments")
	if !arguments.Exists() && kind != "function_call" {
		arguments = whole
	}
	call := decode.Call(strings.Clone(cmp.Or(content.Str("name"), content.Str("tool_name"), strings.TrimSuffix(kind, "_tool_call"))), arguments)
	call.Key = content.Str("call_id")
	m.Add(call)
	if kind == "function_call" && m.Facts.Turn != event.TurnWaiting { // the service has already run any other tool
		m.Facts.Turn = event.TurnOpen
	}
}

func toolResult(content decode.Object, whole gjson.Result) event.Event {
	text := ""
	for _, field := range []string{"result", "items", "output", "outputs"} {
		if text == "" {
			text = jsontext.Content(content.Get(field))
		}
	}
	if text == "" && content.Str("type") != "function_result" {
		text = jsontext.Flatten(whole)
	}
	exception := jsontext.Flatten(content.Get("exception"))
	failed := exception != "" || content.Int("exit_code") != 0 || content.Get("outputs").Get("#(exit_code>0)").Exists()
	return event.Event{Kind: event.KindToolResult, Call: content.Str("call_id"), Error: failed,
		Tag:  decode.RefusalTag(text, "Tool call invocation was rejected by user"),
		Body: event.Body{Text: strings.TrimSpace(text + "\n" + exception)}}
}

// addUsage takes cached tokens to be part of the input, unless they are more than it.
func (m *message) addUsage(counts decode.Object) {
	tokens := event.Tokens{Input: counts.Int("input_token_count"), Output: counts.Int("output_token_count"),
		CacheRead: counts.Int("cache_read_input_token_count"), CacheWrite: counts.Int("cache_creation_input_token_count")}
	if cached := tokens.CacheRead + tokens.CacheWrite; cached <= tokens.Input {
		tokens.Input -= cached
	}
	m.tokens = m.tokens.Plus(tokens)
}

type decoder struct {
	// Chain is a digest of every message so far. Messages have no ids, and two programs may give
	// their sessions one name, so a message is known by all that led up to it.
	Chain string       `json:"chain,omitempty"`
	Calls decode.Calls `json:"calls,omitempty"`
}

func (d *decoder) Decode(line string, out *event.Changes) {
	m := parse(line)
	d.Chain = decode.Digest(d.Chain, line)
	for _, e := range m.Parts {
		d.Calls.Pair(&e, decode.PartIdentity(d.Chain, e.Part))
		out.Events = append(out.Events, e)
		if m.excluded {
			out.Retractions = append(out.Retractions, event.Retraction{Identity: e.Identity})
		}
	}
	if m.tokens.Total() > 0 {
		out.Calls = append(out.Calls, event.ModelCall{Identity: event.Identity{Key: d.Chain}, Tokens: m.tokens})
	}
	m.Facts.ContextTokens = m.tokens.Total()
	m.Report(out)
}
