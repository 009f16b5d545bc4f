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
	r.Facts.Model, r.Facts.Turn = message.Keep("model"), event.TurnOpen
	if reason := message.Str("stop_reason"); reason == "end_turn" || reason == "stop_sequence" || reason == "refusal" {
		r.Facts.Turn = event.TurnClosed
	}
	r.calls, r.Facts.ContextTokens = modelCalls(message, r.uuid)
	r.Unknown = append(r.Unknown, decode.Split(message.Get("usage")).UnknownCounts("input_tokens", "output_tokens",
		"cache_read_input_tokens", "cache_creation_input_tokens", "cache_creation.ephemeral_5m_input_tokens", "cache_creation.ephemeral_1h_input_tokens",
		"server_tool_use.web_search_requests", "server_tool_use.web_fetch_requests", "output_tokens_details")...)
	if !content.IsArray() {
		r.AddText(event.KindReply, "", jsontext.Content(content))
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
		r.AddText(event.KindReply, "", fields.Str("text"))
	case "thinking":
		r.AddText(event.KindThinking, "", fields.Str("thinking"))
	case "tool_use", "server_tool_use", "mcp_tool_use":
		call := toolCall(fields.Str("name"), fields.Get("input"))
		call.Key = fields.Str("id")
		if call.Class == event.ToolShell {
			call.Dir = r.fields.Str("cwd") // it follows the shell's cd
		}
		if call.Class == event.ToolTodo {
			r.taskInput, r.Facts.Todos = fields.Get("input"), call.Todos
		}
		r.Add(call)
	case "redacted_thinking", "fallback":
	default:
		if strings.HasSuffix(kind, "_tool_result") {
			r.addResult(fields)
		} else {
			r.AddUnknown(decode.Shape("content type", kind), block)
		}
	}
}

func (r *record) parseSynthetic(text string) {
	r.Facts.Turn = event.TurnClosed
	switch {
	case !r.fields.Get("isApiErrorMessage").Bool():
		r.AddText(event.KindSystem, "", text)
	case r.fields.Str("error") == "rate_limit" || strings.HasPrefix(text, oldLimitNotice):
		r.AddText(event.KindLimit, "", text)
		r.Facts.Turn = event.TurnLimited
		r.Facts.LimitResets = r.limitEnd(text)
		if !r.Facts.LimitResets.IsZero() {
			name := strings.NewReplacer("five_hour", "5h", "seven_day", "7d", "_", " ").Replace(r.fields.Get("quotaLimits").Get("rateLimitType").Str)
			r.Facts.PlanUsage = event.PlanUsage{At: r.time, Refused: true,
				Limits: []event.PlanLimit{{Name: strings.Clone(name), UsedPercent: 100, Resets: r.Facts.LimitResets}}}
		}
	default:
		r.AddText(event.KindError, "", cmp.Or(text, "API error"))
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

// parseProgress takes the record for the subagent's one that it echoes, whose own log may be missing.
func (r *record) parseProgress() {
	if !strings.Contains(r.fields.Raw("data"), `"agent_progress"`) {
		return
	}
	data := decode.Split(r.fields.Get("data"))
	echoed := readEnvelope(data.Raw("message"))
	if data.Str("type") != "agent_progress" || echoed.kind != "assistant" && echoed.kind != "user" {
		return
	}
	echoed.sessionID, echoed.time, echoed.sidechain = r.sessionID, cmp.Or(echoed.time, r.time), true
	r.echoOf = cmp.Or(data.Keep("agentId"), r.fields.Keep("parentToolUseID"), "subagent")
	r.envelope = echoed
	if r.kind == "assistant" {
		r.parseAssistant()
	} else {
		r.parseUser()
	}
}
