package opencode

import (
	"context"
	"strconv"
	"strings"

	"reins/internal/agent/sqlrows"
)

// OpenCode 2 keeps no journal. A message is one row, which is archived again whenever it changes.

// The types of the lines that are written for OpenCode 2.
const (
	messageRow = "session_message"
	// rowsRemoved says that the messages after a seq were undone.
	rowsRemoved = "session_message.removed"
)

func hasV2Tables(schema sqlrows.Schema) bool {
	return schema["session_v2"].Has("id", "directory", "title", "time_created", "time_updated") &&
		schema["session_message"].Has("id", "session_id", "type", "seq", "time_created", "time_updated", "data")
}

func v2Watches(schema sqlrows.Schema) []sqlrows.Watch {
	watches := []sqlrows.Watch{
		{Table: "session_message", Session: "session_id", Columns: "t.id"},
		// A session's row stays as it is while its last message is filled in.
		{Table: "session_v2", Session: "id", Updated: true, Columns: `t.time_updated, t.title, (SELECT time_updated || ' ' ||
			octet_length(data) FROM session_message WHERE session_id = t.id ORDER BY seq DESC LIMIT 1) AS last`},
	}
	if schema["event_sequence"].Has("aggregate_id", "seq") {
		watches = append(watches, sqlrows.Watch{Table: "event_sequence", Session: "aggregate_id", Columns: "t.seq", Updated: true})
	}
	return watches
}

type v2Cursor struct {
	// Session is the digest of the session's row.
	Session string `json:"session,omitempty"`
	// Seq and Last are the place and the id of the last message.
	Seq  int64  `json:"seq,omitempty"`
	Last string `json:"last,omitempty"`
	// Updated is the time of the newest change. Recent has a digest of each message that the next look
	// will meet again: the last one, and those that changed at that time or later.
	Updated int64             `json:"updated,omitempty"`
	Recent  map[string]string `json:"recent,omitempty"`
}

func (r *reader) readV2(ctx context.Context) (err error) {
	columns := r.Schema["session_v2"].Select("s", "parent_id", "fork_session_id", "directory", "title", "time_created")
	r.session, err = r.DB.One(ctx, "SELECT "+columns+" FROM session_v2 s WHERE id = ?", r.ID)
	if err != nil || r.session == nil {
		return err
	}
	at := &r.Out.At.V2
	r.Out.AddIfChanged(r.sessionEntry(), &at.Session)
	if err := r.noteRemoved(ctx); err != nil {
		return err
	}
	// This comes first, so that a row which changes while the others are read is met again.
	end, err := r.DB.One(ctx, "SELECT max(time_updated) AS newest, max(seq) AS seq FROM session_message WHERE session_id = ?", r.ID)
	if err != nil {
		return err
	}
	next := v2Cursor{Session: at.Session, Updated: end.Int("newest"), Recent: map[string]string{}}
	err = r.DB.Pages(ctx, sqlrows.Start, func(page []sqlrows.Row) error {
		for _, row := range page {
			row, err := r.withParts(ctx, row)
			if err != nil {
				return err
			}
			id, digest := row.Text("id"), row.Digest()
			next.Seq, next.Last = row.Position(), id
			if row.Int("time_updated") >= next.Updated || next.Seq >= end.Int("seq") {
				next.Recent[id] = digest
			}
			if at.Recent[id] == digest {
				continue
			}
			if err := r.addV2(ctx, row); err != nil {
				return err
			}
		}
		if r.Out.Full() {
			return r.Out.Flush(ctx)
		}
		return nil
	}, `SELECT seq, id, type, time_created, time_updated, data FROM session_message
		WHERE seq > ?1 AND session_id = ?2 AND (seq >= ?3 OR time_updated >= ?4) ORDER BY seq`, r.ID, at.Seq, at.Updated)
	if err != nil {
		return err
	}
	*at = next
	return r.Out.Flush(ctx)
}

// noteRemoved notices that the last message is gone, and goes back to the last of the older ones.
func (r *reader) noteRemoved(ctx context.Context) error {
	at := &r.Out.At.V2
	if at.Last == "" {
		return nil
	}
	left, err := r.DB.One(ctx, "SELECT seq, id FROM session_message WHERE session_id = ?1 AND (seq < ?2 OR id = ?3) ORDER BY seq DESC",
		r.ID, at.Seq, at.Last)
	if err != nil || left.Text("id") == at.Last {
		return err
	}
	at.Seq, at.Last = -1, left.Text("id")
	if left != nil {
		at.Seq = left.Position()
	}
	r.Out.Add(sqlrows.Row{}.With("type", rowsRemoved).With("after", at.Seq))
	return nil
}

// withParts adds the rows that stand in for a message's content, if it has any.
func (r *reader) withParts(ctx context.Context, row sqlrows.Row) (sqlrows.Row, error) {
	if row.Text("type") != "assistant" || !r.Schema["session_part"].Has("message_id", "ordinal", "data") {
		return row, nil
	}
	parts, err := r.DB.All(ctx, "SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal", row.Text("id"))
	if len(parts) == 0 {
		return row, err
	}
	content := make([]string, len(parts))
	for i, part := range parts {
		content[i] = part.Text("data")
	}
	return row.With("content", sqlrows.JSON("["+strings.Join(content, ",")+"]")), err
}

// addV2 archives a message. One that the upgrade took from the tables of OpenCode 1 is read from
// there, because only there do its parts have the ids by which an older archive knows them.
func (r *reader) addV2(ctx context.Context, row sqlrows.Row) error {
	if upgraded, err := r.isUpgraded(ctx, r.ID, row.Text("id"), row); err != nil || upgraded {
		return err
	}
	line := row.With("role", row.Text("type")).With("type", messageRow).Embed("data")
	original, err := r.findV2Original(ctx, row)
	if err != nil {
		return err
	}
	if original != nil {
		if upgraded, err := r.isUpgraded(ctx, original.Text("session_id"), original.Text("id"), row); err != nil {
			return err
		} else if upgraded {
			return r.readUpgraded(ctx, original, row.Text("type") == "compaction")
		}
		line = line.With("copy_of", original.Text("id"))
	} else if strings.HasSuffix(row.Text("id"), "_"+strconv.FormatInt(row.Position(), 10)) && r.session.Text("fork_session_id") != "" {
		line = line.With("copy_of", "") // the original is deleted
	}
	r.Out.Add(line)
	return nil
}

// readUpgraded writes a fork's copy of an upgraded message. A compaction was two messages there.
func (r *reader) readUpgraded(ctx context.Context, original sqlrows.Row, isCompaction bool) error {
	if err := r.readMessage(ctx, original.Text("id"), 0); err != nil || !isCompaction {
		return err
	}
	summary, err := r.DB.One(ctx, "SELECT id FROM message WHERE session_id = ? AND json_valid(data) AND data ->> 'parentID' = ?",
		original.Text("session_id"), original.Text("id"))
	if err != nil {
		return err
	}
	return r.readMessage(ctx, summary.Text("id"), 0)
}

// isUpgraded also knows the row that the upgrade splits off a prompt, which has a new id but the prompt's time.
func (r *reader) isUpgraded(ctx context.Context, session, id string, row sqlrows.Row) (bool, error) {
	if !hasV1Tables(r.Schema) {
		return false, nil
	}
	found, err := r.DB.One(ctx, "SELECT id FROM message WHERE id = ?1 OR ?2 = 'synthetic' AND session_id = ?3 AND time_created = ?4",
		id, row.Text("type"), session, row.Int("time_created"))
	return found != nil, err
}

// findV2Original returns the message that a fork's row copies, or nil. A copy keeps its seq and its time.
func (r *reader) findV2Original(ctx context.Context, row sqlrows.Row) (sqlrows.Row, error) {
	if row.Int("time_created") >= r.session.Int("time_created") {
		return nil, nil
	}
	return r.DB.One(ctx, `SELECT m.id, m.session_id FROM session_message m CROSS JOIN session_v2 s ON s.id = m.session_id
		WHERE m.time_created = ?1 AND m.seq = ?2 AND m.type = ?3 AND s.time_created <= ?1 ORDER BY s.id != ?4, s.time_created`,
		row.Int("time_created"), row.Position(), row.Text("type"), r.session.Text("fork_session_id"))
}
