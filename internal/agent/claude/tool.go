package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

func toolCall(name string, input gjson.Result) event.Event {
	class := classOf(name)
	call := event.Event{Kind: event.KindToolCall, Tool: name, Class: class, Body: decode.CallBody(class, input)}
	switch name {
	case "Agent", "Task":
		call.Subject = cmp.Or(input.Get("description").Str, call.Subject)
	case "ExitPlanMode":
		call.Subject = "plan: " + cmp.Or(strings.TrimLeft(input.Get("plan").Str, "# \n"), "ready to carry out")
	case "Skill":
		call.Subject = strings.TrimSpace(input.Get("skill").Str + " " + input.Get("args").Str)
	case "TaskCreate":
		call.Subject = input.Get("subject").Str
	case "TaskUpdate":
		call.Subject = strings.TrimSpace("#" + input.Get("taskId").String() + " " + input.Get("status").Str)
	case "NotebookEdit":
		call.Subject = input.Get("notebook_path").Str
		call.Edits = []event.Edit{{Path: call.Subject, New: input.Get("new_source").Str}}
	case "TodoWrite":
		if active := slices.IndexFunc(call.Todos, func(t event.Todo) bool { return t.Status != event.TodoDone }); active >= 0 {
			call.Subject = call.Todos[active].Text
		}
	}
	return call
}

func classOf(name string) event.ToolClass {
	switch name {
	case "Agent":
		return event.ToolSubagent
	case "NotebookEdit":
		return event.ToolEdit
	case "WebFetch":
		return event.ToolRead
	case "TaskCreate", "TaskUpdate":
		return event.ToolTodo
	case "AskUserQuestion", "ExitPlanMode":
		return event.ToolQuestion
	case "BashOutput", "TaskOutput", "Monitor", "ScheduleWakeup", "TaskList", "TaskGet":
		return event.ToolWait
	}
	return decode.Class(name)
}

// task is an item of the list that TaskCreate and TaskUpdate keep, one change a call.
type task struct {
	ID string `json:"id"`
	event.Todo
}

// mostTasks bounds the decoder's state; the oldest go first.
const mostTasks = 100

// taskCreated reads the result of TaskCreate, which alone tells the new task's number.
func taskCreated(result string) (task, bool) {
	rest, ok := strings.CutPrefix(result, "Task #")
	if !ok {
		return task{}, false
	}
	id, subject, ok := strings.Cut(rest, " created successfully: ")
	subject, _, _ = strings.Cut(subject, "\n")
	return task{ID: strings.Clone(id), Todo: event.Todo{Text: strings.Clone(subject), Status: event.TodoPending}}, ok
}

// applyTasks keeps the list up, and reports whether the record changed it.
func (d *decoder) applyTasks(r *record) bool {
	if len(r.Parts) == 0 {
		return false
	}
	if part := r.Parts[0]; part.Kind == event.KindToolResult {
		created, ok := taskCreated(part.Text)
		if ok {
			d.Tasks = slices.DeleteFunc(d.Tasks, func(t task) bool { return t.ID == created.ID })
			d.Tasks = decode.AppendRecent(d.Tasks, mostTasks, created)
		}
		return ok
	}
	id := r.taskInput.Get("taskId").String()
	at := slices.IndexFunc(d.Tasks, func(t task) bool { return t.ID == id })
	if at < 0 {
		return false
	}
	d.Tasks[at].Text = strings.Clone(cmp.Or(r.taskInput.Get("subject").Str, d.Tasks[at].Text))
	switch status := event.TodoStatus(strings.Clone(r.taskInput.Get("status").Str)); status {
	case event.TodoPending, event.TodoActive, event.TodoDone:
		d.Tasks[at].Status = status
	case "deleted":
		d.Tasks = slices.Delete(d.Tasks, at, at+1)
	}
	return true
}

func (d *decoder) todos() []event.Todo {
	todos := make([]event.Todo, len(d.Tasks))
	for i, t := range d.Tasks {
		todos[i] = t.Todo
	}
	return todos
}
