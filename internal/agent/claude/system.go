package claude

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/claude/control"
	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

func (r *record) parseSystem(line string) {
	content := jsontext.Content(r.fields.Get("content"))
	switch subtype := r.fields.Str("subtype"); subtype {
	case "turn_duration":
		r.Facts.Turn = event.TurnClosed
	case "compact_boundary":
		metadata := r.fields.Get("compactMetadata")
		compaction := event.Compaction{TokensBefore: metadata.Get("preTokens").Int(), TokensAfter: metadata.Get("postTokens").Int(),
			KeepFrom: metadata.Get("preservedSegment.headUuid").Str}
		text := cmp.Or(content, "Conversation compacted")
		if trigger := metadata.Get("trigger").Str; trigger != "" {
			text += " (" + trigger + ")"
		}
		r.Add(event.Event{Kind: event.KindCompaction, Compaction: compaction, Body: event.Body{Text: text}})
		// Older versions do not say how much is left; the next model call will.
		r.Facts.ContextTokens = max(compaction.TokensAfter, 1)
	case "api_error":
		failure := r.fields.Get("error")
		r.AddText(event.KindError, event.TagRetry, fmt.Sprintf("%s (retry %d of %d)",
			cmp.Or(failure.Get("formatted").Str, failure.Get("message").Str, jsontext.Flatten(failure), "API error"),
			r.fields.Int("retryAttempt"), r.fields.Int("maxRetries")))
	case "agents_killed":
		r.AddText(event.KindInterrupt, "", cmp.Or(content, "Background agents stopped"))
	case "local_command":
		r.AddText(event.KindSystem, event.TagCommand, commandText(content))
	case "stop_hook_summary":
		r.AddText(event.KindSystem, event.TagHook, jsontext.Content(r.fields.Get("hookErrors")))
	case "", "informational", "away_summary", "model_refusal_fallback", "microcompact_boundary":
		r.AddText(event.KindSystem, "", content)
	default:
		r.AddUnknown(decode.Shape("system subtype", subtype), gjson.Parse(line))
	}
}

func (r *record) parseAttachment() {
	value := r.fields.Get("attachment")
	attachment := decode.Split(value)
	switch kind := attachment.Str("type"); kind {
	case "queued_command":
		r.addQueued(attachment)
	case "hook_additional_context", "hook_system_message", "hook_success":
		r.AddText(event.KindSystem, event.TagHook, jsontext.Content(attachment.Get("content")))
	case "hook_stopped_continuation":
		if message := attachment.Str("message"); message == control.HookInterrupt {
			r.AddText(event.KindInterrupt, "", message)
		} else {
			r.AddText(event.KindSystem, event.TagHook, message)
		}
		r.Facts.Turn = event.TurnClosed
	case "max_turns_reached":
		r.Facts.Turn = event.TurnClosed
	case "hook_blocking_error":
		r.AddText(event.KindSystem, event.TagHook, attachment.Get("blockingError").Get("blockingError").Str)
	case "hook_non_blocking_error":
		r.AddText(event.KindSystem, event.TagHook, attachment.Str("hookName")+" failed: "+attachment.Str("stderr"))
	case "hook_permission_decision":
		r.AddText(event.KindSystem, event.TagHook, "A hook answered the permission request: "+attachment.Str("decision"))
	case "file", "nested_memory", "edited_text_file", "compact_file_reference":
		r.Add(event.Event{Kind: event.KindSystem, Tag: event.TagContext, Body: event.Body{Text: jsontext.Flatten(value),
			Subject: "attached " + cmp.Or(attachment.Str("filename"), attachment.Str("path"))}})
	case "plan_mode": // the model can enter it by itself, with no prompt to say so
		r.Facts.Settings.Mode = "plan"
	case "model":
		if strings.HasSuffix(attachment.Get("identity").Get("modelId").Str, "[1m]") {
			r.Facts.ContextWindow = 1_000_000
		}
	case "environment", "date", "session_context", "prompt_snapshot", "skill_listing", "agent_listing_delta",
		"deferred_tools_delta", "deferred_tools_record", "remote_session_change", "silent_turn_reminder", "task_reminder",
		"todo_reminder", "command_permissions", "mcp_instructions_delta", "auto_mode", "session_cron_carry":
	default:
		r.AddUnknown(decode.Shape("attachment type", kind), value)
	}
}

// addQueued reads a message that arrived in the middle of a turn, which gets no user record.
func (r *record) addQueued(attachment decode.Object) {
	text := jsontext.Content(attachment.Get("prompt"))
	_, tag := classifyText(text)
	switch mode := attachment.Str("commandMode"); {
	case attachment.Get("origin").Get("kind").Str == "peer" || tag == event.TagPeer:
		r.AddText(event.KindSystem, event.TagPeer, text)
	case tag == event.TagHook:
		r.AddText(event.KindSystem, event.TagHook, text)
	case attachment.Get("isMeta").Bool() || mode != "prompt" && mode != "" || tag == event.TagNotification:
		r.Add(event.Event{Kind: event.KindSystem, Tag: event.TagNotification, Body: event.Body{Text: text, Subject: noticeSubject(text)}})
	case r.sidechain:
		r.AddText(event.KindPrompt, event.TagTask, text)
	default:
		r.AddText(event.KindPrompt, "", unwrapPastes(text))
	}
}
