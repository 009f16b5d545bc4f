// Package openaiagents reads the SQLite sessions of the OpenAI Agents SDK.
package openaiagents

import (
	"context"
	"errors"
	"slices"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/agent/sqlrows"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "openai-agents"

// New returns the agent. It has no default folder: the application picks the file.
func New(agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "OpenAI Agents SDK", Sources: []agent.Source{source{}}, Format: decode.Format(2, decode.Zero[decoder], parse)}
}

type source struct{ agent.Places }

func (source) Matches(string) bool { return false }

func (source) Recognises(path string, head []byte) bool {
	return sqlrows.Recognises(path, head, func(schema sqlrows.Schema) bool { return len(itemTables(schema)) > 0 })
}

// itemTables goes by columns, because the application may choose the names.
func itemTables(schema sqlrows.Schema) (tables []string) {
	for name, columns := range schema {
		if columns.Has("id", "session_id", "message_data", "created_at") {
			tables = append(tables, name)
		}
	}
	slices.Sort(tables)
	return tables
}

const itemColumns = "t.id AS id, CAST(t.created_at AS TEXT) AS created_at, t.message_data AS message_data"

type cursor struct {
	// Tables holds the session's rows in each table, as they were last seen.
	Tables map[string]rowList `json:"tables"`
	// Usage is a digest of the last row of turn_usage, and UsageID its id.
	Usage   string `json:"usage,omitempty"`
	UsageID int64  `json:"usage_id,omitempty"`
}

func (source) Read(ctx context.Context, path string, feed agent.Feed) error {
	return sqlrows.Read(ctx, path, func(db *sqlrows.DB, schema sqlrows.Schema) error {
		tables := itemTables(schema)
		if len(tables) == 0 {
			return errors.New("it has no table with the message_data column of the OpenAI Agents SDK")
		}
		var watches []sqlrows.Watch
		for _, table := range tables {
			watches = append(watches, sqlrows.Watch{Table: table, Session: "session_id", Columns: itemColumns})
		}
		usage := schema["turn_usage"]
		if usage.Has("id", "session_id") {
			watches = append(watches, sqlrows.Watch{Table: "turn_usage", Session: "session_id", Columns: usageColumns(usage)})
		}
		return sqlrows.EachSession(ctx, db, schema, feed, Name, watches, func(session sqlrows.Session[cursor]) error {
			r := reader{session}
			if r.Out.At.Tables == nil {
				r.Out.At.Tables = map[string]rowList{}
			}
			for _, table := range tables {
				if err := r.readItems(ctx, table); err != nil {
					return err
				}
			}
			return r.readUsage(ctx, usage)
		})
	})
}

func usageColumns(usage sqlrows.Columns) string {
	return usage.Select("t", "id", "branch_id", "user_turn_number", "requests", "input_tokens", "output_tokens",
		"input_tokens_details", "created_at")
}

// reader brings one session up to date.
type reader struct{ sqlrows.Session[cursor] }

// readUsage reads the table that AdvancedSQLiteSession adds.
func (r *reader) readUsage(ctx context.Context, usage sqlrows.Columns) error {
	if !usage.Has("id", "session_id") {
		return nil
	}
	query := "SELECT " + usageColumns(usage) + " FROM turn_usage t WHERE t.session_id = ?2 AND t.id "
	last, err := r.DB.One(ctx, query+"= ?1", r.Out.At.UsageID, r.ID)
	if err != nil {
		return err
	}
	if last.Digest() != r.Out.At.Usage {
		r.Out.At.UsageID = sqlrows.Start
	}
	return r.DB.Pages(ctx, r.Out.At.UsageID, func(page []sqlrows.Row) error {
		for _, row := range page {
			r.Out.At.UsageID, r.Out.At.Usage = row.Position(), row.Digest()
			r.Out.Add(sqlrows.Row{}.With("turn_usage", row.Embed("input_tokens_details").JSON()))
		}
		return r.Out.Flush(ctx)
	}, query+"> ?1 ORDER BY t.id", r.ID)
}
