package codex

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/repository"
)

// decoder follows one rollout file.
//
// Forks copy records with new times, and a migration rewrites them in other shapes. What stays is
// the turn's id and the order of things in the turn, so keys are made of those.
type decoder struct {
	Thread  string `json:"thread"`
	Rollout string `json:"rollout"`
	// Root is the thread that the oldest copied history came from. It stands in for the turn in
	// logs whose turns have no ids.
	Root    string    `json:"root"`
	Started time.Time `json:"started,omitzero"`
	// Forked says that the file may begin with a copy of its parent's.
	Forked bool `json:"forked,omitempty"`
	// Subagent says that its prompts come from its parent.
	Subagent bool `json:"subagent,omitempty"`
	// OwnFrom is the first ordinal after the extract of its parent that a subagent is given.
	OwnFrom int64 `json:"own_from,omitempty"`

	Turn   string             `json:"turn,omitempty"`
	Counts map[event.Kind]int `json:"counts,omitempty"`
	// Branch is where this turn starts, until its first prompt takes it. Base replaces it in the
	// first turn after a revert.
	Branch string `json:"branch,omitempty"`
	Base   string `json:"base,omitempty"`
	// Prompts are the keys of the latest prompts, for a rollback to count back through.
	Prompts []string        `json:"prompts,omitempty"`
	Open    map[string]call `json:"open,omitempty"`
	// Used has the latest call ids of the turn, and Renamed the open calls whose id was among them.
	Used    []string     `json:"used,omitempty"`
	Renamed decode.Calls `json:"renamed,omitempty"`
	// Script is the id of the code mode call that is running.
	Script string `json:"script,omitempty"`
	Meter  meter  `json:"meter"`
	// Planned says that this turn has proposed a plan.
	Planned bool `json:"planned,omitempty"`
}

const rollbackDepth = 64

func (d *decoder) Decode(line string, out *event.Changes) {
	r := parse(line)
	if r.kind != "session_meta" && r.ordinal.Exists() && r.ordinal.Int() < d.OwnFrom {
		return
	}
	r.Report(out)
	d.follow(&r, out)
	if d.noteOutcome(&r) {
		return
	}
	for _, part := range r.Parts {
		d.add(&r, part, out)
	}
}

// follow applies what a record says about the session and its turn.
func (d *decoder) follow(r *record, out *event.Changes) {
	switch r.kind {
	case "session_meta":
		d.readHeader(r, &out.Facts)
	case "task_started", "turn_started":
		d.startTurn(r)
		out.Facts.Turn, out.Facts.ContextWindow = event.TurnOpen, r.payload.Int("model_context_window")
	case "task_complete", "turn_complete", "turn_aborted":
		if !d.Meter.Limited {
			out.Facts.Turn = event.TurnClosed
			if d.Planned && r.kind != "turn_aborted" {
				out.Facts.Turn = event.TurnProposed
			}
		}
	case "item_completed":
		d.Planned = d.Planned || r.item.Str("type") == "Plan"
	case "turn_context":
		out.Facts.Settings = readSettings(r.payload)
		d.Meter.Model = cmp.Or(r.payload.Keep("model"), d.Meter.Model)
		out.Facts.Model, out.Facts.Cwd = d.Meter.Model, r.payload.Keep("cwd")
	case "thread_settings_applied":
		out.Facts.Settings = readSettings(decode.Split(r.payload.Get("thread_settings")))
		out.Facts.Model = strings.Clone(r.payload.Get("thread_settings").Get("model").Str)
		d.Meter.Tier = event.ParseTier(r.payload.Get("thread_settings").Get("service_tier").Str)
	case "thread_name_updated":
		out.Facts.Title, out.Facts.TitleRank = r.payload.Keep("thread_name"), event.TitleChosen
	case "thread_rolled_back":
		d.rollBack(r.payload.Int("num_turns"), out)
	case "web_search_call":
		d.readSearch(r, out)
	case "token_usage_record":
		d.readUsage(r, out)
	case "token_count":
		d.readTotals(r, out)
	}
}

func (d *decoder) readHeader(r *record, facts *event.Facts) {
	header := r.payload
	if id := header.Keep("id"); id != d.Thread {
		d.Root, d.Forked = id, true
		return
	}
	d.Started, d.OwnFrom = r.time, header.Int("subagent_history_start_ordinal")
	d.Meter.PerCall = d.Meter.PerCall || logsEachCall(header.Str("cli_version"))
	facts.Cwd, facts.Began = header.Keep("cwd"), r.time
	if git := decode.Split(header.Get("git")); git.Str("branch")+git.Str("repository_url") != "" {
		facts.Branches, facts.Remote = []string{git.Keep("branch")}, repository.RemoteName(git.Keep("repository_url"))
	}
	if parent := header.Keep("forked_from_id"); parent != "" {
		facts.Parent, facts.Relation, d.Forked = parent, event.RelationFork, true
	}
	spawn := header.Get("source").Get("subagent.thread_spawn")
	if parent := cmp.Or(header.Str("parent_thread_id"), spawn.Get("parent_thread_id").Str); parent != "" {
		facts.Parent, facts.Relation = strings.Clone(parent), event.RelationSubagent
		d.Subagent = true
		facts.Title, facts.TitleRank = header.Keep("agent_path"), event.TitleGenerated
	}
	if base := header.Get("history_base"); base.IsObject() {
		d.Base = base.Get("thread_id").Str + ":" + base.Get("end_ordinal_exclusive").Raw
	}
}

func (d *decoder) startTurn(r *record) {
	if id := r.payload.Keep("turn_id"); id != "" && id != d.Turn {
		d.Turn, d.Counts, d.Used, d.Renamed = id, nil, nil, nil
	}
	d.Open, d.Script, d.Meter.Limited, d.Planned = nil, "", false, false
	if r.ordinal.Exists() {
		d.Branch = d.Rollout + ":" + r.ordinal.Raw
	}
}

func (d *decoder) rollBack(turns int64, out *event.Changes) {
	kept := int64(len(d.Prompts)) - min(max(turns, 0), int64(len(d.Prompts)))
	if undone := d.Prompts[kept:]; len(undone) > 0 {
		out.Retractions = append(out.Retractions, event.Retraction{Identity: event.Identity{Key: undone[0], Shared: true}, Onward: true})
	}
	d.Prompts = d.Prompts[:kept]
}

// identity names a thing in the current turn.
func (d *decoder) identity(r *record, names ...string) event.Identity {
	id := event.Identity{Shared: true, Key: decode.Digest(append(names, cmp.Or(d.Turn, d.Root))...)}
	switch {
	case !d.Forked:
	case isTimeOrdered(d.Turn) && isTimeOrdered(d.Thread):
		id.Copied = d.Turn < d.Thread
	default:
		id.Copied = r.time.Sub(d.Started) < time.Second // copies are written along with the header
	}
	return id
}

// isTimeOrdered reports whether id is a version 7 UUID.
func isTimeOrdered(id string) bool { return len(id) == 36 && id[14] == '7' }

// next numbers the events of one kind in a turn.
func (d *decoder) next(kind event.Kind) string {
	if d.Counts == nil {
		d.Counts = map[event.Kind]int{}
	}
	d.Counts[kind]++
	return d.latest(kind)
}

func (d *decoder) latest(kind event.Kind) string { return string(kind) + strconv.Itoa(d.Counts[kind]) }

func (d *decoder) add(r *record, e event.Event, out *event.Changes) {
	e.Time = r.time
	switch e.Kind {
	case event.KindToolCall:
		d.openCall(r, &e, &out.Facts)
	case event.KindToolResult:
		d.closeCall(r, &e, &out.Facts)
	case event.KindPrompt:
		d.addPrompt(r, &e)
		out.Facts.Turn = event.TurnOpen
	case event.KindCompaction:
		d.addCompaction(r, &e)
	case event.KindSystem:
		e.Identity = d.identity(r, d.next(e.Kind), e.Text)
		if d.Turn == "" {
			// A migration drops the header that tells whose opening context this is.
			e.Identity = event.Identity{Key: decode.Digest(d.latest(e.Kind), e.Text, d.Rollout)}
		}
		if r.bare {
			out.Facts.Cwd = strings.Clone(between(e.Text, "<cwd>", "</cwd>"))
		}
	default:
		e.Identity = d.identity(r, d.next(e.Kind), e.Text)
	}
	switch {
	case e.Kind == event.KindLimit:
		d.Meter.Limited = true
		out.Facts.Turn, out.Facts.LimitResets = event.TurnLimited, d.Meter.Resets
	case e.Kind == event.KindReply && d.Turn == "":
		out.Facts.Turn = event.TurnClosed
	}
	out.Events = append(out.Events, e)
}

func (d *decoder) addPrompt(r *record, e *event.Event) {
	if d.Turn == "" {
		e.Identity = d.identity(r, d.next(e.Kind), e.Text) // a fork and its parent count on alike
	} else {
		e.Identity = d.identity(r, d.next(e.Kind))
	}
	if d.Subagent && !e.Copied {
		e.Tag = event.TagTask
	}
	e.Branch = cmp.Or(d.Base, d.Branch)
	d.Base, d.Branch, d.Meter.Limited = "", "", false
	d.Prompts = decode.AppendRecent(d.Prompts, rollbackDepth, e.Key)
}

// addCompaction makes one event of the record that compacts and the later one that announces it,
// by when the new size is known.
func (d *decoder) addCompaction(r *record, e *event.Event) {
	if r.kind == "compacted" {
		d.next(e.Kind)
		d.Meter.BeforeCompaction = d.Meter.Context
	} else if d.Meter.Context != d.Meter.BeforeCompaction {
		e.Compaction.TokensAfter = d.Meter.Context
	}
	e.Compaction.TokensBefore = d.Meter.BeforeCompaction
	e.Identity = d.identity(r, d.latest(e.Kind), strconv.FormatInt(d.Meter.BeforeCompaction, 10))
}

func between(text, start, end string) string {
	_, rest, _ := strings.Cut(text, start)
	if inner, _, found := strings.Cut(rest, end); found {
		return inner
	}
	return ""
}
