// Package opencode reads OpenCode's databases: those of version 1 by their journal of changes, and those of version 2 by their rows.
package opencode

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/agent/sqlrows"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "opencode"

// New returns the OpenCode agent.
func New(env agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "OpenCode", Sources: []agent.Source{source{env}}, Format: decode.Format(2, decode.Zero[decoder], parse)}
}

type source struct{ env agent.Env }

// Roots names files: the folder also holds snapshots of whole projects, which are slow to search.
// Besides the usual database, each release channel can have one of its own.
func (s source) Roots() []string {
	roots := []string{s.database()}
	if roots[0] != filepath.Join(s.folder(), usualName) {
		return roots
	}
	entries, _ := os.ReadDir(s.folder()) // it is missing unless OpenCode is installed
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "opencode-") && strings.HasSuffix(name, ".db") {
			roots = append(roots, filepath.Join(s.folder(), name))
		}
	}
	return roots
}

const usualName = "opencode.db"

func (s source) folder() string {
	return filepath.Join(s.env.DataHome(), "opencode")
}

func (s source) database() string {
	switch chosen := s.env.Getenv("OPENCODE_DB"); {
	case filepath.IsAbs(chosen):
		return chosen
	case chosen != "" && chosen != ":memory:":
		return filepath.Join(s.folder(), chosen)
	}
	return filepath.Join(s.folder(), usualName)
}

func (s source) Matches(path string) bool {
	name := filepath.Base(path)
	return path == s.database() || strings.HasPrefix(name, "opencode") && strings.HasSuffix(name, ".db")
}

func (source) Recognises(path string, head []byte) bool {
	return sqlrows.Recognises(path, head, func(schema sqlrows.Schema) bool { return hasV1Tables(schema) || hasV2Tables(schema) })
}

func hasV1Tables(schema sqlrows.Schema) bool {
	return schema["session"].Has("id", "directory", "title", "time_created", "time_updated") &&
		schema["message"].Has("id", "session_id", "time_created", "time_updated", "data") &&
		schema["part"].Has("id", "message_id", "session_id", "time_updated", "data")
}

func hasJournal(schema sqlrows.Schema) bool {
	return schema["event"].Has("id", "aggregate_id", "seq", "type", "data")
}

// Read takes what it knows of a database before it complains of the rest.
func (source) Read(ctx context.Context, path string, feed agent.Feed) error {
	return sqlrows.Read(ctx, path, func(db *sqlrows.DB, schema sqlrows.Schema) error {
		err := sqlrows.EachSession(ctx, db, schema, feed, Name, watches(schema), func(session sqlrows.Session[cursor]) error {
			return (&reader{Session: session, messages: map[string]*message{}}).read(ctx)
		})
		return cmp.Or(err, checkLayout(schema))
	})
}

func watches(schema sqlrows.Schema) (all []sqlrows.Watch) {
	if hasV1Tables(schema) {
		all = []sqlrows.Watch{
			{Table: "session", Session: "id", Columns: "t.time_updated", Updated: true},
			{Table: "part", Session: "session_id", Columns: "t.id"},
		}
		if hasJournal(schema) {
			all = append(all, sqlrows.Watch{Table: "event", Session: "aggregate_id", Columns: "t.id"})
		}
	}
	if hasV2Tables(schema) {
		all = append(all, v2Watches(schema)...)
	}
	return all
}

// checkLayout also looks for a newer table of sessions: an upgrade leaves the old tables in place, so
// that nothing would seem to be wrong.
func checkLayout(schema sqlrows.Schema) error {
	const advice = "this reins knows the layouts of OpenCode 1 and 2, so a newer reins may be needed"
	for _, table := range slices.Sorted(maps.Keys(schema)) {
		version, isVersioned := strings.CutPrefix(table, "session_v")
		if isVersioned && strings.Trim(version, "0123456789") == "" && (version != "2" || !hasV2Tables(schema)) {
			return fmt.Errorf("the sessions in its table %s have an unknown layout; %s", table, advice)
		}
	}
	if !hasV1Tables(schema) && !hasV2Tables(schema) {
		return fmt.Errorf("its tables have an unknown layout; %s", advice)
	}
	return nil
}
