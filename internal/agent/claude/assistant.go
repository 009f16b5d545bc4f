package claude

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// syntheticModel marks a message that Claude Code wrote itself.
const syntheticModel = "<synthetic>"

func (r *record) parseAssistant() {
	message := decode.Split(r.fields.Get("message"))
	content := message.Get("content")
	if r.fields.Get("isApiErrorMessage").Bool() || message.Str("model") == syntheticModel {
		r.parseSynthetic(jsontext.Content(content))
		return
	}
	r.facts.Model, r.facts.Turn = message.Keep("model"), event.TurnOpen
	if reason := message.Str("stop_reason"); reason == "end_turn" || reason == "stop_sequence" || reason == "refusal" {
		r.facts.Turn = event.TurnClosed
	}
	r.calls, r.facts.ContextTokens = modelCalls(message, r.uuid)
	if !content.IsArray() {
		r.parts.AddText(event.KindReply, "", jsontext.Content(content))
		return
	}
	for block := range decode.Each(content) {
		r.parseAssistantBlock(block)
	}
}

func (r *record) parseAssistantBlock(block gjson.Result) {
	fields := decode.Split(block)
	switch kind := fields.Str("type"); kind {
	case "text":
		r.parts.AddText(event.KindReply, "", fields.Str("text"))
	case "thinking":
		r.parts.AddText(event.KindThinking, "", fields.Str("thinking"))
	case "tool_use", "server_tool_use", "mcp_tool_use":
		call := toolCall(fields.Str("name"), fields.Get("input"))
		call.Key = fields.Str("id")
		if call.Class == event.ToolTodo {
			r.taskInput, r.facts.Todos = fields.Get("input"), call.Todos
		}
		r.parts.Add(call)
	case "redacted_thinking", "fallback":
	default:
		if strings.HasSuffix(kind, "_tool_result") {
			r.addResult(fields)
		} else {
			r.notUnderstood("content type", kind, block)
		}
	}
}

func (r *record) parseSynthetic(text string) {
	r.facts.Turn = event.TurnClosed
	switch {
	case !r.fields.Get("isApiErrorMessage").Bool():
		r.parts.AddText(event.KindSystem, "", text)
	case r.fields.Str("error") == "rate_limit" || strings.HasPrefix(text, oldLimitNotice):
		r.parts.AddText(event.KindLimit, "", text)
		r.facts.Turn = event.TurnLimited
		r.facts.LimitResets = r.limitEnd(text)
	default:
		r.parts.AddText(event.KindError, "", cmp.Or(text, "API error"))
	}
}

// oldLimitNotice is how version 1.0 logs a usage limit, followed by the time at which it ends.
const oldLimitNotice = "Claude AI usage limit reached|"

func (r *record) limitEnd(notice string) time.Time {
	if seconds, old := strings.CutPrefix(notice, oldLimitNotice); old {
		return jsontext.UnixTime(gjson.Parse(seconds))
	}
	return jsontext.UnixTime(r.fields.Get("quotaLimits").Get("resetsAt"))
}

// parseProgress counts the spend of a subagent whose own log may be missing.
func (r *record) parseProgress() {
	data := r.fields.Get("data")
	if !strings.Contains(data.Raw, `"agent_progress"`) {
		return
	}
	echoed := decode.Split(data.Get("message"))
	if echoed.Str("type") != "assistant" {
		return
	}
	calls, _ := modelCalls(decode.Split(echoed.Get("message")), echoed.Str("uuid"))
	for _, call := range calls {
		call.Copied, call.Time = true, jsontext.Time(echoed.Get("timestamp"))
		r.calls = append(r.calls, call)
	}
}
