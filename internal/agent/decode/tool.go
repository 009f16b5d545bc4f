package decode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/event"
	"reins/internal/jsontext"
)

// Call describes a tool call from its name and arguments, which may be an object or text.
func Call(name string, args gjson.Result) event.Event {
	class := Class(name)
	return event.Event{Kind: event.KindToolCall, Tool: name, Class: class, Body: CallBody(class, args)}
}

// Class knows the names that agents give their usual tools.
func Class(name string) event.ToolClass {
	switch strings.ToLower(name) {
	case "bash", "shell", "exec", "exec_command", "shell_command", "local_shell", "container.exec",
		"run_shell_command", "run_shell", "terminal", "powershell":
		return event.ToolShell
	case "edit", "write", "multiedit", "replace", "write_file", "edit_file", "apply_patch", "patch":
		return event.ToolEdit
	case "read", "read_file", "read_many_files", "view_image":
		return event.ToolRead
	case "grep", "glob", "find", "ls", "list", "list_dir", "list_directory", "search", "search_files", "grep_files",
		"grep_search", "search_file_content", "web_search", "websearch", "google_web_search":
		return event.ToolSearch
	case "todo", "todowrite", "todo_write", "write_todos", "update_plan":
		return event.ToolTodo
	case "task", "subagent", "spawn_agent", "invoke_agent", "delegate_to_agent", "delegate_task", "sessions_spawn",
		"subagent_spawn":
		return event.ToolSubagent
	case "question", "ask_user", "request_user_input", "clarify":
		return event.ToolQuestion
	case "wait", "wait_agent", "write_stdin", "process", "read_background_output", "subagent_wait":
		return event.ToolWait
	}
	return ""
}

// CallBody renders a call's arguments, and finds the subject, edits and todos among them.
func CallBody(class event.ToolClass, args gjson.Result) event.Body {
	args = jsontext.Embedded(args)
	body := event.Body{Text: jsontext.Flatten(args), Subject: subject(args)}
	switch class {
	case event.ToolShell:
		body.Dir = first(args, "workdir", "working_directory", "cwd", "dir_path", "directory").Str
	case event.ToolEdit:
		body.Edits = edits(args)
		if len(body.Edits) > 0 {
			body.Subject = EditedPaths(body.Edits)
		}
	case event.ToolQuestion:
		body.Asked, body.Subject = args.Raw, cmp.Or(args.Get("questions.0.question").Str, body.Subject)
	case event.ToolTodo:
		body.Todos = Todos(first(args, "todos", "plan", "items"))
	}
	return body
}

// subject picks the argument that says most about a call.
func subject(args gjson.Result) string {
	if !args.IsObject() {
		return args.Str
	}
	value := first(args, "command", "cmd", "pattern", "query", "file_path", "filePath", "path", "absolute_path",
		"dir_path", "url", "task", "objective", "prompt", "message", "question", "description")
	if !value.IsArray() {
		return value.Str
	}
	var words []string
	for _, word := range value.Array() {
		words = append(words, word.String())
	}
	if len(words) == 3 && (words[1] == "-lc" || words[1] == "-c") {
		return words[2]
	}
	return strings.Join(words, " ")
}

// first returns the member whose name comes earliest in names, and is not null.
func first(object gjson.Result, names ...string) gjson.Result {
	members := Split(object)
	for _, name := range names {
		if value := members.Get(name); value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

func edits(args gjson.Result) []event.Edit {
	if !args.IsObject() {
		return Patch(args.Str)
	}
	edit, patch, list := editFields(args)
	if patch != "" {
		return Patch(patch)
	}
	var all []event.Edit
	for _, item := range list.Array() {
		one, _, _ := editFields(item)
		one.Path = cmp.Or(one.Path, edit.Path)
		all = append(all, one)
	}
	if len(all) == 0 && edit.Path != "" {
		all = append(all, edit)
	}
	return all
}

func editFields(args gjson.Result) (edit event.Edit, patch string, list gjson.Result) {
	for _, member := range Split(args) {
		switch value := parse(member.raw); member.name {
		case "path", "file_path", "filePath":
			edit.Path = value.Str
		case "oldText", "old_text", "old_string", "oldString", "find":
			edit.Old = value.Str
		case "newText", "new_text", "new_string", "newString", "replace", "content":
			edit.New = value.Str
		case "input", "patch", "patchText":
			patch = value.Str
		case "edits":
			list = jsontext.Embedded(value)
		}
	}
	return edit, patch, list
}

// EditedPaths lists the files that edits touch, each once.
func EditedPaths(edits []event.Edit) string {
	paths := make([]string, len(edits))
	for i, edit := range edits {
		paths[i] = edit.Path
	}
	return strings.Join(slices.Compact(paths), ", ")
}

// Todos reads a task list, leaving out cancelled items. It is nil unless list is an array.
func Todos(list gjson.Result) []event.Todo {
	if !list.IsArray() {
		return nil
	}
	todos := []event.Todo{}
	for _, item := range list.Array() {
		todo := event.Todo{Status: event.TodoPending,
			Text: strings.Clone(first(item, "content", "text", "step", "description", "title").Str)}
		switch item.Get("status").Str {
		case "cancelled":
			continue
		case "in_progress":
			todo.Status = event.TodoActive
		case "completed", "done":
			todo.Status = event.TodoDone
		}
		todos = append(todos, todo)
	}
	return todos
}
