package claude

import (
	"slices"
	"strings"
	"time"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// What is typed during a turn waits in a queue. If it starts the next turn it gets a user record, and
// if it joins this one, an attachment. Versions around 2.1.37 write no attachment: the prompt is only
// in the record that queued it, and a bare "remove" says that the model was given it. It must not show
// before that, since a prompt in the log is what proves that a steer has arrived.

// queue is the part of the decoder's state that follows what waits.
type queue []queued

type queued struct {
	// Key and what follows are empty for anything but a prompt.
	Key   string      `json:"key,omitempty"`
	Text  string      `json:"text,omitempty"`
	Time  time.Time   `json:"time,omitzero"`
	Place event.Place `json:"place,omitzero"`
	// Removed prompts are shown with the model's next line, unless a record of their own comes first.
	Removed bool `json:"removed,omitempty"`
}

// The bounds of the state. Of a longer prompt all is shown, but only the start is indexed.
const (
	mostQueued    = 64
	longestQueued = 64 << 10
)

// parseQueued gives an "enqueue" the body that the queue may later show.
func (r *record) parseQueued() {
	if r.fields.Str("operation") != "enqueue" {
		return
	}
	text := jsontext.Content(r.fields.Get("content"))
	if kind, _ := classifyText(decode.Typed(text)); kind == event.KindPrompt && !strings.HasPrefix(text, `{"task_id"`) && !isSlashCommand(text) {
		r.AddText(event.KindPrompt, "", strings.ToValidUTF8(text, "\ufffd"))
	}
}

func isSlashCommand(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	return strings.LastIndexByte(word, '/') == 0
}

// follow takes a record's part in the queue, and adds the prompts that turn out to have no other record.
func (q *queue) follow(r *record, line string, out *event.Changes) {
	switch {
	case r.kind == "queue-operation":
		q.operate(r, line, out.Place)
		r.Parts = nil
	case len(*q) == 0 || r.echoOf != "":
	case r.kind == "assistant", r.Facts.Turn != "" && r.Facts.Turn != event.TurnOpen:
		q.showRemoved(out)
	case r.kind == "user", r.kind == "attachment":
		for _, part := range r.Parts {
			if part.Kind != event.KindToolResult {
				q.drop(func(item queued) bool { return item.Key != "" && item.isIn(part.Text) })
			}
		}
	}
}

func (item queued) isIn(text string) bool {
	typed := decode.Typed(item.Text)
	return text == typed || item.Removed && strings.Contains(text, typed) || strings.HasPrefix(text, item.Text) && len(item.Text) > longestQueued/2
}

func (q *queue) operate(r *record, line string, place event.Place) {
	waits := func(item queued) bool { return !item.Removed }
	switch r.fields.Str("operation") {
	case "enqueue":
		var item queued
		if len(r.Parts) > 0 {
			text := r.Parts[0].Text
			text = strings.Clone(strings.ToValidUTF8(text[:min(len(text), longestQueued)], ""))
			item = queued{Key: decode.Digest(line), Text: text, Time: r.time, Place: place}
		}
		*q = append((*q)[max(0, len(*q)+1-mostQueued):], item)
	case "dequeue":
		q.drop(waits)
	case "popAll": // the operator took them back into the input box
		*q = slices.DeleteFunc(*q, waits)
	case "remove":
		q.remove(r)
	}
}

func (q *queue) remove(r *record) {
	named := jsontext.Content(r.fields.Get("content"))
	at := slices.IndexFunc(*q, func(item queued) bool {
		return item.Key != "" && !item.Removed && (named == "" || strings.HasPrefix(named, item.Text))
	})
	switch {
	case at < 0:
		q.drop(func(item queued) bool { return item.Key == "" })
	case r.fields.Raw("reason") != "": // a version that gives a reason also writes the attachment
		*q = slices.Delete(*q, at, at+1)
	default:
		(*q)[at].Removed = true
	}
}

// drop forgets the first item that fits.
func (q *queue) drop(fits func(queued) bool) {
	if at := slices.IndexFunc(*q, fits); at >= 0 {
		*q = slices.Delete(*q, at, at+1)
	}
}

func (q *queue) showRemoved(out *event.Changes) {
	for _, item := range *q {
		if !item.Removed {
			continue
		}
		var prompt decode.Parts
		prompt.Add(event.Event{Identity: event.Identity{Key: item.Key, Shared: true}, Kind: event.KindPrompt, Time: item.Time,
			Earlier: item.Place, Body: event.Body{Text: item.Text}})
		out.Events = append(out.Events, prompt...)
	}
	*q = slices.DeleteFunc(*q, func(item queued) bool { return item.Removed })
}
