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
	if call, ok := modelCall(message, r.uuid); ok {
		r.calls = append(r.calls, call)
		r.facts.ContextTokens = call.Tokens.Total()
	}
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

// modelCall reads the usage that every line of one API message repeats.
func modelCall(message decode.Object, uuid string) (event.ModelCall, bool) {
	call := event.ModelCall{Identity: event.Identity{Key: cmp.Or(message.Str("id"), uuid), Shared: true}, Model: message.Str("model")}
	usage := message.Get("usage")
	usage.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "input_tokens":
			call.Tokens.Input = value.Int()
		case "output_tokens":
			call.Tokens.Output = value.Int()
		case "cache_read_input_tokens":
			call.Tokens.CacheRead = value.Int()
		case "cache_creation_input_tokens":
			call.Tokens.CacheWrite = value.Int()
		case "cache_creation":
			call.Tokens.CacheWriteHour = value.Get("ephemeral_1h_input_tokens").Int()
		}
		return true
	})
	call.Tokens.CacheWriteHour = min(call.Tokens.CacheWriteHour, call.Tokens.CacheWrite)
	return call, usage.IsObject() && call.Model != syntheticModel
}

// parseProgress counts the spend of a subagent whose own log may be missing.
func (r *record) parseProgress() {
	data := r.fields.Get("data")
	if !strings.Contains(data.Raw, `"agent_progress"`) {
		return
	}
	echoed := decode.Split(data.Get("message"))
	if call, ok := modelCall(decode.Split(echoed.Get("message")), echoed.Str("uuid")); ok && echoed.Str("type") == "assistant" {
		call.Copied, call.Time = true, jsontext.Time(echoed.Get("timestamp"))
		r.calls = append(r.calls, call)
	}
}
