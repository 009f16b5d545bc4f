package hermes

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/sqlrows"
	"reins/internal/event"
	"reins/internal/jsontext"
)

const usageTable = "session_model_usage"

func usageColumns() []string {
	return []string{"model", "api_call_count", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens",
		"estimated_cost_usd", "actual_cost_usd"}
}

func sessionColumns() []string {
	return append(usageColumns(), "source", "model_config", "parent_session_id", "session_key", "started_at", "ended_at",
		"end_reason", "title", "cwd")
}

// session returns the session's row, with what its lineage needs of its parent's.
func (r *reader) session(ctx context.Context) (sqlrows.Row, error) {
	columns := r.Schema["sessions"]
	row, err := r.DB.One(ctx, "SELECT "+columns.Select("s", sessionColumns()...)+" FROM sessions s WHERE id = ?", r.ID)
	if err != nil || row.Text("parent_session_id") == "" {
		return row, err
	}
	parent, err := r.DB.One(ctx, "SELECT "+columns.Select("s", "session_key", "ended_at", "end_reason")+
		" FROM sessions s WHERE id = ?", row.Text("parent_session_id"))
	return row.With("parent", parent.JSON()), err
}

// sessionLine leaves out the totals, which change with every call, and of model_config, which may
// hold a provider's key, all but the lineage.
func sessionLine(session sqlrows.Row) sqlrows.Row {
	line := slices.DeleteFunc(slices.Clone(session), func(field sqlrows.Field) bool {
		return field.Name == "model_config" || field.Name != "model" && slices.Contains(usageColumns(), field.Name)
	})
	for _, marker := range []string{"_branched_from", "_reset_from", "_delegate_from"} {
		if value := gjson.Get(session.Text("model_config"), marker); value.Exists() {
			line = line.With(marker, value.String())
		}
	}
	return sqlrows.Row{}.With("session", line.JSON())
}

// usage returns the running totals: the session's, and each model's where Hermes keeps those.
func (r *reader) usage(ctx context.Context, session sqlrows.Row) (sqlrows.Row, error) {
	totals := slices.DeleteFunc(slices.Clone(session), func(field sqlrows.Field) bool {
		return !slices.Contains(usageColumns(), field.Name)
	})
	if !r.Schema["sessions"].Has("api_call_count") {
		replies, err := r.DB.One(ctx, "SELECT count(*) FROM messages WHERE session_id = ? AND role = 'assistant'", r.ID)
		if err != nil {
			return nil, err
		}
		totals = totals.With("api_call_count", replies.Position())
	}
	var models []string
	if columns := r.Schema[usageTable]; columns.Has("session_id", "model") {
		rows, err := r.DB.All(ctx, "SELECT "+columns.Select("u", append(usageColumns(), "task")...)+
			" FROM "+usageTable+" u WHERE session_id = ? ORDER BY rowid", r.ID)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			models = append(models, string(row.JSON()))
		}
	}
	return sqlrows.Row{}.With("totals", totals.JSON()).With("models", sqlrows.JSON("["+strings.Join(models, ",")+"]")), nil
}

// relation tells apart the four things that parent_session_id can mean. A continuation inherits
// its parent's markers, so one counts only if it names the direct parent.
func relation(session gjson.Result) event.Relation {
	parent := session.Get("parent")
	marked := func(marker string) bool { return session.Get(marker).Str == session.Get("parent_session_id").Str }
	reason, key := parent.Get("end_reason").Str, session.Get("session_key").Str
	resets := []string{"session_reset", "session_switch", "idle", "daily", "suspended", "resume_pending_expired"}
	switch {
	case marked("_branched_from"):
		return event.RelationFork
	case marked("_reset_from"):
		return event.RelationReset
	case marked("_delegate_from"):
		return event.RelationSubagent
	case reason == "branched" && session.Get("started_at").Num >= parent.Get("ended_at").Num:
		return event.RelationFork
	case key != "" && key == parent.Get("session_key").Str && slices.Contains(resets, reason):
		return event.RelationReset
	case reason == "compression" && session.Get("source").Str != "tool" && !startedBefore(session, parent):
		return event.RelationContinuation
	}
	return event.RelationSubagent
}

// startedBefore finds a subagent with no marker whose parent was compressed later.
func startedBefore(session, parent gjson.Result) bool {
	return session.Get("source").Str == "subagent" &&
		jsontext.UnixTime(session.Get("started_at")).Before(jsontext.UnixTime(parent.Get("ended_at")))
}
