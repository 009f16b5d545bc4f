package qwen

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// record is what one line of a chat says by itself.
type record struct {
	decode.Record
	fields decode.Object
	time   time.Time
	usage  event.ModelCall
	// approved is the id of a call that a person allowed.
	approved string
}

func parse(line string) record {
	whole := gjson.Parse(line)
	r := record{fields: decode.Split(whole)}
	r.time, r.Facts.Cwd = jsontext.Time(r.fields.Get("timestamp")), r.fields.Keep("cwd")
	if branch := r.fields.Keep("gitBranch"); branch != "" {
		r.Facts.Branches = []string{branch}
	}
	if parent := r.fields.Get("forkedFrom").Get("sessionId").Str; parent != "" {
		r.Facts.Parent, r.Facts.Relation = strings.Clone(parent), event.RelationFork
	}
	parts, payload := decode.Split(r.fields.Get("message")).Get("parts"), r.fields.Get("systemPayload")
	switch kind := r.fields.Str("type"); kind {
	case "user":
		r.addUser(textOf(parts), payload.Get("displayText").Str)
	case "assistant":
		r.addAssistant(parts)
	case "tool_result":
		r.addResults(parts)
	case "system":
		r.addSystem(whole, payload)
	default:
		r.AddUnknown(decode.Shape("type", kind), whole)
	}
	return r
}

func textOf(parts gjson.Result) string {
	var texts []string
	for part := range decode.Each(parts) {
		texts = append(texts, jsontext.Content(part))
	}
	return strings.Join(texts, "\n")
}

func (r *record) addUser(text, typed string) {
	r.Facts.Turn = event.TurnOpen
	switch subtype := r.fields.Str("subtype"); {
	case subtype == "notification" || subtype == "cron":
		r.AddText(event.KindSystem, event.TagNotification, text)
	case subtype == "goal_runtime":
		r.AddText(event.KindSystem, event.TagContext, text)
	case r.fields.Get("isSidechain").Bool():
		r.AddText(event.KindPrompt, event.TagTask, text)
	case typed != "" && strings.Contains(text, typed):
		r.AddText(event.KindPrompt, "", typed)
		r.AddText(event.KindSystem, event.TagContext, strings.TrimSpace(strings.Replace(text, typed, "", 1)))
	default:
		r.AddText(event.KindPrompt, "", text)
	}
}

func (r *record) addAssistant(parts gjson.Result) {
	r.Facts.Turn, r.Facts.Model = event.TurnClosed, r.fields.Keep("model")
	r.Facts.ContextTokens, r.Facts.ContextWindow = r.fields.Get("usageMetadata").Get("totalTokenCount").Int(), r.fields.Int("contextWindowSize")
	for part := range decode.Each(parts) {
		switch fields := decode.Split(part); {
		case fields.Raw("functionCall") != "":
			r.addCall(decode.Split(fields.Get("functionCall")))
			r.Facts.Turn = event.TurnOpen
		case fields.Get("thought").Bool():
			r.JoinText(event.KindThinking, "", fields.Str("text"))
		default:
			r.JoinText(event.KindReply, "", jsontext.Content(part))
		}
	}
}

func (r *record) addSystem(whole, payload gjson.Result) {
	switch subtype := r.fields.Str("subtype"); subtype {
	case "ui_telemetry":
		r.addTelemetry(decode.Split(payload.Get("uiEvent")))
	case "chat_compression":
		r.AddCompaction(textOf(payload.Get("compressedHistory.0.parts")))
		r.Facts.ContextTokens = payload.Get("info.newTokenCount").Int()
		r.Parts[0].Compaction = event.Compaction{TokensBefore: payload.Get("info.originalTokenCount").Int(), TokensAfter: r.Facts.ContextTokens}
	case "slash_command":
		if payload.Get("phase").Str == "invocation" {
			r.AddText(event.KindSystem, event.TagCommand, payload.Get("rawCommand").Str)
		}
		for text := range decode.Each(payload.Get("outputHistoryItems.#.text")) {
			r.JoinText(event.KindSystem, event.TagCommand, text.Str)
		}
	case "custom_title":
		r.Facts.Title, r.Facts.TitleRank = strings.Clone(payload.Get("customTitle").Str), event.TitleChosen
		if payload.Get("titleSource").Str == "auto" {
			r.Facts.TitleRank = event.TitleGenerated
		}
	case "rewind":
		r.Facts.Turn = event.TurnClosed
	case "attribution_snapshot", "file_history_snapshot", "at_command", "background_task_completed", "parent_session", "session_source",
		"session_model", "session_sources_snapshot", "session_artifact_event", "session_artifact_snapshot", "branch_checkpoint",
		"goal_state", "goal_turn_end", "turn_result", "user_text_elements", "omni_recall",
		"agent_bootstrap", "agent_launch_prompt", "agent_retry", "agent_session_ready": // bookkeeping
	default:
		r.AddUnknown(decode.Shape("subtype", subtype), whole)
	}
}

// addTelemetry reads the model calls. Replies repeat some of their counts, but only these records also have the calls of
// compactions and subagents, with their models. They can name the wrong subagent, so all count for the session itself.
func (r *record) addTelemetry(fields decode.Object) {
	promptID := fields.Str("prompt_id")
	aside := strings.HasPrefix(promptID, "compress-") || strings.Contains(promptID, "#") && !strings.Contains(promptID, "########")
	switch name := fields.Str("event.name"); name {
	case "qwen-code.api_response":
		r.Unknown = append(r.Unknown, fields.UnknownCounts("input_token_count", "output_token_count", "cached_content_token_count",
			"thoughts_token_count", "tool_token_count", "total_token_count", "status_code", "duration_ms", "ttft_ms")...)
		input, cached := fields.Int("input_token_count"), fields.Int("cached_content_token_count")
		r.usage = event.ModelCall{Model: fields.Keep("model"), Aside: aside, Tokens: event.Tokens{Input: max(0, input-cached), CacheRead: cached,
			// Thoughts are part of the output for some providers, and part of the total for all.
			Output: max(fields.Int("output_token_count"), fields.Int("total_token_count")-input)}}
	case "qwen-code.api_error":
		text := cmp.Or(fields.Str("error_message"), fields.Str("error"), "API error")
		switch {
		case aside:
			r.AddText(event.KindError, "", text)
		case fields.Int("status_code") == 429 || decode.IsRateLimit(text):
			r.AddLimit(text)
		default:
			r.AddText(event.KindError, "", text)
			r.Facts.Turn = event.TurnClosed
		}
	case "qwen-code.tool_call":
		if fields.Str("decision") == "accept" {
			r.approved = fields.Keep("call_id")
		}
	case "qwen-code.user_feedback":
	default:
		r.AddUnknown(decode.Shape("event.name", name), r.fields.Get("systemPayload"))
	}
}
