package opencode

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// The slots of a message's events. A slot is a part's Key until the message's id is put before it.
const (
	firstSlot   = "0"
	summarySlot = "summary"
	failureSlot = "error"
)

// readMessageRow reads a message of OpenCode 2.
func (e *entry) readMessageRow(data gjson.Result) {
	e.object, e.at = data, jsontext.UnixTime(e.line.Get("time_created"))
	e.setTime("time.created")
	switch role := e.line.Get("role").Str; role {
	case "user":
		e.AddKeyed(firstSlot, event.KindPrompt, "", data.Get("text").Str)
		for i, file := range data.Get("files").Array() {
			e.AddKeyed("file"+strconv.Itoa(i), event.KindSystem, event.TagContext, "Attached "+cmp.Or(file.Get("name").Str, file.Get("mime").Str))
		}
		e.Facts.Turn = event.TurnOpen
	case "assistant":
		e.readAnswer()
	case "compaction":
		e.readCompaction()
	case "idle":
		e.Facts.Turn = event.TurnClosed
		if data.Get("outcome").Str == "interrupted" {
			e.AddKeyed(failureSlot, event.KindInterrupt, "", "Interrupted")
			e.Facts.Turn = event.TurnAborted
		} else {
			e.addFailure()
		}
	case "system", "synthetic", "skill":
		e.AddKeyed(firstSlot, event.KindSystem, event.TagContext, data.Get("text").Str)
	case "shell":
		output := data.Get("output")
		e.AddKeyed(firstSlot, event.KindSystem, event.TagCommand,
			strings.TrimSpace("! "+data.Get("command").Str+"\n"+cmp.Or(output.Get("output").Str, output.Str)))
	case "model-switched":
		e.Facts.Model = e.text("model.id")
	case "agent-switched":
		e.Facts.Settings.Mode = e.text("agent")
	case "location-switched":
	default:
		e.AddUnknown(decode.Shape("message type", role), data)
		e.Parts[0].Key = firstSlot
	}
}

func (e *entry) readAnswer() {
	e.Facts.Model, e.Facts.Turn = e.text("model.id"), event.TurnOpen
	e.Facts.Settings.Mode = e.text("agent")
	if retry := e.object.Get("retry"); retry.IsObject() {
		e.AddKeyed("retry"+retry.Get("attempt").Raw, event.KindError, event.TagRetry, retry.Get("error.message").Str)
	}
	content := e.line.Get("content")
	if !content.Exists() {
		content = e.object.Get("content")
	}
	for i, block := range content.Array() {
		switch slot, kind := strconv.Itoa(i), block.Get("type").Str; kind {
		case "text":
			e.AddKeyed(slot, event.KindReply, "", block.Get("text").Str)
		case "reasoning":
			e.AddKeyed(slot, event.KindThinking, "", block.Get("text").Str)
		case "tool":
			e.addToolBlock(slot, block)
		default:
			e.AddUnknown(decode.Shape("content type", kind), block)
			e.Parts[len(e.Parts)-1].Key = slot
		}
	}
	if e.object.Get("time.completed").Exists() {
		e.Facts.Turn = turnAfter(e.object.Get("finish").Str)
	}
	e.addFailure()
}

func (e *entry) addToolBlock(slot string, block gjson.Result) {
	state := block.Get("state")
	status, metadata := state.Get("status").Str, state.Get("metadata")
	if status == "streaming" {
		return
	}
	call := decode.Call(strings.Clone(block.Get("name").Str), state.Get("input"))
	call.Key, call.Time = slot, jsontext.UnixTime(block.Get("time.created"))
	if call.Class == event.ToolSubagent {
		call.Child = strings.Clone(cmp.Or(metadata.Get("sessionID").Str, metadata.Get("sessionId").Str))
	}
	e.Add(call)
	if status == "running" {
		if call.Class == event.ToolQuestion {
			e.Facts.Turn = event.TurnWaiting
		}
		return
	}
	output, failure := jsontext.Content(state.Get("content")), state.Get("error.message").Str
	result := toolResult(call.Tool, output, failure, metadata)
	switch state.Get("error.type").Str {
	case "permission.rejected":
		result.Error, result.Tag = false, event.TagDenied
	case "aborted", "tool.interrupted":
		result.Error = false
	}
	if failure != "" && output != "" {
		result.Text += "\n" + output
	}
	result.Key, result.Call, result.Child = slot+resultSuffix, slot, call.Child
	result.Time = jsontext.UnixTime(block.Get("time.completed"))
	e.Add(result)
	if call.Todos != nil && status == "completed" {
		e.Facts.Todos = call.Todos
	}
}

func (e *entry) readCompaction() {
	if e.object.Get("status").Str != "completed" {
		e.addFailure()
		return
	}
	compaction := event.Event{Identity: event.Identity{Key: firstSlot}, Kind: event.KindCompaction, Body: event.Body{Text: decode.CompactedText}}
	if kept := e.text("metadata.keepID"); kept != "" {
		compaction.Compaction.KeepFrom = slotKey(kept, firstSlot)
	}
	e.Add(compaction)
	e.AddKeyed(summarySlot, event.KindSystem, event.TagSummary, e.object.Get("summary").Str)
}

func (e *entry) addFailure() {
	failure := e.object.Get("error")
	if !failure.IsObject() {
		return
	}
	name, kind := failure.Get("type").Str, event.KindError
	e.Facts.Turn = event.TurnClosed
	switch {
	case name == "aborted":
		kind, e.Facts.Turn = event.KindInterrupt, event.TurnAborted
	case name == "provider.rate-limit", name == "provider.quota", failure.Get("status").Int() == http.StatusTooManyRequests:
		kind, e.Facts.Turn = event.KindLimit, event.TurnLimited
	}
	e.Add(event.Event{Identity: event.Identity{Key: failureSlot}, Kind: kind, Error: kind != event.KindInterrupt,
		Time: jsontext.UnixTime(e.object.Get("time.completed")),
		Body: event.Body{Text: cmp.Or(failure.Get("message").Str, name, "The model call failed")}})
}

func slotKey(message, slot string) string { return message + "/" + slot }
