package openclaw

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/sqlrows"
)

// The only tables that are read. The same file holds credentials.
const (
	eventsTable     = "transcript_events"
	windowsTable    = "session_windows"
	nodesTable      = "session_nodes"
	watermarksTable = "transcript_rewrite_watermarks"
	archivesTable   = "session_transcript_archives"
)

type database struct{ folders }

func (database) Matches(path string) bool { return filepath.Base(path) == "openclaw-agent.sqlite" }

func (database) Recognises(path string, head []byte) bool {
	return sqlrows.Recognises(path, head, fits)
}

func fits(schema sqlrows.Schema) bool {
	return schema[eventsTable].Has("session_id", "seq", "event_json")
}

func (database) Read(ctx context.Context, path string, feed agent.Feed) error {
	return sqlrows.Read(ctx, path, func(db *sqlrows.DB, schema sqlrows.Schema) error {
		if !fits(schema) {
			return nil // the file is older than the move of transcripts into it
		}
		unpacker, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer unpacker.Close()
		return sqlrows.EachSession(ctx, db, schema, feed, Name, watches(schema), func(session sqlrows.Session[cursor]) error {
			if err := (&reader{session, unpacker}).read(ctx); err != nil {
				return fmt.Errorf("session %s: %w", session.ID, err)
			}
			return nil
		})
	})
}

func watches(schema sqlrows.Schema) (all []sqlrows.Watch) {
	add := func(table, session string, updated bool, columns ...string) {
		if schema[table].Has(session) {
			all = append(all, sqlrows.Watch{Table: table, Session: session, Updated: updated, Columns: schema[table].Select("t", columns...)})
		}
	}
	add(eventsTable, "session_id", false, "session_id", "seq", "created_at")
	add(archivesTable, "session_id", false, "archive_name")
	add(watermarksTable, "session_id", true, "generation")
	add(windowsTable, "session_id", true, "updated_at", "status", "ended_at", "model", "previous_session_id")
	add(nodesTable, "current_session_id", true, "updated_at", "label", "display_name")
	return all
}

// reader brings one session up to date.
type reader struct {
	sqlrows.Session[cursor]
	unpacker *zstd.Decoder
}

func (r *reader) read(ctx context.Context) error {
	window, err := r.window(ctx)
	if err != nil {
		return err
	}
	if window != nil && r.Out.At.Window == "" {
		// The entries need to know the lineage, but the status must follow them.
		r.Out.AddIfChanged(window.With("status", nil), &r.Out.At.Window)
	}
	if err := r.readTranscript(ctx); err != nil {
		return err
	}
	r.Out.AddIfChanged(window, &r.Out.At.Window)
	return r.Out.Flush(ctx)
}

// lookUp returns some columns of the row whose key column has a value, or nil.
func (r *reader) lookUp(ctx context.Context, table, key, value string, columns ...string) (sqlrows.Row, error) {
	if !r.Schema[table].Has(key) {
		return nil, nil
	}
	return r.DB.One(ctx, "SELECT "+r.Schema[table].Select("t", columns...)+" FROM "+table+" t WHERE t."+key+" = ?", value)
}

// window returns what the session tables say of the transcript, as one line.
func (r *reader) window(ctx context.Context) (sqlrows.Row, error) {
	window, err := r.lookUp(ctx, windowsTable, "session_id", r.ID, "session_key", "previous_session_id", "reason",
		"created_at", "status", "ended_at", "model", "parent_session_key", "spawned_by")
	if err != nil || window == nil {
		return nil, err
	}
	node, err := r.lookUp(ctx, nodesTable, "session_key", window.Text("session_key"), "current_session_id", "label",
		"display_name", "fork_source_session_id", "parent_session_key", "spawned_by", "entry_json")
	if err != nil {
		return nil, err
	}
	line := append(sqlrows.Row{}.With("type", windowType), window...).With("fork_source", node.Text("fork_source_session_id"))
	if node.Text("current_session_id") == r.ID {
		line = line.With("label", node.Text("label")).With("display_name", node.Text("display_name")).
			With("context_window", gjson.Get(node.Text("entry_json"), "contextTokens").Int())
	}
	parentKey := cmp.Or(window.Text("spawned_by"), node.Text("spawned_by"), window.Text("parent_session_key"), node.Text("parent_session_key"))
	if parentKey == "" || !r.Schema[windowsTable].Has("session_key", "created_at") {
		return line, nil
	}
	// A key has many transcripts: the parent is the one that was current at the time.
	spawner, err := r.DB.One(ctx, "SELECT session_id FROM "+windowsTable+
		" WHERE session_key = ?1 ORDER BY created_at > ?2, abs(created_at - ?2)", parentKey, window.Int("created_at"))
	return line.With("spawner", spawner.Text("session_id")), err
}
