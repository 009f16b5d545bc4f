package codex

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

// describeScript finds the commands, patches and plan that a code mode script spells out.
func describeScript(call *event.Event) {
	var commands, afterPatch, dirs []string
	var patches []event.Edit
	var plan []event.Todo
	isPlan := strings.Contains(call.Text, "update_plan(")
	scanLiterals(call.Text, func(name, value string) {
		switch {
		case strings.Contains(value, patchStart):
			patches, afterPatch = append(patches, decode.Patch(value)...), nil
		case name == "cmd":
			commands, afterPatch = append(commands, value), append(afterPatch, value)
		case name == "workdir":
			dirs = append(dirs, value)
		case isPlan && name == "step":
			plan = append(plan, event.Todo{Text: value, Status: event.TodoPending})
		case name == "status" && len(plan) > 0 && (value == string(event.TodoActive) || value == string(event.TodoDone)):
			plan[len(plan)-1].Status = event.TodoStatus(value)
		}
	})
	call.Edits, call.Todos = patches, plan
	if len(dirs) == len(commands) && len(slices.Compact(dirs)) == 1 {
		call.Dir = dirs[0]
	}
	switch {
	case len(patches) > 0:
		call.Class, call.Subject, call.Script = event.ToolEdit, decode.EditedPaths(patches), strings.Join(afterPatch, "; ")
	case len(commands) > 0:
		call.Subject = strings.Join(commands, "; ")
	case len(plan) > 0:
		call.Class = event.ToolTodo
	case strings.Contains(call.Text, "write_stdin("):
		call.Class = event.ToolWait
	}
}

// scanLiterals visits each string in a script, with the name of the property that it is the value of.
func scanLiterals(script string, visit func(name, value string)) {
	previous := ""
	for {
		start := strings.IndexAny(script, "\"'`")
		if start < 0 {
			return
		}
		name := ""
		if before, isValue := strings.CutSuffix(strings.TrimSpace(script[:start]), ":"); isValue {
			name = before[strings.LastIndexAny(before, "{, \t\n")+1:]
			if before == "" {
				name = previous // the name was quoted
			}
		}
		previous, script = readLiteral(script[start+1:], script[start])
		visit(name, previous)
	}
}

func readLiteral(script string, quote byte) (value, rest string) {
	var text strings.Builder
	for script != "" && script[0] != quote {
		if script[0] == '\\' && len(script) > 1 {
			if char, _, tail, err := strconv.UnquoteChar(script, '"'); err == nil {
				text.WriteRune(char)
				script = tail
				continue
			}
			script = script[1:]
		}
		text.WriteByte(script[0])
		script = script[1:]
	}
	return text.String(), script[min(1, len(script)):]
}

func isScriptStep(itemID string) bool { return strings.HasPrefix(itemID, scriptTool+"-") }

// scriptStep reports a command or patch that a script ran.
func scriptStep(item decode.Object) event.Event {
	status := item.Str("status")
	step := event.Event{Kind: event.KindSystem, Tag: event.TagNotification, Error: status == "failed"}
	if item.Str("type") == "CommandExecution" {
		if words := item.Get("command").Array(); len(words) > 0 {
			step.Subject = words[len(words)-1].Str
		}
		step.Text = strings.TrimSpace("Command " + status + ": " + step.Subject + "\n" + item.Str("aggregated_output"))
		return step
	}
	var text strings.Builder
	item.Get("changes").ForEach(func(path, change gjson.Result) bool {
		edit := event.Edit{Path: path.Str, New: change.Get("content").Str, Patch: change.Get("unified_diff").Str}
		if change.Get("type").Str == "delete" {
			edit.Old, edit.New = edit.New, ""
		}
		step.Edits = append(step.Edits, edit)
		text.WriteString("\n" + edit.Old + edit.New + edit.Patch)
		return true
	})
	step.Subject = decode.EditedPaths(step.Edits)
	step.Text = "Patch " + status + ": " + step.Subject + text.String()
	return step
}
