package qwen

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// ownClasses are those of the tools that other agents call by other names.
var ownClasses = map[string]event.ToolClass{"agent": event.ToolSubagent, "ask_user_question": event.ToolQuestion,
	"notebook_edit": event.ToolEdit, "exec": ""} // exec runs JavaScript, not a shell

func (r *record) addCall(fields decode.Object) {
	name, args := fields.Keep("name"), fields.Get("args")
	class, own := ownClasses[name]
	if !own {
		class = decode.Class(name)
	}
	call := event.Event{Kind: event.KindToolCall, Tool: name, Class: class, Body: decode.CallBody(class, args)}
	call.Key = cmp.Or(fields.Str("id"), name)
	switch name {
	case "exit_plan_mode":
		call.Subject = args.Get("plan").Str
	case "notebook_edit":
		call.Subject = args.Get("notebook_path").Str
		call.Edits = []event.Edit{{Path: call.Subject, New: args.Get("new_source").Str}}
	}
	r.Add(call)
}

func (r *record) addResults(parts gjson.Result) {
	outcome := decode.Split(r.fields.Get("toolCallResult"))
	status, display := outcome.Str("status"), decode.Split(outcome.Get("resultDisplay"))
	r.Facts.Turn, r.Facts.Todos = event.TurnOpen, decode.Todos(display.Get("todos"))
	for part := range decode.Each(parts) {
		fields := decode.Split(decode.Split(part).Get("functionResponse"))
		if fields == nil {
			r.AddText(event.KindSystem, event.TagContext, jsontext.Content(part))
			continue
		}
		response := decode.Split(fields.Get("response"))
		result := event.Event{Kind: event.KindToolResult, Call: cmp.Or(fields.Str("id"), fields.Str("name"))}
		result.Text = withoutProcessGroup(cmp.Or(response.Str("output"), response.Str("error")))
		if !response.FirstOf("output", "error").Exists() {
			result.Text = jsontext.Flatten(fields.Get("response"))
		}
		if kind := display.Str("subagentName"); kind != "" {
			result.Child = subagentID(cmp.Or(r.Facts.Parent, r.fields.Str("sessionId")), kind+"-"+result.Call)
		}
		if response.Raw("error") != "" {
			result.Tag = decode.RefusalTag(result.Text, "User did not allow", "permission was declined", "denied by permission rules",
				"Blocked by auto mode policy", "blocked by hook", "denied by hook", "blocked by plan mode")
		}
		result.Error = status == "error" || status == "" && response.Raw("error") != ""
		r.Add(result)
		if status == "cancelled" { // a refusal ends the turn too
			r.Facts.Turn = event.TurnClosed
			if result.Tag != event.TagDenied {
				r.AddText(event.KindInterrupt, "", "Request cancelled.")
			}
		}
	}
}

// withoutProcessGroup leaves out the line that would make two equal results of a command differ.
func withoutProcessGroup(text string) string {
	at := strings.LastIndex(text, "\nProcess Group PGID: ")
	if at < 0 {
		return text
	}
	_, rest, _ := strings.Cut(text[at+1:], "\n")
	return strings.TrimSuffix(text[:at]+"\n"+rest, "\n")
}
