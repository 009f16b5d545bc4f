package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/sqlrows"
)

// message is what the entries about a message's parts leave unsaid.
type message struct {
	role    string
	created int64
	summary bool
	// parts are in the order in which they first appeared. They are complete after recall.
	parts []string
	// original is, for a fork's copy, the message that it copies. It is looked up once.
	original *original
}

type original struct {
	session, id string
	parts       []string
}

func (m *message) notePart(id string) {
	if !slices.Contains(m.parts, id) {
		m.parts = append(m.parts, strings.Clone(id))
	}
}

// add archives an entry with what it takes to understand it alone.
func (r *reader) add(ctx context.Context, row sqlrows.Row) (err error) {
	data := gjson.Parse(row.Text("data"))
	row = row.Embed("data")
	switch unversioned(row.Text("type")) {
	case messageUpdated:
		info := data.Get("info")
		row, err = r.markCopy(ctx, row, r.noteMessage(info.Get("id").Str, info), "")
	case partUpdated:
		row, err = r.describePart(ctx, row, data.Get("part"))
	case messageRemoved, partRemoved:
		row, err = r.listRemoved(ctx, row, data.Get("messageID").Str, data.Get("partID").Str)
	}
	r.Out.Add(row)
	return err
}

func (r *reader) message(id string) *message {
	if r.messages[id] == nil {
		r.messages[strings.Clone(id)] = &message{}
	}
	return r.messages[id]
}

func (r *reader) noteMessage(id string, info gjson.Result) *message {
	m := r.message(id)
	m.role, m.created = strings.Clone(info.Get("role").Str), info.Get("time.created").Int()
	m.summary = info.Get("summary").Type == gjson.True // a user's message has an object there
	return m
}

// recall goes through the whole journal, for what is rarely needed: the parts of a message that is
// deleted or copied.
func (r *reader) recall(ctx context.Context) error {
	if r.recalled || !hasJournal(r.Schema) {
		return nil
	}
	r.recalled = true
	for _, m := range r.messages {
		m.parts = nil
	}
	return r.DB.Pages(ctx, sqlrows.Start, func(page []sqlrows.Row) error {
		for _, row := range page {
			switch data := gjson.Parse(row.Text("data")); unversioned(row.Text("type")) {
			case messageUpdated:
				r.noteMessage(data.Get("info.id").Str, data.Get("info"))
			case partUpdated:
				r.message(data.Get("part.messageID").Str).notePart(data.Get("part.id").Str)
			}
		}
		return nil
	}, journalQuery, r.ID)
}

func (r *reader) describePart(ctx context.Context, row sqlrows.Row, part gjson.Result) (sqlrows.Row, error) {
	id, messageID := part.Get("id").Str, part.Get("messageID").Str
	m := r.message(messageID)
	if m.role == "" {
		stored, err := r.DB.One(ctx, "SELECT data FROM message WHERE id = ?", messageID)
		r.noteMessage(messageID, gjson.Parse(stored.Text("data")))
		// The journal has what a deleted or incomplete row lacks.
		if err == nil && (m.created == 0 || r.isCopy(m)) {
			err = r.recall(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	m.notePart(id)
	row = row.With("role", m.role).With("created", m.created)
	if m.summary {
		row = row.With("summary", true)
	}
	if part.Get("type").Str == "compaction" {
		kept, err := r.DB.One(ctx, "SELECT id FROM part WHERE message_id = ? ORDER BY id", part.Get("tail_start_id").Str)
		if err != nil {
			return nil, err
		}
		row = row.With("keep_from", kept.Text("id"))
	}
	return r.markCopy(ctx, row, m, id)
}

// isCopy reports whether a message is older than its session, which is all that marks a fork.
func (r *reader) isCopy(m *message) bool {
	return m.created != 0 && m.created < r.session.Int("time_created")
}

// markCopy names what a fork's message, or its part, is a copy of.
func (r *reader) markCopy(ctx context.Context, row sqlrows.Row, m *message, partID string) (sqlrows.Row, error) {
	if !r.isCopy(m) {
		return row, nil
	}
	err := r.findOriginal(ctx, m)
	return row.With("copied_from", m.original.session).With("copy_of", m.originalID(partID)), err
}

// findOriginal looks for the oldest session that has a message of the same time and role.
func (r *reader) findOriginal(ctx context.Context, m *message) error {
	if m.original != nil {
		return nil
	}
	m.original = &original{}
	found, err := r.DB.One(ctx, `SELECT m.id, m.session_id FROM session s CROSS JOIN message m
		ON m.session_id = s.id AND m.time_created = ?1
		WHERE s.time_created <= ?1 AND json_valid(m.data) AND m.data ->> 'role' = ?2 ORDER BY s.time_created, m.id`, m.created, m.role)
	if err != nil || found == nil {
		return err
	}
	m.original.session, m.original.id = found.Text("session_id"), found.Text("id")
	parts, err := r.DB.All(ctx, "SELECT id FROM part WHERE message_id = ? ORDER BY id", m.original.id)
	for _, part := range parts {
		m.original.parts = append(m.original.parts, part.Text("id"))
	}
	return err
}

// originalID returns the id that a part, or for "" the message, had before it was copied, or "".
func (m *message) originalID(partID string) string {
	switch i := slices.Index(m.parts, partID); {
	case m.original == nil:
		return ""
	case partID == "":
		return m.original.id
	case i >= 0 && i < len(m.original.parts):
		return m.original.parts[i]
	}
	return ""
}

// listRemoved adds the ids by which the events of a deleted message or part are known.
func (r *reader) listRemoved(ctx context.Context, row sqlrows.Row, messageID, partID string) (sqlrows.Row, error) {
	err := r.recall(ctx)
	m := r.message(messageID)
	if err == nil && r.isCopy(m) {
		err = r.findOriginal(ctx, m)
	}
	if err != nil {
		return nil, err
	}
	ids := []string{cmp.Or(m.originalID(partID), partID, messageID)}
	if partID == "" {
		for _, part := range m.parts {
			ids = append(ids, cmp.Or(m.originalID(part), part))
		}
	}
	list, err := json.Marshal(ids)
	return row.With("removed", sqlrows.JSON(list)), err
}
