package copilot

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

const (
	questionTool = "ask_user"
	planTool     = "exit_plan_mode"
)

// ownClasses are those of the tools that other agents call by other names.
var ownClasses = map[string]event.ToolClass{"view": event.ToolRead, "create": event.ToolEdit, "str_replace": event.ToolEdit,
	"rg": event.ToolSearch, "read_bash": event.ToolWait, "read_powershell": event.ToolWait, "read_agent": event.ToolWait}

func (r *record) addTool() (known bool) {
	id := r.data.Str("toolCallId")
	switch r.kind {
	case "tool.user_requested":
		r.AddText(event.KindSystem, event.TagCommand, "!"+r.data.Get("arguments").Get("command").Str)
	case "tool.execution_complete":
		r.addResult(id)
	case "human_response.recorded":
		// The call's own result has the form's values, where this has the labels that the operator saw.
		if answers := answersIn(r.data.Get("response")); answers != "" {
			r.Add(event.Event{Kind: event.KindToolResult, Call: id, Body: event.Body{Text: answers}})
		}
	case "permission.completed":
		// Escape ends the turn, and the call never gets a result.
		if r.data.Get("result").Get("kind").Str == "cancelled" {
			r.Add(event.Event{Kind: event.KindToolResult, Call: id, Tag: event.TagDenied, Body: event.Body{Text: "The request for permission was cancelled."}})
		}
	default:
		return false
	}
	return true
}

func (r *record) addCall(request decode.Object) {
	name, args := request.Keep("name"), jsontext.Embedded(request.Get("arguments"))
	class, input := cmp.Or(ownClasses[name], decode.Class(name)), decode.Split(args)
	if name == "str_replace_editor" { // view, create and edit in one
		class = cmp.Or(ownClasses[input.Str("command")], event.ToolEdit)
	}
	call := event.Event{Kind: event.KindToolCall, Tool: name, Class: class, Body: decode.CallBody(class, args)}
	call.Key = request.Str("toolCallId")
	switch path := input.Str("path"); {
	case class == event.ToolEdit && path != "":
		call.Subject, call.Edits = path, []event.Edit{{Path: path, Old: input.Str("old_str"), New: input.FirstOf("file_text", "new_str").Str}}
	case class == event.ToolRead:
		call.Subject = path
	case class == event.ToolWait:
		call.Subject = input.FirstOf("shellId", "agent_id").Str
	case name == questionTool:
		call.Asked = askedBy(args)
	case name == planTool:
		call.Subject = input.Str("summary")
	}
	r.Add(call)
}

func (r *record) addResult(id string) {
	failure := decode.Split(r.data.Get("error"))
	text := withPlainNotice(cmp.Or(decode.Split(r.data.Get("result")).Str("content"), failure.Str("message")))
	if r.data.Get("isUserRequested").Bool() {
		r.AddText(event.KindSystem, event.TagCommand, text)
		return
	}
	result := event.Event{Kind: event.KindToolResult, Call: id, Body: event.Body{Text: text}}
	if code := failure.Str("code"); code == "denied" || code == "rejected" || strings.HasPrefix(text, "Plan not approved.") {
		result.Tag = event.TagDenied
	} else {
		result.Error = !r.data.Get("success").Bool() || r.data.Get("shellExecution").Get("exitCode").Int() != 0
	}
	r.Add(result)
}

var shellNotice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^<(?:shellId: \S+ completed (with exit code -?\d+)|(command with shellId: \S+ is still running)[^<]*)>$`)
})

// withPlainNotice shortens the line that ends a command's output. With the number of its shell, no two results would be equal.
func withPlainNotice(text string) string {
	last := strings.LastIndexByte(text, '\n') + 1
	switch notice := shellNotice().FindStringSubmatch(text[last:]); {
	case notice == nil:
		return text
	case notice[1] != "":
		return strings.TrimPrefix(text[:last], "\n") + "<exited " + notice[1] + ">"
	default:
		return text[:last] + "<" + notice[2] + ">"
	}
}
