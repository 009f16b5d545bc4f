package managed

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

// headerType is the type of the line about a session or a thread. Every other line is an event.
const headerType = "reins.session"

// entry is what one line says by itself.
type entry struct {
	decode.Record
	kind  string
	line  gjson.Result
	usage gjson.Result
}

func modelOf(object gjson.Result) string {
	return strings.Clone(cmp.Or(object.Get("agent.model.id").Str, object.Get("agent.model").Str))
}

func (e *entry) text(path string) string { return strings.Clone(e.line.Get(path).Str) }

func (e *entry) content() string { return jsontext.Content(e.line.Get("content")) }

func parse(record string) entry {
	e := entry{line: gjson.Parse(record)}
	e.kind = e.line.Get("type").Str
	if !e.readConversation() && !e.readTool() && !e.readSession() && !e.readWorkflow() {
		e.AddUnknown(decode.Shape("type", e.kind), e.line)
	}
	return e
}

func (e *entry) readConversation() (known bool) {
	switch e.kind {
	case "user.message":
		e.AddText(event.KindPrompt, "", e.content())
		e.Facts.Turn = event.TurnOpen
	case "user.define_outcome":
		e.AddText(event.KindPrompt, "", strings.TrimSpace(e.text("description")+"\n"+e.text("rubric.content")))
	case "user.interrupt":
		e.AddText(event.KindInterrupt, "", "Interrupted")
	case "agent.message":
		e.AddText(event.KindReply, "", e.content())
	case "system.message":
		e.AddText(event.KindSystem, event.TagContext, e.content())
	case "agent.thread_message_sent", "agent.thread_message_received":
		e.AddText(event.KindSystem, event.TagPeer, e.content())
	case "agent.thread_context_compacted":
		e.AddCompaction("")
	case "span.model_request_end":
		e.usage = e.line.Get("model_usage")
	case "span.outcome_evaluation_end":
		e.usage = e.line.Get("usage")
		e.AddText(event.KindSystem, event.TagNotification, "Outcome "+e.text("result")+": "+e.text("explanation"))
	case "agent.thinking", "span.model_request_start", "span.outcome_evaluation_start", "span.outcome_evaluation_ongoing":
	default:
		return false
	}
	return true
}

func (e *entry) readTool() (known bool) {
	switch e.kind {
	case "agent.tool_use", "agent.mcp_tool_use", "agent.custom_tool_use":
		call := e.call()
		if thread := e.text("session_thread_id"); thread != "" {
			// The call itself is in the subagent's own log.
			call = event.Event{Kind: event.KindSystem, Tag: event.TagNotification, Child: thread,
				Body: event.Body{Text: "A subagent asks to use " + call.Tool + "\n" + call.Text}}
		}
		e.Add(call)
	case "agent.tool_result", "agent.mcp_tool_result", "user.tool_result", "user.custom_tool_result":
		e.Add(event.Event{Kind: event.KindToolResult, Call: e.answers(), Error: e.line.Get("is_error").Bool(),
			Body: event.Body{Text: e.content()}})
	case "user.tool_confirmation":
		verdict := "Denied the tool call"
		if e.text("result") == "allow" {
			verdict = "Allowed the tool call"
		}
		e.AddText(event.KindSystem, event.TagCommand, strings.TrimSpace(verdict+"\n"+e.text("deny_message")))
	default:
		return false
	}
	return true
}

func (e *entry) call() event.Event {
	name := e.text("name")
	if server := e.text("mcp_server_name"); server != "" {
		name = "mcp__" + server + "__" + name
	}
	return decode.Call(name, e.line.Get("input"))
}

// answers returns the id of the call that a result or a confirmation is for.
func (e *entry) answers() string {
	return cmp.Or(e.text("tool_use_id"), e.text("mcp_tool_use_id"), e.text("custom_tool_use_id"))
}

func (e *entry) readSession() (known bool) {
	switch e.kind {
	case headerType:
		e.readHeader()
	case "session.updated":
		e.Facts = event.Facts{Title: e.text("title"), TitleRank: event.TitleChosen, Model: modelOf(e.line)}
	case "session.status_running", "session.status_rescheduled", "session.thread_status_running", "session.thread_status_rescheduled":
		e.Facts.Turn = event.TurnOpen
	case "session.status_idle", "session.thread_status_idle":
		e.readStop(e.text("stop_reason.type"))
	case "session.status_terminated", "session.thread_status_terminated", "session.deleted":
		e.Facts.Turn = event.TurnEnded
	case "session.error":
		e.readError()
	case "session.thread_created":
		e.Add(event.Event{Kind: event.KindSystem, Tag: event.TagNotification, Child: e.text("session_thread_id"),
			Body: event.Body{Text: "Started the subagent " + e.text("agent_name")}})
	case "session.usage":
		if dollars := e.listCost(); dollars > 0 {
			e.AddText(event.KindSystem, event.TagNotification, fmt.Sprintf("The session has cost $%.2f at list prices", dollars))
		}
	default:
		return false
	}
	return true
}

// listCost is what the service states for the whole session, its threads and its running time included.
func (e *entry) listCost() (dollars float64) {
	if e.text("usage.list_cost.currency") != "USD" {
		return 0
	}
	return e.line.Get("usage.list_cost.amount").Float() / 100
}

func (e *entry) statedSpend() event.Spend {
	usage := e.line.Get("usage")
	spend := event.Spend{Tokens: tokensOf(usage), WebSearches: int(usage.Get("server_tool_use.web_search_requests").Int())}
	spend.Tokens.CacheWriteHour = usage.Get("cache_creation.ephemeral_1h_input_tokens").Int()
	spend.Tokens.CacheWrite = max(spend.Tokens.CacheWrite, spend.Tokens.CacheWriteHour+usage.Get("cache_creation.ephemeral_5m_input_tokens").Int())
	// Searches are priced apart from tokens.
	spend.LoggedNanoUSD = event.NanoUSD(max(0, e.listCost()-float64(spend.WebSearches)*event.WebSearchUSD))
	return spend
}

func (e *entry) readHeader() {
	e.Facts = event.Facts{Title: e.text("title"), TitleRank: event.TitleChosen, Model: e.text("model"),
		Began: jsontext.Time(e.line.Get("created_at")), Parent: e.text("session_id"), Relation: event.RelationSubagent}
	if e.line.Get("ended").Bool() {
		e.Facts.Turn = event.TurnEnded
	}
}

func (e *entry) readStop(reason string) {
	e.Facts.Turn = event.TurnClosed
	switch reason {
	case "requires_action":
		e.Facts.Turn = event.TurnWaiting
	case "budget_reached":
		e.AddText(event.KindError, "", "The session has reached its budget")
	case "refusal":
		e.AddText(event.KindError, "", "The model refused")
	}
}

func (e *entry) readError() {
	text := cmp.Or(e.text("error.message"), e.text("error.type"), "The session failed")
	switch {
	case e.text("error.retry_status.type") == "retrying":
		e.AddText(event.KindError, event.TagRetry, text)
	case e.text("error.type") == "model_rate_limited_error":
		e.AddLimit(text)
	default:
		e.AddText(event.KindError, "", text)
	}
}

type decoder struct {
	Model string `json:"model,omitempty"`
	// Region is where inference must run.
	Region string `json:"region,omitempty"`
	// Thread says that this is a subagent's thread, and not the session.
	Thread  bool       `json:"thread,omitempty"`
	Turn    event.Turn `json:"turn,omitempty"`
	Context int64      `json:"context,omitempty"`
	// Began is when the session was created, and Prompt the id of its last prompt.
	Began  time.Time `json:"began,omitzero"`
	Prompt string    `json:"prompt,omitempty"`
	// Verdicts holds how each call that has no result yet was allowed or refused.
	Verdicts map[string]event.Tag `json:"verdicts,omitempty"`
}

func (d *decoder) Decode(record string, out *event.Changes) {
	e := parse(record)
	d.Model, d.Thread = cmp.Or(e.Facts.Model, d.Model), d.Thread || e.Facts.Parent != ""
	// A subagent's changes of status are posted to the session's log too.
	echo := !d.Thread && strings.HasPrefix(e.kind, "session.thread_status_")
	if echo || d.Turn == event.TurnLimited && e.Facts.Turn == event.TurnClosed {
		e.Facts.Turn = ""
	}
	d.Turn = cmp.Or(e.Facts.Turn, d.Turn)
	if e.Facts.Model != "" {
		d.Region = cmp.Or(e.text("inference_geo"), e.text("agent.model.inference_geo"))
	}
	identity := event.Identity{Key: e.text("id")}
	at := jsontext.Time(e.line.Get("processed_at"))
	d.noteVerdict(&e)
	switch {
	case e.kind == headerType:
		d.Began = e.Facts.Began
	case e.kind == "user.message":
		d.Prompt = identity.Key
	case e.kind == "session.usage" && e.listCost() > 0:
		identity.Key = "cost after " + d.Prompt // each snapshot of a turn replaces the one before
		if !d.Thread {
			out.Total = &event.RunningTotal{Start: d.Began, LastCall: at, Models: map[string]event.Spend{d.Model: e.statedSpend()}}
		}
	}
	for _, part := range e.Parts {
		part.Identity, part.Time = identity, at
		if part.Kind == event.KindCompaction {
			part.Compaction.TokensBefore = d.Context
		}
		if part.Kind == event.KindToolResult {
			part.Tag = d.Verdicts[part.Call]
			part.Error = part.Error && part.Tag != event.TagDenied
			delete(d.Verdicts, part.Call)
		}
		e.Facts.Merge(event.Facts{Todos: part.Todos})
		out.Events = append(out.Events, part)
	}
	if tokens := tokensOf(e.usage); tokens.Total() > 0 {
		out.Calls = append(out.Calls, event.ModelCall{Identity: identity, Time: at, Model: d.Model, Tokens: tokens,
			Tier: event.ParseTier(e.usage.Get("speed").Str), USOnly: d.Region == "us"})
		if e.kind == "span.model_request_end" {
			d.Context, e.Facts.ContextTokens = tokens.Total(), tokens.Total()
		}
	}
	e.Report(out)
}

func (d *decoder) noteVerdict(e *entry) {
	const most = 256 // a subagent's result is in its own log, so its verdict is never taken out
	call, verdict := e.text("id"), event.TagDenied
	if e.kind == "user.tool_confirmation" {
		call = e.answers()
		if e.text("result") == "allow" {
			verdict = event.TagApproved
		}
	} else if e.text("evaluated_permission") != "deny" {
		return
	}
	if d.Verdicts == nil || len(d.Verdicts) >= most {
		d.Verdicts = map[string]event.Tag{}
	}
	d.Verdicts[call] = verdict
}

func tokensOf(usage gjson.Result) event.Tokens {
	return event.Tokens{Input: usage.Get("input_tokens").Int(), Output: usage.Get("output_tokens").Int(),
		CacheRead: usage.Get("cache_read_input_tokens").Int(), CacheWrite: usage.Get("cache_creation_input_tokens").Int()}
}
