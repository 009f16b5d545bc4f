package hermes

import (
	"cmp"
	"context"
	"slices"

	"reins/internal/agent/decode"
	"reins/internal/agent/sqlrows"
)

// place is a message's row id, and a digest that tells it from another row with that id.
type place struct {
	ID  int64  `json:"id"`
	Key string `json:"key"`
}

// member is a message in the window, with the number of its events.
type member struct {
	ID     int64  `json:"i"`
	Key    string `json:"k"`
	Events int    `json:"n"`
}

// contentKey is the same for a message and for the copies that a compression or a branch makes.
func contentKey(row sqlrows.Row) string {
	if uid := row.Text("message_uid"); uid != "" {
		return decode.Digest(uid)
	}
	return decode.Digest(row.Text("role"), row.Text("content"), row.Text("tool_call_id"), row.Text("tool_calls"), row.Text("timestamp"))
}

func (r *reader) key(row sqlrows.Row) string {
	key := contentKey(row)
	return cmp.Or(r.Out.At.Expanded[key], key)
}

// stamp is what stays of a row when its text is expanded.
func stamp(row sqlrows.Row) string { return decode.Digest(row.Text("role"), row.Text("timestamp")) }

func (r *reader) messageQuery(condition string) string {
	return "SELECT " + r.Schema["messages"].Select("m", "id", "role", "content", "tool_call_id", "tool_calls", "tool_name",
		"timestamp", "finish_reason", "reasoning", "reasoning_content", "codex_message_items", "compacted", "active",
		"_compressed_summary", "display_kind", "message_uid") + " FROM messages m WHERE m.session_id = ?2 AND m.id " + condition
}

func (r *reader) readMessages(ctx context.Context) error {
	at := &r.Out.At
	last, err := r.DB.One(ctx, r.messageQuery("= ?1"), at.Last.ID, r.ID)
	if err != nil {
		return err
	}
	if last == nil || stamp(last) != at.Last.Key {
		// Rows were deleted, or the file is another: the ids that we know mean nothing now.
		at.Last, at.Prompt = place{}, promptPlace{}
		for i := range at.Window {
			at.Window[i].ID = 0
		}
	}
	if err := r.rereadPrompt(ctx); err != nil {
		return err
	}
	for settled := false; !settled; {
		err := r.DB.Pages(ctx, at.Last.ID, func(page []sqlrows.Row) error {
			r.addPage(page)
			return r.Out.Flush(ctx)
		}, r.messageQuery("> ?1 ORDER BY m.id"), r.ID)
		if err != nil {
			return err
		}
		settled, err = r.checkWindow(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

// promptPlace is a prompt with its stamp and a digest of its text.
type promptPlace struct {
	place
	Stamp string `json:"stamp"`
	Text  string `json:"text"`
}

func (r *reader) rereadPrompt(ctx context.Context) error {
	prompt := &r.Out.At.Prompt
	row, err := r.DB.One(ctx, r.messageQuery("= ?1"), prompt.ID, r.ID)
	if text := decode.Digest(row.Text("content")); row != nil && stamp(row) == prompt.Stamp && text != prompt.Text {
		prompt.Text = text
		if key := contentKey(row); key != prompt.Key {
			if r.Out.At.Expanded == nil {
				r.Out.At.Expanded = map[string]string{}
			}
			r.Out.At.Expanded[key] = prompt.Key
		}
		r.Out.Add(messageLine(row, prompt.Key).With("again", true))
	}
	return err
}

func messageLine(row sqlrows.Row, key string) sqlrows.Row {
	return row.With("key", key).Embed("tool_calls", "codex_message_items")
}

func (r *reader) addPage(page []sqlrows.Row) {
	at := &r.Out.At
	known := make(map[string]bool, len(at.Window))
	for _, m := range at.Window {
		known[m.Key] = true
	}
	for i, row := range page {
		key := r.key(row)
		line := messageLine(row, key)
		message := parse(string(line.JSON()))
		if known[key] {
			line = line.With("again", true)
		} else if message.summary {
			at.Summarised = true
			if next := page[min(i+1, len(page)-1)]; known[r.key(next)] {
				line = line.With("keep_from", r.key(next))
			}
		}
		r.Out.Add(line)
		known[key] = true
		at.Last = place{row.Position(), stamp(row)}
		at.Window = append(at.Window, member{row.Position(), key, len(message.Parts)})
		if row.Text("role") == "user" {
			at.Prompt = promptPlace{place{row.Position(), key}, stamp(row), decode.Digest(row.Text("content"))}
		}
	}
}

// checkWindow archives a note of each message that was rewound: one that is inactive or deleted,
// was not compacted, and has no copy. It reports false, and does nothing, if there is more to read.
func (r *reader) checkWindow(ctx context.Context) (settled bool, err error) {
	at := &r.Out.At
	if len(at.Window) == 0 {
		return true, nil
	}
	rows, err := r.DB.All(ctx, "SELECT m.id, "+r.Schema["messages"].Select("m", "active", "compacted")+
		" FROM messages m WHERE m.session_id = ? AND m.id >= ? ORDER BY m.id", r.ID, at.Window[0].ID)
	if err != nil || len(rows) == 0 {
		return true, err // a session that was pruned was not rewound
	}
	if rows[len(rows)-1].Position() > at.Last.ID {
		return false, nil
	}
	states := make(map[int64]sqlrows.Row, len(rows))
	for _, row := range rows {
		states[row.Position()] = row
	}
	active := func(m member) bool { return states[m.ID] != nil && states[m.ID].Text("active") != "0" }
	accounted := map[string]bool{}
	for _, m := range at.Window {
		if active(m) || states[m.ID].Int("compacted") != 0 || states[m.ID] == nil && at.Summarised {
			accounted[m.Key] = true
		}
	}
	for _, m := range at.Window {
		if !accounted[m.Key] {
			accounted[m.Key] = true
			r.Out.Add(sqlrows.Row{}.With("rewound", m.Key).With("events", int64(m.Events)))
		}
	}
	at.Window, at.Summarised = slices.DeleteFunc(at.Window, func(m member) bool { return !active(m) }), false
	return true, nil
}
