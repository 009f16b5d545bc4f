package history

import (
	"context"
	"strings"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
)

// Content is what an event says and, for a call, what its result does.
type Content struct {
	event.Body
	Result string
	// Complaint is the part of a failed call's result that says why, if a row needs it.
	Complaint string
	// Partial says that there is more than this.
	Partial bool
}

// Read returns all of a row's content.
func (r Reader) Read(ctx context.Context, row Row) (Content, error) {
	switch {
	case row.Entry != nil:
		return Content{Body: event.Body{Text: row.Entry.Text}}, nil
	case row.Note != nil:
		return Content{Body: event.Body{Text: row.Note.Text}}, nil
	case row.Start != nil:
		return Content{Body: event.Body{Text: "Session " + row.Start.Key.ID + " carries on from session " + row.Start.Parent + "."}}, nil
	}
	body, err := r.archive.Events.Body(ctx, *row.Event)
	body.Text = insight.Said(row.Event.Kind, body.Text)
	if err != nil || row.Event.Outcome == nil {
		return Content{Body: body}, err
	}
	result, err := r.archive.Events.Get(ctx, row.Session, row.Event.Pair)
	if err != nil {
		return Content{}, err
	}
	answer, err := r.archive.Events.Body(ctx, result)
	return Content{Body: body, Result: answer.Text}, err
}

// Records returns the records of a row's event and of its result, as they were logged.
func (r Reader) Records(ctx context.Context, e store.Event) ([][]byte, error) {
	raw, err := r.archive.Events.Raw(ctx, e)
	if err != nil || e.Outcome == nil {
		return [][]byte{raw}, err
	}
	result, err := r.archive.Events.Get(ctx, e.Session, e.Pair)
	if err != nil || result.Anchor.Stream == e.Anchor.Stream && result.Anchor.Offset == e.Anchor.Offset {
		return [][]byte{raw}, err
	}
	answer, err := r.archive.Events.Raw(ctx, result)
	return [][]byte{raw, answer}, err
}

// Head returns a copy with at most size bytes of each text, which holds on to no record.
func (c Content) Head(size int) Content {
	const mostItems = 50
	head := Content{Partial: c.Partial || len(c.Edits) > mostItems || len(c.Todos) > mostItems}
	cut := func(text string) string {
		head.Partial = head.Partial || len(text) > size
		return strings.Clone(strings.ToValidUTF8(text[:min(len(text), size)], ""))
	}
	head.Text, head.Subject, head.Result = cut(c.Text), cut(c.Subject), cut(c.Result)
	for _, e := range c.Edits[:min(len(c.Edits), mostItems)] {
		head.Edits = append(head.Edits, event.Edit{Path: cut(e.Path), Old: cut(e.Old), New: cut(e.New), Patch: cut(e.Patch)})
	}
	for _, todo := range c.Todos[:min(len(c.Todos), mostItems)] {
		head.Todos = append(head.Todos, event.Todo{Text: cut(todo.Text), Status: todo.Status})
	}
	return head
}

// Plain returns the content as text to copy or to quote.
func (c Content) Plain() string {
	if c.Result == "" {
		return c.Text
	}
	return c.Text + "\n\n" + c.Result
}
