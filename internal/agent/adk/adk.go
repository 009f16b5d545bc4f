// Package adk reads the session databases of Google's Agent Development Kit, in its three layouts.
package adk

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/agent/sqlrows"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "adk"

// New returns the ADK agent. It has no default folder: each application keeps its own database.
func New(agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "Google ADK", Sources: []agent.Source{source{}}, Format: decode.Format(2, decode.Zero[decoder], parse)}
}

type source struct{ agent.Places }

func (source) Matches(path string) bool {
	return filepath.Base(path) == "session.db" && filepath.Base(filepath.Dir(path)) == ".adk"
}

func (source) Recognises(path string, head []byte) bool { return sqlrows.Recognises(path, head, fits) }

func fits(schema sqlrows.Schema) bool {
	events := schema["events"]
	return events.Has("id", "app_name", "user_id", "session_id", "invocation_id") &&
		(events.Has("event_data") || events.Has("author", "content"))
}

// Read goes through the table once for all sessions, because not every layout has an index of them.
func (source) Read(ctx context.Context, path string, feed agent.Feed) error {
	return sqlrows.Read(ctx, path, func(db *sqlrows.DB, schema sqlrows.Schema) error {
		if !fits(schema) {
			return errors.New("it lacks ADK's events table")
		}
		marks, err := sqlrows.LoadCheckpoint(ctx, feed)
		if err != nil {
			return err
		}
		after, end, err := db.Span(ctx, sqlrows.Watch{Table: "events", Columns: "t.id, t.session_id"}, marks["events"])
		if err != nil {
			return err
		}
		r := reader{db: db, feed: feed, sessions: map[address]*session{}, owners: map[string]string{}}
		err = db.Pages(ctx, after, func(page []sqlrows.Row) error { return r.addPage(ctx, page) }, query(schema["events"]))
		if err != nil {
			return err
		}
		return sqlrows.Checkpoint{"events": end}.Save(ctx, feed)
	})
}

// query takes the "actions" column only where it is JSON, as the Go kit writes it. Python's is a pickle.
func query(events sqlrows.Columns) string {
	columns := events.Select("e", "id", "app_name", "user_id", "session_id", "timestamp", "event_data")
	if !events.Has("event_data") {
		columns += ", " + events.Select("e", "invocation_id", "author", "branch", "content", "usage_metadata", "error_code",
			"error_message", "interrupted")
	}
	if !events.Has("event_data") && events.Has("actions") {
		columns += ", CASE WHEN CAST(e.actions AS TEXT) LIKE '{%' THEN CAST(e.actions AS TEXT) END AS actions"
	}
	return "SELECT e.rowid AS position, " + columns + " FROM events e WHERE e.rowid > ?1 ORDER BY e.rowid"
}

// address is what ADK knows a session by.
type address struct{ app, user, id string }

func (a address) String() string { return a.app + "/" + a.user + "/" + a.id }

type cursor struct {
	// Owner is the address of the session that has this id in the archive.
	Owner string `json:"owner"`
	// Event is the id of the last event. A rowid can be used again, or changed by VACUUM.
	Event string `json:"event"`
}

type session struct {
	*sqlrows.Writer[cursor]
	// seen is the rowid that the cursor's event has now.
	seen int64
}

type reader struct {
	db       *sqlrows.DB
	feed     agent.Feed
	sessions map[address]*session
	// owners holds the ids that were given out in this pass.
	owners map[string]string
}

const inSession = " FROM events WHERE app_name = ? AND user_id = ? AND session_id = ? AND "

func (r *reader) addPage(ctx context.Context, page []sqlrows.Row) error {
	var touched []*session
	for _, row := range page {
		at := address{row.Text("app_name"), row.Text("user_id"), row.Text("session_id")}
		s, err := r.session(ctx, at)
		if err != nil {
			return err
		}
		if row.Position() <= s.seen {
			continue
		}
		line, err := r.annotate(ctx, at, row[1:])
		if err != nil {
			return err
		}
		s.Add(line)
		s.At.Event = row.Text("id")
		if !slices.Contains(touched, s) {
			touched = append(touched, s)
		}
	}
	for _, s := range touched {
		if err := s.Flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

// session gives a session its own id, or its whole address if another user or app has that id.
func (r *reader) session(ctx context.Context, at address) (*session, error) {
	if s := r.sessions[at]; s != nil {
		return s, nil
	}
	out, err := sqlrows.Resume[cursor](ctx, r.feed, event.SessionKey{Agent: Name, ID: at.id})
	if err != nil {
		return nil, err
	}
	if owner := cmp.Or(out.At.Owner, r.owners[at.id], at.String()); owner == at.String() {
		r.owners[at.id] = owner
	} else {
		out, err = sqlrows.Resume[cursor](ctx, r.feed, event.SessionKey{Agent: Name, ID: at.String()})
	}
	if err != nil {
		return nil, err
	}
	out.At.Owner = at.String()
	s := &session{Writer: out, seen: sqlrows.Start}
	r.sessions[at] = s
	last, err := r.db.One(ctx, "SELECT rowid"+inSession+"id = ?", at.app, at.user, at.id, out.At.Event)
	if last != nil {
		s.seen = last.Position()
	}
	return s, err
}

// annotate adds what the decoder cannot know: where a rewind lands.
func (r *reader) annotate(ctx context.Context, at address, row sqlrows.Row) (sqlrows.Row, error) {
	data := row.Text("event_data")
	row = row.Embed("event_data", "content", "usage_metadata", "actions")
	invocation := field(gjson.Get(data, "actions"), "rewind_before_invocation_id").Str
	if invocation == "" {
		return row, nil
	}
	first, err := r.db.One(ctx, "SELECT id"+inSession+"invocation_id = ? ORDER BY rowid", at.app, at.user, at.id, invocation)
	return row.With("rewinds", first.Text("id")), err
}
