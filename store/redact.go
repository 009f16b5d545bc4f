package store

import (
	"context"
	"slices"

	"reins/internal/event"
	"reins/internal/secret"
)

type redactionKey struct{}

// WithRedaction says whether reads mask secrets: in events, sessions, notes and the journal, but not
// in raw bytes. A text is masked whole and at its source, so nothing that is cut from it later can
// show a part of a secret.
func WithRedaction(ctx context.Context, on bool) context.Context {
	return context.WithValue(ctx, redactionKey{}, on)
}

func redacts(ctx context.Context) bool { return ctx.Value(redactionKey{}) == true }

// redact masks a value that was read, if it has text and ctx asks for that.
func redact[T any](ctx context.Context, value *T) {
	if !redacts(ctx) {
		return
	}
	switch v := any(value).(type) {
	case *Event:
		v.Summary = secret.RedactStart(v.Summary)
		if v.Outcome != nil {
			v.Outcome.Summary = secret.RedactStart(v.Outcome.Summary)
		}
	case *event.Body:
		v.Text, v.Subject, v.Todos = secret.Redact(v.Text), secret.Redact(v.Subject), redactTodos(v.Todos)
		v.Script = secret.Redact(v.Script)
		v.Edits = slices.Clone(v.Edits) // the cache of bodies has the originals
		for i, edit := range v.Edits {
			v.Edits[i].Old, v.Edits[i].New, v.Edits[i].Patch = secret.Redact(edit.Old), secret.Redact(edit.New), secret.Redact(edit.Patch)
		}
	case *event.Session:
		v.Title, v.Todos = secret.RedactStart(v.Title), redactTodos(v.Todos)
	case *Note:
		v.Text = secret.Redact(v.Text)
	case *entryRow:
		v.Text, v.Evidence = secret.Redact(v.Text), secret.RedactStart(v.Evidence)
	}
}

func redactTodos(todos []event.Todo) []event.Todo {
	todos = slices.Clone(todos)
	for i := range todos {
		todos[i].Text = secret.Redact(todos[i].Text)
	}
	return todos
}
