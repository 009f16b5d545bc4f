package copilot

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// record is what one line of the log says by itself.
type record struct {
	decode.Record
	kind, id string
	time     time.Time
	data     decode.Object
	// sidechain says that it is a subagent's, which has no log of its own.
	sidechain bool
	usage     event.ModelCall
}

func parse(line string) record {
	whole := gjson.Parse(line)
	fields := decode.Split(whole)
	r := record{kind: fields.Str("type"), id: fields.Keep("id"), time: jsontext.Time(fields.Get("timestamp")), data: decode.Split(fields.Get("data"))}
	r.sidechain = fields.Str("agentId") != "" || r.data.Str("parentToolCallId") != ""
	if !r.addConversation() && !r.addTool() && !r.addSession() && !isBookkeeping(r.kind) {
		r.AddUnknown(decode.Shape("type", r.kind), whole)
	}
	return r
}

func (r *record) addConversation() (known bool) {
	switch r.kind {
	case "user.message":
		r.addUser()
	case "assistant.message":
		r.AddText(event.KindThinking, "", r.data.Str("reasoningText"))
		r.AddText(event.KindReply, "", r.data.Str("content"))
		for request := range decode.Each(r.data.Get("toolRequests")) {
			r.addCall(decode.Split(request))
		}
		r.Facts.Model = r.data.Keep("model")
	case "assistant.reasoning":
		r.AddText(event.KindThinking, "", r.data.Str("content"))
	case "assistant.turn_start": // Copilot calls each request to the model a turn
		r.Facts.Turn = event.TurnOpen
	case "session.usage_record":
		r.addUsage(decode.Split(r.data.Get("usage")))
	case "abort":
		r.AddText(event.KindInterrupt, "", "Operation cancelled ("+r.data.Str("reason")+")")
		r.Facts.Turn = event.TurnAborted
	case "session.task_complete":
		r.AddText(event.KindReply, "", r.data.Str("summary"))
		r.Facts.Turn = event.TurnClosed
	case "session.error":
		r.addError()
	case "system.notification":
		r.AddText(event.KindSystem, event.TagNotification, r.data.Str("content"))
	case "skill.invoked":
		r.AddText(event.KindSystem, event.TagContext, r.data.Str("content"))
	case "subagent.failed":
		r.AddText(event.KindError, "", r.data.Str("error"))
	default:
		return false
	}
	return true
}

func (r *record) addUser() {
	r.Facts.Turn = event.TurnOpen
	switch text, origin := r.data.Str("content"), r.data.Str("source"); {
	case r.data.Get("isAutopilotContinuation").Bool(), origin == "system", strings.HasPrefix(origin, "skill-"):
		r.AddText(event.KindSystem, event.TagContext, text)
	case r.sidechain:
		r.AddText(event.KindPrompt, event.TagTask, text)
	case strings.HasPrefix(origin, "agent-"):
		r.AddText(event.KindSystem, event.TagPeer, text)
	default:
		r.AddText(event.KindPrompt, "", text)
	}
}

func (r *record) addError() {
	text, category := cmp.Or(r.data.Str("message"), "Error"), r.data.Str("errorType")
	if category == "rate_limit" || category == "quota" || r.data.Int("statusCode") == 429 {
		r.AddLimit(text)
		return
	}
	r.AddText(event.KindError, "", text)
	r.Facts.Turn = event.TurnClosed
}

var forkNotice = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^Forked from .*\(([\w-]{36})\) as `) })

func (r *record) addSession() (known bool) {
	switch r.kind {
	case "session.start":
		r.Facts.Settings.Mode = "interactive" // any other is logged as a change
		fallthrough
	case "session.resume":
		r.Facts.Began, r.Facts.Model, r.Facts.Turn = jsontext.Time(r.data.Get("startTime")), r.data.Keep("selectedModel"), event.TurnClosed
		r.addPlace(decode.Split(r.data.Get("context")))
	case "session.context_changed":
		r.addPlace(r.data)
	case "session.model_change":
		r.Facts.Model = r.data.Keep("newModel")
	case "session.mode_changed":
		r.Facts.Settings.Mode = r.data.Keep("newMode")
	case "session.permissions_changed":
		r.Facts.Settings.Approval = cmp.Or(r.data.Keep("mode"), approvalManual)
		if r.data.Get("allowAllPermissions").Bool() {
			r.Facts.Settings.Approval = approvalAll
		}
	case "session.info", "session.warning":
		r.AddText(event.KindSystem, "", r.data.Str("message"))
		if parent := forkNotice().FindStringSubmatch(r.data.Str("message")); parent != nil {
			r.Facts.Parent, r.Facts.Relation = strings.Clone(parent[1]), event.RelationFork
		}
	case "session.compaction_complete":
		r.addUsage(decode.Split(r.data.Get("compactionTokensUsed")))
		r.usage.Aside, r.Facts.ContextTokens = true, 0
		if r.data.Get("success").Bool() {
			r.addCompaction(r.data.Str("summaryContent"), r.data.Int("preCompactionTokens"), r.data.Int("postCompactionTokens"))
		} else {
			r.AddText(event.KindError, "", r.data.Str("error"))
		}
	case "session.truncation":
		r.AddText(event.KindSystem, "", "Older messages were dropped to fit the context window")
	case "session.context_cleared":
		r.addCompaction("", 0, 0)
	default:
		return false
	}
	return true
}

func (r *record) addPlace(place decode.Object) {
	r.Facts.Cwd = place.Keep("cwd")
	if branch := place.Keep("branch"); branch != "" {
		r.Facts.Branches = []string{branch}
	}
}

func (r *record) addCompaction(summary string, before, after int64) {
	r.AddCompaction(summary)
	r.Parts[0].Compaction, r.Facts.ContextTokens = event.Compaction{TokensBefore: before, TokensAfter: after}, after
}

// notTokens matches the names of the times, sizes and other counts that stand among the tokens.
var notTokens = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:Ms|Seconds|Bytes|Count|Code|Status|Aiu)"$`) })

func (r *record) addUsage(usage decode.Object) {
	r.usage = event.ModelCall{Model: usage.Keep("model"), Tokens: tokensIn(usage), Aside: r.sidechain}
	if purpose := usage.Str("interactionType"); purpose != "" && purpose != "conversation-agent" && purpose != "conversation-user" {
		r.usage.Aside = true
	}
	if !r.usage.Aside {
		r.Facts.ContextTokens, r.Facts.ContextWindow = r.usage.Tokens.Total(), usage.Int("maxPromptTokens")
	}
	for _, shape := range usage.UnknownCounts("accounting", "toolCounts", "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens",
		"maxPromptTokens", "maxOutputTokens", "acceptedPredictionTokens", "rejectedPredictionTokens", "cost", "duration", "numToolCalls",
		"thinkingDroppedBlocks") {
		if !notTokens().MatchString(shape) {
			r.Unknown = append(r.Unknown, shape)
		}
	}
}

// tokensIn takes the cache out of inputTokens, which holds it whatever the provider.
func tokensIn(usage decode.Object) event.Tokens {
	read, written := usage.Int("cacheReadTokens"), usage.Int("cacheWriteTokens")
	return event.Tokens{Input: max(0, usage.Int("inputTokens")-read-written), CacheRead: read, CacheWrite: written, Output: usage.Int("outputTokens")}
}

// isBookkeeping knows the types that show nothing. The decoder follows the turn by some of them.
func isBookkeeping(kind string) bool {
	switch kind {
	case "assistant.turn_end", "system.message", "tool.execution_start", "tool_search.activated", "session.shutdown", "session.handoff",
		"session.compaction_start", "session.usage_checkpoint", "session.mode_notice_delivered", "session.model_deselected",
		"session.auto_mode_resolved", "session.autopilot_objective_changed", "session.binary_asset", "session.completion_receipt",
		"session.permission_recovery", "session.plan_changed", "session.remote_steerable_changed", "session.session_limits_changed",
		"session.request_body_compression_disabled", "session.workspace_file_changed":
		return true
	}
	return decode.HasAnyPrefix(kind, "model.", "permission.", "subagent.", "hook.", "skill.", "mcp.", "external_tool.",
		"session.canvas.", "session.schedule_", "session.fusion_", "assistant.fusion_")
}
