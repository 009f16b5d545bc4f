package codex

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// record is what one line says by itself.
//
// Codex logs most things twice, for its model and for its screen. Prompts and replies are taken
// from the screen's copy, which leaves out injected text and compaction requests. Reasoning and
// tools are taken from the model's, which is the same in every generation.
type record struct {
	decode.Record
	// kind is the payload's type, or the envelope's where the payload has none.
	kind    string
	time    time.Time
	ordinal gjson.Result
	// bare marks the first generation, which has no envelope and only the model's copy.
	bare    bool
	payload decode.Object
	// item is the payload of an item_completed.
	item decode.Object
}

func parse(line string) record {
	whole := gjson.Parse(line)
	envelope := decode.Split(whole)
	r := record{kind: envelope.Str("type"), time: jsontext.Time(envelope.Get("timestamp")), ordinal: envelope.Get("ordinal")}
	payload := envelope.Get("payload")
	if !payload.Exists() {
		r.bare, r.payload = true, envelope
		r.addBare(whole)
		return r
	}
	r.payload = decode.Split(payload)
	switch r.kind {
	case "response_item":
		r.kind = r.payload.Str("type")
		r.addModelItem(payload)
	case "event_msg":
		r.kind = r.payload.Str("type")
		r.addScreenEvent(payload)
	case "compacted":
		r.AddCompaction(r.payload.Str("message"))
	case "session_meta", "turn_context", "token_usage_record", "world_state", "inter_agent_communication_metadata":
	default:
		r.AddUnknown(decode.Shape("type", r.kind), payload)
	}
	return r
}

func (r *record) addBare(whole gjson.Result) {
	switch {
	case r.payload.Get("record_type").Exists():
	case r.kind == "" && r.payload.Get("id").Exists():
		r.kind = "session_meta"
	default:
		r.addModelItem(whole)
	}
}

func (r *record) addModelItem(whole gjson.Result) {
	switch r.kind {
	case "message":
		r.addMessage()
	case "reasoning":
		summary, raw := jsontext.Content(r.payload.Get("summary")), jsontext.Content(r.payload.Get("content"))
		r.AddText(event.KindThinking, "", strings.TrimSpace(summary+"\n"+raw))
	case "agent_message":
		r.addPeerMessage(jsontext.Content(r.payload.Get("content")))
	case "function_call", "custom_tool_call", "local_shell_call", "tool_search_call":
		r.Add(toolCall(r.kind, r.payload))
	case "web_search_call", "image_generation_call":
		r.addHostedTool()
	case "function_call_output", "custom_tool_call_output", "tool_search_output":
		r.Add(toolResult(r.payload))
	case "additional_tools", "ghost_snapshot", "compaction", "compaction_summary", "context_compaction":
	default:
		r.AddUnknown(decode.Shape("response_item", r.kind), whole)
	}
}

func (r *record) addPeerMessage(text string) {
	if strings.HasPrefix(text, "Message Type: NEW_TASK") {
		r.AddText(event.KindPrompt, event.TagTask, text)
	} else {
		r.AddText(event.KindSystem, event.TagNotification, text)
	}
}

// addHostedTool adds a tool that the API ran. Only its status is logged as its result.
func (r *record) addHostedTool() {
	input := r.payload.Get("action")
	if !input.Exists() {
		input = r.payload.Get("revised_prompt")
	}
	status := r.payload.Str("status")
	r.Add(decode.Call(strings.TrimSuffix(r.kind, "_call"), input))
	r.Add(event.Event{Kind: event.KindToolResult, Error: status == "failed", Body: event.Body{Text: status}})
}

func (r *record) addMessage() {
	role, content := r.payload.Str("role"), r.payload.Get("content")
	if role == "assistant" {
		if r.bare {
			r.AddText(event.KindReply, "", jsontext.Content(content))
		}
		return
	}
	text := jsontext.Content(content)
	origin := r.payload.Get("internal_chat_message_metadata_passthrough").Get("content_item_kinds.0").Str
	switch tag := injectedTag(text); {
	case strings.HasPrefix(origin, "user.text"), origin == "model.base_instructions", strings.HasPrefix(text, "<turn_aborted>"):
	case strings.Contains(origin, "hook"):
		r.AddText(event.KindSystem, event.TagHook, text)
	case tag != "" || role != "user":
		r.AddText(event.KindSystem, cmp.Or(tag, event.TagContext), text)
	case r.bare:
		r.AddText(event.KindPrompt, "", text)
	}
}

// injectedTag recognises the text that Codex sends in the user's name.
func injectedTag(text string) event.Tag {
	if strings.HasPrefix(text, "# AGENTS.md instructions") {
		return event.TagContext
	}
	element, isElement := strings.CutPrefix(text, "<")
	end := strings.IndexAny(element, " >")
	if !isElement || end < 0 {
		return ""
	}
	switch element[:end] {
	case "environment_context", "user_instructions", "skill":
		return event.TagContext
	case "hook_prompt":
		return event.TagHook
	case "subagent_notification":
		return event.TagNotification
	case "user_shell_command", "user_action":
		return event.TagCommand
	}
	return ""
}

func (r *record) addScreenEvent(whole gjson.Result) {
	switch r.kind {
	case "user_message":
		if kind := r.payload.Str("kind"); kind == "" || kind == "plain" {
			images := len(r.payload.Get("images").Array()) + len(r.payload.Get("local_images").Array())
			r.AddText(event.KindPrompt, "", r.payload.Str("message")+strings.Repeat("\n[image]", images))
		}
	case "agent_message":
		r.AddText(event.KindReply, "", r.payload.Str("message"))
	case "item_completed":
		r.addItem(r.payload.Get("item"))
	case "context_compacted":
		r.AddCompaction("")
	case "turn_aborted":
		r.AddText(event.KindInterrupt, "", "Turn aborted: "+cmp.Or(r.payload.Str("reason"), "interrupted"))
	case "task_complete", "turn_complete":
		if failure := r.payload.Get("error"); failure.IsObject() {
			r.addError(failure)
		}
	case "error":
		r.addError(whole)
	case "stream_error":
		r.AddText(event.KindError, event.TagRetry, r.payload.Str("message"))
	case "warning":
		r.AddText(event.KindSystem, "", r.payload.Str("message"))
	case "thread_rolled_back":
		r.AddText(event.KindSystem, event.TagCommand, "Turns rolled back: "+r.payload.Get("num_turns").Raw)
	case "task_started", "turn_started", "token_count", "thread_settings_applied", "thread_name_updated",
		"agent_reasoning", "agent_reasoning_raw_content", "exec_command_end", "patch_apply_end", "mcp_tool_call_end",
		"web_search_end", "image_generation_end", "view_image_tool_call", "entered_review_mode", "exited_review_mode",
		"collab_agent_spawn_end", "collab_agent_interaction_end", "collab_waiting_end", "collab_close_end", "undo_completed":
	default:
		r.AddUnknown(decode.Shape("event_msg", r.kind), whole)
	}
}

func (r *record) addError(failure gjson.Result) {
	kind, info := event.KindError, failure.Get("codex_error_info")
	if decode.IsRateLimit(info.String()) || info.Get("*.http_status_code").Int() == 429 {
		kind = event.KindLimit
	}
	r.Add(event.Event{Kind: kind, Error: true, Body: event.Body{Text: failure.Get("message").Str}})
}

func (r *record) addItem(whole gjson.Result) {
	r.item = decode.Split(whole)
	switch kind := r.item.Str("type"); kind {
	case "UserMessage":
		r.AddText(event.KindPrompt, "", jsontext.Content(r.item.Get("content")))
	case "AgentMessage":
		r.AddText(event.KindReply, "", jsontext.Content(r.item.Get("content")))
	case "Plan":
		r.AddText(event.KindReply, "", r.item.Str("text"))
	case "ContextCompaction":
		r.AddCompaction("")
	case "CommandExecution", "FileChange":
		if isScriptStep(r.item.Str("id")) {
			r.Add(scriptStep(r.item))
		}
	case "Reasoning", "HookPrompt", "SubAgentActivity", "CollabAgentToolCall", "McpToolCall", "DynamicToolCall",
		"WebSearch", "ImageView", "ImageGeneration", "EnteredReviewMode", "ExitedReviewMode":
	default:
		r.AddUnknown(decode.Shape("item", kind), whole)
	}
}
