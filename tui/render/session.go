package render

import (
	"cmp"
	"fmt"
	"slices"

	"reins/actions/loop"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/insight"
	"reins/internal/price"
	"reins/internal/safetext"
	"reins/store"
	"reins/tui/look"
)

// Title is what a session is called on the screen.
func Title(s event.Session) string {
	return safetext.Line(cmp.Or(insight.Title(s), human.ShortID(s.Key.ID)))
}

// Host marks a session of another machine, and is empty for one of this.
func Host(t *look.Theme, s event.Session) string {
	const longest = 14
	if s.Host == "" {
		return ""
	}
	return t.Accent(look.Cut("@"+string(s.Host), longest))
}

// ContextFill returns how full a session's context is, from 0 to 1, and that as text.
func ContextFill(prices *price.Table, s event.Session) (float64, string) {
	window := prices.Window(s.Facts)
	if window.Tokens == 0 || s.ContextTokens == 0 {
		return 0, ""
	}
	return float64(s.ContextTokens) / float64(window.Tokens), window.Percent(s.ContextTokens)
}

// Sparkline draws counts in so many bars, each the sum of its share of them.
func Sparkline(counts []int, bars int) string {
	if len(counts) == 0 {
		return ""
	}
	sums := make([]int, bars)
	for i, count := range counts {
		sums[i*bars/len(counts)] += count
	}
	return insight.Sparkline(sums)
}

// CurrentTodo returns the item that the agent is working on and its index, which is -1 if all are done.
func CurrentTodo(todos []event.Todo) (string, int) {
	i := slices.IndexFunc(todos, func(todo event.Todo) bool { return todo.Status == event.TodoActive })
	if i < 0 {
		i = slices.IndexFunc(todos, func(todo event.Todo) bool { return todo.Status != event.TodoDone })
	}
	if i < 0 {
		return "", i
	}
	return todos[i].Text, i
}

// TodoLine gives the progress of a todo list and its current item, if it has one.
func TodoLine(t *look.Theme, todos []event.Todo) string {
	current, _ := CurrentTodo(todos)
	if current == "" {
		return ""
	}
	done := 0
	for _, todo := range todos {
		if todo.Status == event.TodoDone {
			done++
		}
	}
	return t.Dim(fmt.Sprintf("todo %d/%d ", done, len(todos))) + t.Accent("▸ ") + safetext.Line(current)
}

// Visibility says why the model no longer sees an event, or nothing if it does.
func Visibility(t *look.Theme, visibility store.Visibility) string {
	return t.Warn(map[store.Visibility]string{store.Compacted: "┊ out of context", store.Rewound: "↶ rewound"}[visibility])
}

// PassMark is a tick or a cross.
func PassMark(t *look.Theme, passed bool) string {
	if passed {
		return t.Good("✓")
	}
	return t.Bad("✗")
}

// StepName is what a step of a run is called.
func StepName(step loop.Step) string {
	switch step.Role {
	case loop.RoleInit:
		return "set-up"
	case loop.RoleEvaluate:
		return fmt.Sprintf("evaluation %d", step.Iteration)
	}
	return fmt.Sprintf("iteration %d", step.Iteration)
}
