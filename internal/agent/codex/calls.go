package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/event"
)

// call is what is known of a tool call before its result, which says too little itself.
type call struct {
	Failed   bool   `json:"failed,omitempty"`
	Declined bool   `json:"declined,omitempty"`
	Edits    bool   `json:"edits,omitempty"`
	Spawns   bool   `json:"spawns,omitempty"`
	Asks     bool   `json:"asks,omitempty"`
	Child    string `json:"child,omitempty"`
}

// openLimit bounds the calls that await a result in a log that never starts a new turn.
const openLimit = 128

func (d *decoder) openCall(r *record, e *event.Event, facts *event.Facts) {
	id := strings.Clone(e.Key)
	if id == "" {
		id = d.next(e.Kind)
	}
	e.Identity = d.identity(r, "call", d.nameCall(id))
	if d.Open == nil || len(d.Open) >= openLimit {
		d.Open = map[string]call{}
	}
	d.Open[id] = call{Edits: len(e.Edits) > 0, Spawns: e.Class == event.ToolSubagent, Asks: e.Class == event.ToolQuestion}
	if e.Tool == scriptTool {
		d.Script = id
	}
	facts.Todos = e.Todos
	if e.Class == event.ToolQuestion {
		facts.Turn = event.TurnWaiting
	} else if d.Turn == "" {
		facts.Turn = event.TurnOpen
	}
}

// nameCall numbers a call whose id the turn has used before, as happens behind some gateways.
func (d *decoder) nameCall(id string) string {
	const remembered = 32
	if slices.Contains(d.Used, id) {
		name := d.next("reused")
		d.Renamed.Open(id, name)
		return name
	}
	d.Used = append(d.Used[max(0, len(d.Used)+1-remembered):], id)
	return id
}

func (d *decoder) closeCall(r *record, e *event.Event, facts *event.Facts) {
	id := cmp.Or(e.Call, d.latest(event.KindToolCall))
	open := d.Open[id]
	delete(d.Open, id)
	if id == d.Script {
		d.Script = ""
	}
	name := cmp.Or(d.Renamed.Close(id), id)
	e.Identity, e.Call = d.identity(r, "result", name), d.identity(r, "call", name).Key
	e.Error, e.Child = e.Error || open.Failed, open.Child
	if open.Declined {
		e.Error, e.Tag = false, event.TagDenied
	}
	if open.Spawns && e.Child == "" {
		e.Child = strings.Clone(gjson.Get(e.Text, "agent_id").Str)
	}
	if open.Asks {
		facts.Turn = event.TurnOpen
	}
}

// noteOutcome remembers how an open call went. It reports whether the call's own events will show
// all that the record does; a script's command that ends after its script returned, they do not.
func (d *decoder) noteOutcome(r *record) (covered bool) {
	report, id := r.item, r.item.Str("id")
	if strings.HasSuffix(r.kind, "_end") {
		report, id = r.payload, r.payload.Str("call_id")
	}
	if isScriptStep(id) {
		id = d.Script
	}
	open, isOpen := d.Open[id]
	if !isOpen || r.Unknown != nil {
		return false
	}
	status, result := report.Str("status"), report.Get("result")
	open.Declined = open.Declined || status == "declined"
	open.Failed = open.Failed || status == "failed" || result.Get("Err").Exists() || result.Get("Ok.isError").Bool()
	if open.Spawns {
		open.Child = cmp.Or(report.Keep("agent_thread_id"), report.Keep("new_thread_id"), open.Child)
	}
	d.Open[strings.Clone(id)] = open
	return open.Edits || report.Str("type") != "FileChange"
}
