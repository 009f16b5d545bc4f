package opencode

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// entry is what one archived line says by itself.
type entry struct {
	decode.Record
	kind string
	line gjson.Result
	// object is the session, message or part that the entry is about.
	object gjson.Result
	// id is the key of the entry's event. A tool's result has resultSuffix after it.
	id     string
	copied bool
	at     time.Time
}

const resultSuffix = ".result"

func parse(record string) entry {
	e := entry{line: gjson.Parse(record)}
	var data gjson.Result
	var copyOf string
	e.line.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			e.kind = unversioned(value.Str)
		case "id":
			e.id = value.Str
		case "data":
			data = value
		case "created":
			e.at = jsontext.UnixTime(value)
		case "copy_of":
			e.copied, copyOf = true, value.Str
		}
		return true
	})
	switch e.kind {
	case sessionCreated, sessionUpdated:
		e.readSession(data.Get("info"))
	case messageUpdated:
		e.readMessage(data.Get("info"))
	case partUpdated:
		if e.at.IsZero() {
			e.at = jsontext.UnixTime(data.Get("time")) // nothing is left of its message
		}
		e.readPart(data.Get("part"))
	case messageRow:
		e.readMessageRow(data)
	case messageRemoved, partRemoved, rowsRemoved, "session.deleted":
	default:
		e.readSecondEngine(data)
	}
	e.id = strings.Clone(cmp.Or(copyOf, e.id))
	return e
}

func (e *entry) text(path string) string { return strings.Clone(e.object.Get(path).Str) }

func (e *entry) setTime(path string) {
	if at := jsontext.UnixTime(e.object.Get(path)); !at.IsZero() {
		e.at = at
	}
}

func (e *entry) readSession(info gjson.Result) {
	e.object = info
	e.Facts.Cwd, e.Facts.Model = e.text("directory"), e.text("model.id")
	e.Facts.Settings.Mode = e.text("agent")
	e.Facts.Began = jsontext.UnixTime(info.Get("time.created"))
	if parent := e.text("parentID"); parent != "" {
		e.Facts.Parent, e.Facts.Relation = parent, event.RelationSubagent
	} else if parent := e.text("forkOf"); parent != "" {
		e.Facts.Parent, e.Facts.Relation = parent, event.RelationFork
	}
	if title := e.text("title"); !strings.HasPrefix(title, "New session - ") && !strings.HasPrefix(title, "Child session - ") {
		e.Facts.Title, e.Facts.TitleRank = title, event.TitleGenerated
	}
}

func (e *entry) readMessage(info gjson.Result) {
	e.object, e.id = info, cmp.Or(info.Get("id").Str, e.id)
	e.setTime("time.created")
	e.setTime("time.completed")
	if role := info.Get("role").Str; role != "user" && role != "assistant" {
		e.AddUnknown(decode.Shape("message role", role), info)
	}
	failure := info.Get("error")
	if !failure.IsObject() {
		return
	}
	name := failure.Get("name").Str
	switch text := cmp.Or(failure.Get("data.message").Str, name, "The model call failed"); {
	case name == "MessageAbortedError":
		e.AddText(event.KindInterrupt, "", text)
	case failure.Get("data.statusCode").Int() == http.StatusTooManyRequests:
		e.Add(event.Event{Kind: event.KindLimit, Error: true, Body: event.Body{Text: text}})
	default:
		e.AddText(event.KindError, "", text)
	}
}

func (e *entry) readPart(part gjson.Result) {
	e.object, e.id = part, cmp.Or(part.Get("id").Str, e.id)
	switch kind := part.Get("type").Str; kind {
	case "text":
		e.setTime("time.start")
		e.addText(part)
	case "reasoning":
		e.setTime("time.start")
		e.AddText(event.KindThinking, "", part.Get("text").Str)
	case "tool":
		e.setTime("state.time.start")
		e.addTool(e.text("tool"), part.Get("state"))
	case "compaction":
		e.Add(event.Event{Kind: event.KindCompaction, Body: event.Body{Text: decode.CompactedText},
			Compaction: event.Compaction{KeepFrom: strings.Clone(e.line.Get("keep_from").Str)}})
	case "file":
		e.AddText(event.KindSystem, event.TagContext, "Attached "+cmp.Or(e.text("filename"), e.text("mime")))
	case "subtask":
		e.AddText(event.KindPrompt, "", part.Get("prompt").Str)
	case "retry":
		e.setTime("time.created")
		e.AddText(event.KindError, event.TagRetry, part.Get("error.data.message").Str)
	case "step-start", "step-finish", "snapshot", "patch", "agent":
	default:
		e.AddUnknown(decode.Shape("part type", kind), part)
	}
}

func (e *entry) addText(part gjson.Result) {
	switch text := part.Get("text").Str; {
	case e.line.Get("summary").Bool():
		e.AddText(event.KindSystem, event.TagSummary, text)
	case part.Get("synthetic").Bool(), part.Get("ignored").Bool():
		e.AddText(event.KindSystem, event.TagContext, text)
	case e.line.Get("role").Str == "user":
		e.AddText(event.KindPrompt, "", text)
	default:
		e.AddText(event.KindReply, "", text)
	}
}

func (e *entry) addTool(name string, state gjson.Result) {
	status := state.Get("status").Str
	if status == "pending" {
		return // its input is still streaming
	}
	metadata := state.Get("metadata")
	call := decode.Call(name, state.Get("input"))
	if call.Class == event.ToolSubagent {
		call.Child = strings.Clone(metadata.Get("sessionId").Str)
	}
	e.Add(call)
	if status == "running" {
		return
	}
	result := toolResult(name, state.Get("output").Str, state.Get("error").Str, metadata)
	result.Time, result.Child = jsontext.UnixTime(state.Get("time.end")), call.Child
	e.Add(result)
}

// toolResult tells a call that failed from one that a person or a rule stopped.
func toolResult(tool, output, failure string, metadata gjson.Result) event.Event {
	result := event.Event{Kind: event.KindToolResult, Body: event.Body{Text: cmp.Or(failure, output)}}
	failure = strings.TrimPrefix(failure, "Error: ")
	switch {
	case strings.HasPrefix(failure, "The user rejected permission"), strings.HasPrefix(failure, "The user has specified a rule"),
		strings.HasPrefix(failure, "The user dismissed"):
		result.Tag = event.TagDenied
	case failure != "Tool execution aborted":
		// A call that could not be run is logged as a successful call of the tool "invalid".
		result.Error = failure != "" || tool == "invalid" || metadata.Get("exit").Int() != 0
	}
	return result
}

// readSecondEngine reads the entries of the engine behind the /api routes.
func (e *entry) readSecondEngine(data gjson.Result) {
	e.object = data
	e.setTime("timestamp")
	callKey := data.Get("assistantMessageID").Str + "." + data.Get("callID").Str
	switch text := data.Get("text").Str; strings.TrimPrefix(e.kind, "session.next.") {
	case "prompted":
		e.AddText(event.KindPrompt, "", data.Get("prompt.text").Str)
		e.Facts.Turn = event.TurnOpen
	case "text.ended":
		e.AddText(event.KindReply, "", text)
	case "reasoning.ended":
		e.AddText(event.KindThinking, "", text)
	case "synthetic", "context.updated":
		e.AddText(event.KindSystem, event.TagContext, text)
	case "shell.started", "shell.ended":
		e.AddText(event.KindSystem, event.TagCommand, data.Get("command").Str+data.Get("output").Str)
	case "tool.called":
		e.id = callKey
		e.Add(decode.Call(e.text("tool"), data.Get("input")))
	case "tool.success", "tool.failed":
		e.id = callKey
		e.Add(toolResult("", jsontext.Content(data.Get("content")), data.Get("error.message").Str, data.Get("structured")))
	case "step.started", "model.switched":
		e.Facts.Model = e.text("model.id")
	case "step.ended":
		e.Facts.Turn = turnAfter(data.Get("finish").Str)
	case "step.failed":
		e.AddText(event.KindError, "", data.Get("error.message").Str)
		e.Facts.Turn = event.TurnClosed
	case "retried":
		e.AddText(event.KindError, event.TagRetry, data.Get("error.message").Str)
	case "compaction.ended":
		e.AddText(event.KindCompaction, "", cmp.Or(text, decode.CompactedText))
	case "prompt.admitted", "agent.switched", "moved", "text.started", "reasoning.started", "tool.input.started",
		"tool.input.ended", "tool.progress", "compaction.started":
	default:
		e.AddUnknown(decode.Shape("type", e.kind), e.line)
	}
}

func turnAfter(finish string) event.Turn {
	if finish == "tool-calls" {
		return event.TurnOpen
	}
	return event.TurnClosed
}
