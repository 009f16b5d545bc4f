package claude

import (
	"cmp"
	"strings"

	"reins/internal/event"
)

// decoder adds to a record what only its place in the log tells.
type decoder struct {
	session               string
	subagent, parentKnown bool

	// Placed says that the first directory has been reported; later records follow the shell's cd.
	Placed bool `json:"placed,omitempty"`
	// GitBranch is the last one that was reported.
	GitBranch string `json:"git_branch,omitempty"`
	// Forked says that the log holds history that it marks as another session's.
	Forked bool `json:"forked,omitempty"`
	// Open says that a turn has begun and not ended.
	Open bool `json:"open,omitempty"`
	// Limited holds from a limit error until the next turn: the end of its own turn does not lift it.
	Limited bool   `json:"limited,omitempty"`
	Tasks   []task `json:"tasks,omitempty"`
	IDs     ids    `json:"ids,omitzero"`
	Queue   queue  `json:"queue,omitempty"`
	Meter   meter  `json:"meter,omitzero"`
}

func (d *decoder) Decode(line string, out *event.Changes) {
	r := parse(line)
	d.Queue.follow(r, line, out)
	d.IDs.assignKeys(r)
	r.identify(line)
	copied := d.applyLineage(r)
	inline := r.echoOf != "" || r.sidechain && !d.subagent
	if inline {
		r.Facts = event.Facts{}
	} else {
		d.applyState(r)
	}
	for _, part := range r.Parts {
		part.Time, part.Copied, part.Sidechain, part.Echo = r.time, copied, inline, r.echoOf != ""
		out.Events = append(out.Events, part)
	}
	d.Meter.read(r, out)
	for _, call := range r.calls {
		call.Time, call.Copied = cmp.Or(call.Time, r.time), copied || r.echoOf != ""
		out.Calls = append(out.Calls, call)
	}
	out.Facts, out.NotUnderstood = r.Facts, r.Unknown
}

// applyLineage reports whether the record is marked as a copy of another session's.
func (d *decoder) applyLineage(r *record) (copied bool) {
	other := func(id string) string {
		if id == d.session {
			return ""
		}
		return strings.Clone(id)
	}
	if d.subagent {
		if !d.parentKnown && r.sessionID != "" {
			r.Facts.Parent, r.Facts.Relation = other(r.sessionID), event.RelationSubagent
		}
		return false
	}
	origin := cmp.Or(other(r.fields.Get("forkedFrom").Get("sessionId").Str), other(r.fields.Str("requestSessionId")))
	if origin == "" && r.uuid != "" {
		origin = other(r.sessionID)
	}
	switch earlier := other(r.fields.Str("session_id")); {
	case origin != "":
		d.Forked = true
		r.Facts.Parent, r.Facts.Relation = origin, event.RelationFork
	case !d.Forked && earlier != "":
		r.Facts.Parent, r.Facts.Relation = earlier, event.RelationContinuation
	}
	return origin != ""
}

func (d *decoder) applyState(r *record) {
	r.Facts.Began = r.time
	if !d.Placed {
		r.Facts.Cwd = r.fields.Keep("cwd")
		d.Placed = r.Facts.Cwd != ""
	}
	// Outside a repository, too, the branch is given as HEAD.
	if branch := r.fields.Str("gitBranch"); branch != d.GitBranch && branch != "" && branch != "HEAD" {
		d.GitBranch = strings.Clone(branch)
		r.Facts.Branches = []string{d.GitBranch}
	}
	d.applyExit(r)
	switch turn := r.Facts.Turn; {
	case turn == event.TurnClosed && d.Limited:
		r.Facts.Turn = ""
	case turn != "":
		d.Limited = turn == event.TurnLimited
	}
	if d.applyTasks(r) {
		r.Facts.Todos = d.todos()
	}
}

// applyExit tells an exit that cut a turn short from one at rest. Both write the same record.
func (d *decoder) applyExit(r *record) {
	if r.sessionID != d.session {
		r.Facts.ContinuedIn = nil // it is a copy
	}
	switch turn := r.Facts.Turn; {
	case r.Facts.ContinuedIn != nil:
		r.Facts.Turn, d.Open = event.TurnEnded, false
	case turn == event.TurnEnded && d.Open:
		r.Facts.Turn = event.TurnCut
	case turn != "":
		d.Open = turn == event.TurnOpen
	}
}
