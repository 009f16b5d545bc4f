// Package opencode reads OpenCode's database, by way of its journal of changes.
package opencode

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/sqlrows"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "opencode"

// New returns the OpenCode agent.
func New(env agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "OpenCode", Sources: []agent.Source{source{env}}, Format: format{}}
}

type source struct{ env agent.Env }

// Roots names files: the folder also holds snapshots of whole projects, which are slow to search.
func (s source) Roots() []string {
	dir := filepath.Join(cmp.Or(s.env.Getenv("XDG_DATA_HOME"), filepath.Join(s.env.Home, ".local", "share")), "opencode")
	switch chosen := s.env.Getenv("OPENCODE_DB"); {
	case filepath.IsAbs(chosen):
		return []string{chosen}
	case chosen != "" && chosen != ":memory:":
		return []string{filepath.Join(dir, chosen)}
	}
	return []string{filepath.Join(dir, "opencode.db")}
}

func (s source) Matches(path string) bool {
	name := filepath.Base(path)
	return path == s.Roots()[0] || strings.HasPrefix(name, "opencode") && strings.HasSuffix(name, ".db")
}

func (source) Recognises(path string, head []byte) bool { return sqlrows.Recognises(path, head, fits) }

func fits(schema sqlrows.Schema) bool {
	return schema["session"].Has("id", "directory", "title", "time_created", "time_updated") &&
		schema["message"].Has("id", "session_id", "time_created", "time_updated", "data") &&
		schema["part"].Has("id", "message_id", "session_id", "time_updated", "data")
}

func (source) Read(ctx context.Context, path string, feed agent.Feed) error {
	return sqlrows.Read(ctx, path, func(db *sqlrows.DB, schema sqlrows.Schema) error {
		if !fits(schema) {
			return errors.New("it lacks OpenCode's session, message and part tables")
		}
		watches := []sqlrows.Watch{
			{Table: "session", Session: "id", Columns: "t.time_updated", Updated: true},
			{Table: "part", Session: "session_id", Columns: "t.id"},
		}
		if hasJournal(schema) {
			watches = append(watches, sqlrows.Watch{Table: "event", Session: "aggregate_id", Columns: "t.id"})
		}
		return db.EachChanged(ctx, feed, watches, func(id string) error {
			out, err := sqlrows.Resume[cursor](ctx, feed, event.SessionKey{Agent: Name, ID: id})
			if err != nil {
				return err
			}
			r := reader{db: db, schema: schema, id: id, out: out, messages: map[string]*message{}}
			return r.read(ctx)
		})
	})
}

func hasJournal(schema sqlrows.Schema) bool {
	return schema["event"].Has("id", "aggregate_id", "seq", "type", "data")
}
