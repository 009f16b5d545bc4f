package opencode

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/sqlrows"
)

// The journal's types, without their version.
const (
	sessionCreated = "session.created"
	sessionUpdated = "session.updated"
	messageUpdated = "message.updated"
	messageRemoved = "message.removed"
	partUpdated    = "message.part.updated"
	partRemoved    = "message.part.removed"
)

// unversioned turns "message.updated.1" into "message.updated".
func unversioned(entryType string) string {
	return strings.TrimSuffix(strings.TrimRight(entryType, "0123456789"), ".")
}

type cursor struct {
	// Seq and Entry are the place and the id of the last entry of the journal.
	Seq   int64  `json:"seq,omitempty"`
	Entry string `json:"entry,omitempty"`
	// Updated and Tables are the newest time and a digest of the rows of a session with no journal.
	Updated int64    `json:"updated,omitempty"`
	Tables  string   `json:"tables,omitempty"`
	V2      v2Cursor `json:"v2,omitzero"`
}

// reader brings one session up to date.
type reader struct {
	sqlrows.Session[cursor]
	// session is its row, or nil once it is deleted.
	session  sqlrows.Row
	messages map[string]*message
	recalled bool
}

const journalQuery = "SELECT seq, id, type, data FROM event WHERE seq > ?1 AND aggregate_id = ?2 ORDER BY seq"

// read takes the tables of OpenCode 1 first: an upgraded session goes on in those of OpenCode 2.
func (r *reader) read(ctx context.Context) error {
	if hasV1Tables(r.Schema) {
		if err := r.readV1(ctx); err != nil {
			return err
		}
	}
	if hasV2Tables(r.Schema) {
		return r.readV2(ctx)
	}
	return nil
}

func (r *reader) readV1(ctx context.Context) (err error) {
	columns := r.Schema["session"].Select("s", "parent_id", "directory", "title", "time_created", "time_updated")
	r.session, err = r.DB.One(ctx, "SELECT "+columns+" FROM session s WHERE id = ?", r.ID)
	if err != nil || r.session == nil {
		return err
	}
	if !hasJournal(r.Schema) {
		return r.readTables(ctx)
	}
	after, err := r.seek(ctx)
	if err != nil {
		return err
	}
	return r.DB.Pages(ctx, after, func(page []sqlrows.Row) error {
		for _, row := range page {
			if err := r.add(ctx, row); err != nil {
				return err
			}
			r.Out.At = cursor{Seq: row.Position(), Entry: row.Text("id"), V2: r.Out.At.V2}
		}
		return r.Out.Flush(ctx)
	}, journalQuery, r.ID)
}

// seek returns the place to read the journal from. It first reads the tables if the session is
// older than its journal.
func (r *reader) seek(ctx context.Context) (int64, error) {
	last, err := r.DB.One(ctx, "SELECT id FROM event WHERE aggregate_id = ? AND seq = ? AND id = ?", r.ID, r.Out.At.Seq, r.Out.At.Entry)
	if err != nil || last != nil {
		return r.Out.At.Seq, err
	}
	first, err := r.DB.One(ctx, "SELECT type FROM event WHERE aggregate_id = ? ORDER BY seq", r.ID)
	if err == nil && unversioned(first.Text("type")) != sessionCreated {
		err = r.readTables(ctx)
	}
	return sqlrows.Start, err
}

// readTables writes the rows that have changed in the shape of journal entries.
func (r *reader) readTables(ctx context.Context) error {
	state, err := r.DB.One(ctx, `SELECT max(time_updated) AS newest, count(*) AS n, total(time_updated) AS sum FROM (
		SELECT time_updated FROM message WHERE session_id = ?1 UNION ALL SELECT time_updated FROM part WHERE session_id = ?1)`, r.ID)
	digest := state.With("session", r.session.JSON()).Digest()
	if err != nil || digest == r.Out.At.Tables {
		return err
	}
	since := r.Out.At.Updated
	if state.Int("newest") < since {
		since = 0 // another file has taken this one's place
	}
	r.Out.Add(r.sessionEntry())
	changed, err := r.DB.All(ctx, `SELECT id FROM message WHERE session_id = ?1 AND (time_updated >= ?2 OR
		id IN (SELECT message_id FROM part WHERE session_id = ?1 AND time_updated >= ?2)) ORDER BY time_created, id`, r.ID, since)
	if err != nil {
		return err
	}
	for _, row := range changed {
		if err := r.readMessage(ctx, row.Text("id"), since); err != nil {
			return err
		}
	}
	r.Out.At = cursor{Updated: state.Int("newest"), Tables: digest, V2: r.Out.At.V2}
	return r.Out.Flush(ctx)
}

// readMessage writes a message after its parts, because it says how they ended.
func (r *reader) readMessage(ctx context.Context, id string, since int64) error {
	row, err := r.DB.One(ctx, "SELECT data FROM message WHERE id = ?", id)
	if err != nil || row == nil {
		return err
	}
	parts, err := r.DB.All(ctx, "SELECT id, time_updated, data FROM part WHERE message_id = ? ORDER BY id", id)
	if err != nil {
		return err
	}
	m := r.noteMessage(id, gjson.Parse(row.Text("data")))
	for _, part := range parts {
		m.notePart(part.Text("id"))
		if part.Int("time_updated") < since {
			continue
		}
		ids := sqlrows.Row{}.With("id", part.Text("id")).With("messageID", id)
		if err := r.add(ctx, tableEntry(partUpdated, "part", joinObjects(ids, part.Text("data")))); err != nil {
			return err
		}
	}
	err = r.add(ctx, tableEntry(messageUpdated, "info", joinObjects(sqlrows.Row{}.With("id", id), row.Text("data"))))
	if err == nil && r.Out.Full() {
		err = r.Out.Flush(ctx)
	}
	return err
}

func (r *reader) sessionEntry() sqlrows.Row {
	info := sqlrows.Row{}.With("parentID", r.session.Text("parent_id")).With("directory", r.session.Text("directory")).
		With("title", r.session.Text("title")).With("time", sqlrows.Row{}.With("created", r.session.Int("time_created")).JSON())
	if parent := r.session.Text("fork_session_id"); parent != "" {
		info = info.With("forkOf", parent)
	}
	return tableEntry(sessionUpdated, "info", info.JSON())
}

func tableEntry(entryType, field string, object sqlrows.JSON) sqlrows.Row {
	return sqlrows.Row{}.With("type", entryType).With("data", sqlrows.Row{}.With(field, object).JSON())
}

// joinObjects puts the ids, which the tables keep in columns, back into a row's data.
func joinObjects(ids sqlrows.Row, data string) sqlrows.JSON {
	members, _ := strings.CutPrefix(strings.TrimSpace(data), "{")
	return sqlrows.JSON(strings.TrimSuffix(string(ids.JSON()), "}") + "," + members)
}
