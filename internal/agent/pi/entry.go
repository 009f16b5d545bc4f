package pi

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// entry is what one record says by itself.
type entry struct {
	decode.Record
	kind, id, parentID string
	timestamp          gjson.Result
	whole              gjson.Result
	record             decode.Object
	message            message
	usage              gjson.Result
}

type message struct {
	role, model, stopReason, errorMessage string
	callID, tool, timestamp               string
	isError                               bool
	whole, content, usage                 gjson.Result
}

func parse(record string) entry {
	whole := gjson.Parse(record)
	fields := decode.Split(whole)
	e := entry{kind: fields.Str("type"), id: fields.Str("id"), parentID: fields.Str("parentId"), timestamp: fields.Get("timestamp"),
		whole: whole, record: fields, message: parseMessage(fields.Get("message")), usage: fields.Get("usage")}
	if e.message.usage.Exists() {
		e.usage = e.message.usage
	}
	e.addParts()
	return e
}

func parseMessage(whole gjson.Result) message {
	fields := decode.Split(whole)
	return message{role: fields.Str("role"), model: fields.Str("model"), stopReason: fields.Str("stopReason"),
		errorMessage: fields.Str("errorMessage"), callID: fields.Str("toolCallId"), tool: fields.Str("toolName"),
		timestamp: fields.Get("timestamp").Raw, isError: fields.Get("isError").Bool(),
		whole: whole, content: fields.Get("content"), usage: fields.Get("usage")}
}

func (e *entry) addParts() {
	switch e.kind {
	case "message":
		e.addMessage()
	case "session":
		e.Facts.Cwd, e.Facts.Model = e.text("cwd"), e.text("modelId")
	case "model_change":
		e.Facts.Model = e.text("modelId")
	case "session_info":
		e.Facts.Title, e.Facts.TitleRank = e.text("name"), event.TitleChosen
	case "compaction":
		sizes := event.Compaction{TokensBefore: e.record.Get("tokensBefore").Int(), TokensAfter: e.record.Get("tokensAfter").Int()}
		e.Add(event.Event{Kind: event.KindCompaction, Compaction: sizes, Body: event.Body{Text: decode.CompactedText}})
		e.AddText(event.KindSystem, event.TagSummary, e.text("summary"))
		e.Facts.ContextTokens = sizes.TokensAfter
	case "reset":
		e.AddText(event.KindCompaction, "", "Context reset ("+cmp.Or(e.text("reason"), "reset")+")")
		e.Facts.Turn = event.TurnClosed
	case "branch_summary":
		e.AddText(event.KindSystem, event.TagSummary, e.text("summary"))
	case "custom_message":
		e.AddText(event.KindSystem, event.TagHook, jsontext.Content(e.record.Get("content")))
	case "thinking_level_change", "label", "custom", "usage", "context_edit", "leaf":
	default:
		e.AddUnknown(decode.Shape("type", e.kind), e.whole)
	}
}

func (e *entry) text(field string) string { return e.record.Keep(field) }

func (e *entry) addMessage() {
	m := &e.message
	switch m.role {
	case "user":
		e.AddText(event.KindPrompt, "", jsontext.Content(m.content))
		e.Facts.Turn = event.TurnOpen
	case "assistant":
		e.addBlocks()
		e.addEnding()
	case "toolResult":
		text := jsontext.Content(m.content)
		stopped := strings.HasSuffix(text, "Command aborted") || text == "Operation aborted"
		result := event.Event{Kind: event.KindToolResult, Call: m.callID, Tool: m.tool, Class: decode.Class(m.tool),
			Error: m.isError && !stopped, Body: event.Body{Text: text}}
		if m.isError {
			result.Tag = decode.RefusalTag(text, "Tool execution was blocked", "Blocked by user", "Tool call blocked", "exec denied", "Exec denied")
		}
		e.Add(result)
		e.Facts.Turn = event.TurnOpen
	case "bashExecution":
		e.AddText(event.KindSystem, event.TagCommand, "!"+m.whole.Get("command").Str+"\n"+m.whole.Get("output").Str)
	case "custom", "hookMessage":
		e.AddText(event.KindSystem, event.TagHook, jsontext.Content(m.content))
	case "branchSummary", "compactionSummary":
		e.AddText(event.KindSystem, event.TagSummary, m.whole.Get("summary").Str)
	case "system":
	default:
		e.AddUnknown(decode.Shape("message role", m.role), m.whole)
	}
}

func (e *entry) addBlocks() {
	if !e.message.content.IsArray() {
		e.AddText(event.KindReply, "", jsontext.Content(e.message.content))
		return
	}
	e.message.content.ForEach(func(_, block gjson.Result) bool {
		switch kind := block.Get("type").Str; kind {
		case "text", "image":
			e.AddText(event.KindReply, "", jsontext.Content(block))
		case "thinking":
			e.AddText(event.KindThinking, "", block.Get("thinking").Str)
		case "toolCall":
			call := decode.Call(block.Get("name").Str, block.Get("arguments"))
			call.Key = block.Get("id").Str
			e.Add(call)
			if call.Todos != nil {
				e.Facts.Todos = call.Todos
			}
		default:
			e.AddUnknown(decode.Shape("content type", kind), block)
		}
		return true
	})
}

func (e *entry) addEnding() {
	m := &e.message
	e.Facts.Model, e.Facts.Turn = strings.Clone(m.model), event.TurnClosed
	switch {
	case m.stopReason == "toolUse":
		e.Facts.Turn = event.TurnOpen
	case m.stopReason == "aborted":
		e.AddText(event.KindInterrupt, "", cmp.Or(m.errorMessage, "Operation aborted"))
		e.Facts.Turn = event.TurnAborted
	case m.stopReason == "error" && decode.IsRateLimit(m.errorMessage):
		e.AddLimit(m.errorMessage)
	case m.stopReason == "error":
		e.AddText(event.KindError, "", cmp.Or(m.errorMessage, "The model call failed"))
	}
}

// modelCall reads the entry's usage, which is all zero for a call that was cut short.
func (e *entry) modelCall() event.ModelCall {
	counts := decode.Split(e.usage)
	call := event.ModelCall{LoggedUSD: counts.Get("cost").Get("total").Float(), Tokens: event.Tokens{
		Input: counts.Int("input"), Output: counts.Int("output"), CacheRead: counts.Int("cacheRead"),
		CacheWrite: counts.Int("cacheWrite"), CacheWriteHour: counts.Int("cacheWrite1h")}}
	if e.kind == "compaction" && strings.Contains(e.record.Get("summary").Str, "**Turn Context (split turn):**") &&
		!strings.HasPrefix(e.record.Get("summary").Str, "No prior history.") {
		call.Count = 2 // the history and the split turn are summarised apart
	}
	return call
}
