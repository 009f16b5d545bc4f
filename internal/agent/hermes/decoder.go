package hermes

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

type decoder struct {
	Started  time.Time      `json:"started,omitzero"`
	Newest   time.Time      `json:"newest,omitzero"`
	Relation event.Relation `json:"relation,omitempty"`
	// Open says that a turn has begun and not ended.
	Open bool `json:"open,omitempty"`
	// FallbackModel pays for what no model's own totals account for. It stays the same
	// when the session changes its model, or that share would count twice.
	FallbackModel string       `json:"payer,omitempty"`
	Calls         decode.Calls `json:"calls,omitempty"`
}

// identity is shared, because a continuation or a branch copies messages with their keys.
func identity(key string, part int) event.Identity {
	return event.Identity{Key: decode.PartIdentity(key, part).Key, Shared: true}
}

func (d *decoder) Decode(record string, out *event.Changes) {
	e := parse(record)
	out.NotUnderstood = append(out.NotUnderstood, e.Unknown...)
	switch {
	case len(e.Parts) > 0, e.line.Get("role").Exists():
		d.addMessage(&e, out)
	case e.line.Get("session").Exists():
		d.readSession(e.line.Get("session"), out)
	case e.line.Get("totals").Exists():
		d.addUsage(e.line, out)
	default:
		const most = 1000
		for part := range min(int(e.line.Get("events").Int()), most) {
			out.Retractions = append(out.Retractions, event.Retraction{Identity: identity(e.line.Get("rewound").Str, part)})
		}
	}
}

func (d *decoder) addMessage(e *entry, out *event.Changes) {
	at := jsontext.UnixTime(e.line.Get("timestamp"))
	if at.After(d.Newest) {
		d.Newest = at
	}
	key := cmp.Or(e.line.Get("key").Str, decode.Digest(e.line.Raw))
	for _, part := range e.Parts {
		id := identity(key, part.Part)
		id.Copied = d.Relation != "" && at.Before(d.Started) && !e.summary
		d.Calls.Pair(&part, id)
		part.Time = at
		if part.Kind == event.KindPrompt && d.Relation == event.RelationSubagent {
			part.Tag = event.TagTask
		}
		if kept := e.line.Get("keep_from").Str; kept != "" && part.Kind == event.KindCompaction {
			part.Compaction.KeepFrom = identity(kept, 0).Key
		}
		out.Facts.Merge(event.Facts{Todos: part.Todos})
		out.Events = append(out.Events, part)
	}
	if !e.line.Get("again").Bool() && e.line.Get("active").Raw != "0" {
		out.Facts.Merge(event.Facts{Turn: e.Facts.Turn})
		d.Open = e.Facts.Turn.Unfinished() || d.Open && e.Facts.Turn == ""
	}
}

func (d *decoder) readSession(session gjson.Result, out *event.Changes) {
	text := func(name string) string { return strings.Clone(session.Get(name).Str) }
	d.Started = jsontext.UnixTime(session.Get("started_at"))
	facts := event.Facts{Title: text("title"), TitleRank: event.TitleGenerated, Cwd: text("cwd"), Model: text("model"),
		Began: d.Started}
	if parent := text("parent_session_id"); parent != "" {
		// The parent's end is cleared when it resumes, which must not make a subagent of its heir.
		if d.Relation == "" || d.Relation == event.RelationSubagent {
			d.Relation = relation(session)
		}
		facts.Parent, facts.Relation = parent, d.Relation
	}
	if session.Get("ended_at").Exists() {
		facts.Turn = event.TurnEnded
		// The other reasons say where the conversation went on, or who ended it.
		if reason := session.Get("end_reason").Str; d.Open && (strings.HasSuffix(reason, "_close") || strings.HasSuffix(reason, "shutdown")) {
			facts.Turn = event.TurnCut
		}
	}
	out.Facts.Merge(facts)
}

// addUsage reports a running total for each model. Rows with a task are side calls, such as for a
// title, which the session's own totals leave out.
func (d *decoder) addUsage(line gjson.Result, out *event.Changes) {
	usage := map[string]event.Spend{}
	rest := spend(line.Get("totals"))
	for _, row := range line.Get("models").Array() {
		model := strings.Clone(row.Get("model").Str)
		usage[model] = usage[model].Plus(spend(row))
		if row.Get("task").Str == "" {
			rest = rest.Minus(spend(row))
		}
	}
	rest = rest.Max(event.Spend{})
	if rest.Tokens.Total() > 0 {
		d.FallbackModel = cmp.Or(d.FallbackModel, strings.Clone(line.Get("totals.model").Str))
		usage[d.FallbackModel] = usage[d.FallbackModel].Plus(rest)
	}
	for _, model := range slices.Sorted(maps.Keys(usage)) {
		if s := usage[model]; s.Tokens.Total() > 0 {
			out.Calls = append(out.Calls, event.ModelCall{Identity: event.Identity{Key: "totals." + model}, Model: model,
				Time: cmp.Or(d.Newest, d.Started), Tokens: s.Tokens, Summed: true, Count: s.Calls, LoggedUSD: float64(s.LoggedNanoUSD) / nano})
		}
	}
}

const nano = 1e9

func spend(row gjson.Result) event.Spend {
	return event.Spend{
		Calls: int(row.Get("api_call_count").Int()),
		Tokens: event.Tokens{Input: row.Get("input_tokens").Int(), Output: row.Get("output_tokens").Int(),
			CacheRead: row.Get("cache_read_tokens").Int(), CacheWrite: row.Get("cache_write_tokens").Int()},
		LoggedNanoUSD: int64(cmp.Or(row.Get("actual_cost_usd").Num, row.Get("estimated_cost_usd").Num) * nano),
	}
}
