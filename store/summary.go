package store

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"reins/internal/event"
)

// summary is everything derived about one session. It is kept up by differences, so that an
// append costs the same in a long session as in a short one.
type summary struct {
	Facts       event.Facts `json:"facts,omitzero"`
	Events      int         `json:"events,omitempty"`
	Prompts     int         `json:"prompts,omitempty"`
	ToolCalls   int         `json:"tool_calls,omitempty"`
	ToolErrors  int         `json:"tool_errors,omitempty"`
	Compactions int         `json:"compactions,omitempty"`
	Usage       event.Usage `json:"usage,omitempty"`
	FirstTime   int64       `json:"first,omitempty"`
	LastTime    int64       `json:"last,omitempty"`
	// Timed says that FirstTime and LastTime come from the log.
	Timed bool `json:"timed,omitempty"`
	// CopiedUntil is the time of the last event that is marked as a copy.
	CopiedUntil int64 `json:"copied_until,omitempty"`
	// ForkOf owns the last event that this session copied. It stands in for a parent that the log
	// does not name.
	ForkOf string     `json:"fork_of,omitempty"`
	LastID assignedID `json:"last_id,omitzero"`
	// Opening is the last command or teammate's message of a session that has no title yet.
	Opening string `json:"opening,omitempty"`
	// LastSortKey belongs to the last stream, in their order, that has added an event.
	LastSortKey string `json:"last_sort_key,omitempty"`
	// TotalsUntil is the time until which the session's running totals cover calls, if it has any.
	TotalsUntil int64 `json:"totals_until,omitempty"`
}

// assignedID is the id that follows from an event's time, and the free one that it was given.
type assignedID struct {
	Wanted int64 `json:"wanted"`
	Given  int64 `json:"given"`
}

// sessionRow is a session while a transaction changes it.
type sessionRow struct {
	id      int64
	key     event.SessionKey
	version int
	lastSeq int64
	changed bool
	// spent is what the transaction adds to the session's spending, by the start of each quarter.
	spent map[int64]event.Usage
	// chargedFrom is the time of the earliest call that the transaction has changed, if any.
	chargedFrom int64
	// shares says that the transaction has chosen an owner for one of its events, and gaveUpEvents that
	// one which it had owned went to another session.
	shares, gaveUpEvents bool
	// indexedTitle is the title that the index of prose has.
	indexedTitle string
	summary
}

const selectSessionRow = `SELECT id, agent, name, format_version, last_seq, summary FROM sessions `

func scanSessionRow(row scanner) (*sessionRow, error) {
	var s sessionRow
	var text []byte
	if err := row.Scan(&s.id, &s.key.Agent, &s.key.ID, &s.version, &s.lastSeq, &text); err != nil {
		return nil, err
	}
	err := json.Unmarshal(text, &s.summary)
	s.indexedTitle = s.Facts.Title
	return &s, err
}

func (s *sessionRow) save(t *tx) error {
	text, err := toJSON(s.summary)
	if err != nil {
		return err
	}
	if err := s.saveSpending(t); err != nil {
		return err
	}
	s.changed = false
	revision, err := nextRevision(t)
	if err != nil {
		return err
	}
	parent, relation := s.Facts.Parent, s.Facts.Relation
	if parent == "" && s.ForkOf != "" {
		parent, relation = s.ForkOf, event.RelationFork
	}
	if err := t.queryRow(`UPDATE sessions SET summary = ?3, format_version = ?4, revision = ?5, last_seq = ?6, updated_at = ?7, cwd = ?8,
		parent = coalesce((SELECT parent FROM links WHERE agent = ?1 AND session = ?2), ?9),
		relation = coalesce((SELECT relation FROM links WHERE agent = ?1 AND session = ?2), ?10)
		WHERE agent = ?1 AND name = ?2 RETURNING parent, relation`,
		s.key.Agent, s.key.ID, text, s.version, revision, s.lastSeq, s.LastTime, s.Facts.Cwd, parent, relation).Scan(&parent, &relation); err != nil {
		return err
	}
	if s.Facts.Cwd == "" && relation == event.RelationSubagent {
		return inheritCwd(t, event.SessionKey{Agent: s.key.Agent, ID: parent}, revision)
	}
	return inheritCwd(t, s.key, revision)
}

// inheritCwd gives a session's directory to the subagents below it whose logs name none, whichever
// was read first.
func inheritCwd(t *tx, from event.SessionKey, revision int64) error {
	const needsCwd = `s.parent != '' AND +s.agent = ?1 AND s.relation = 'subagent' AND length(s.cwd) = 0`
	// Most sessions have no such subagent, and asking is much cheaper than the recursion.
	needed, err := scanValue[bool](t.queryRow(`SELECT EXISTS (SELECT 1 FROM sessions s WHERE s.parent = ?2 AND `+needsCwd+`)`, from.Agent, from.ID))
	if err != nil || !needed {
		return err
	}
	return t.exec(`WITH RECURSIVE heirs (id, name) AS (
			SELECT id, name FROM sessions WHERE name = ?2 AND agent = ?1 AND cwd != ''
			UNION SELECT s.id, s.name FROM heirs h CROSS JOIN sessions s WHERE s.parent = h.name AND `+needsCwd+`)
		UPDATE sessions SET revision = ?3,
			(cwd, repository, worktree) = (SELECT cwd, repository, worktree FROM sessions WHERE name = ?2 AND agent = ?1)
		WHERE id IN (SELECT id FROM heirs) AND +cwd = ''`, from.Agent, from.ID, revision)
}

func nextRevision(t *tx) (int64, error) {
	return scanValue[int64](t.queryRow(`UPDATE counters SET revision = revision + 1 RETURNING revision`))
}

// count adds an event to the totals, or with a sign of -1 takes it out.
func (s *sessionRow) count(e *eventRow, sign int) {
	s.changed = true
	if e.flags.has(flagCopy) {
		return
	}
	s.Events += sign
	switch {
	case e.flags.has(flagEcho):
	case e.kind == event.KindPrompt && e.tag != event.TagTask:
		s.Prompts += sign
	case e.kind == event.KindToolCall:
		s.ToolCalls += sign
	case e.kind == event.KindToolResult && e.flags.has(flagError):
		s.ToolErrors += sign
	case e.kind == event.KindCompaction:
		s.Compactions += sign
	}
}

// charge adds a model call to the totals, or with a sign of -1 takes it out.
func (s *sessionRow) charge(c *callRow, sign int) {
	s.changed, s.chargedFrom = true, min(c.time, cmp.Or(s.chargedFrom, c.time))
	if c.flags.has(flagCopy) {
		return
	}
	model, spend := c.billed(), c.spend
	if sign < 0 {
		spend = event.Spend{}.Minus(spend)
	}
	s.addSpending(c.time, model, spend)
	s.Usage.AddModel(model, spend)
	if s.Usage[model] == (event.Spend{}) {
		delete(s.Usage, model)
	}
}

// inFuture reports whether a time is further ahead than clocks differ.
func inFuture(millis int64) bool { return millis > time.Now().Add(time.Hour).UnixMilli() }

// note takes a new event's time and, from the first prompt, a title. An event that is dated in the
// future counts as one with no time, first seen at seen: otherwise its session would stay the newest.
func (s *sessionRow) note(e *eventRow, seen int64) {
	millis, timed := e.time, !e.flags.has(flagApproxTime)
	if seen != 0 {
		millis, timed = min(seen, time.Now().UnixMilli()), false
	}
	if timed && !s.Timed {
		s.FirstTime, s.LastTime, s.Timed = 0, 0, true
	}
	if timed == s.Timed {
		s.FirstTime, s.LastTime = cmp.Or(s.FirstTime, millis), max(s.LastTime, millis)
	}
	if e.flags.has(flagEcho) {
		return
	}
	if e.flags.has(flagMarked) {
		s.CopiedUntil = max(s.CopiedUntil, millis)
	}
	s.noteTitle(e)
}

// noteTitle names a session by its first prompt or, until it has one, by what set the model to work.
func (s *sessionRow) noteTitle(e *eventRow) {
	switch untitled := s.Facts.Title == ""; {
	case e.kind == event.KindPrompt && (untitled || s.Facts.TitleRank == event.TitleFromCommand):
		title, _ := event.Unmarked(e.summary)
		s.Facts.Title, s.Facts.TitleRank, s.Opening = title, event.TitleFromPrompt, ""
	case !untitled:
	case e.tag == event.TagPeer, e.tag == event.TagCommand && strings.HasPrefix(e.summary, "/"):
		s.Opening = e.summary
	case s.Opening != "" && (e.kind == event.KindReply || e.kind == event.KindThinking || e.kind == event.KindToolCall):
		s.Facts.Title, s.Facts.TitleRank, s.Opening = s.Opening, event.TitleFromCommand, ""
	}
}

func (s *summary) startedAt() int64 {
	if began := toMillis(s.Facts.Began); began != 0 && !inFuture(began) {
		return began
	}
	return s.FirstTime
}

// precedes reports whether s has the better claim to history that both sessions hold: it is no
// subagent, since one may replay its parent's history; or it copied less, began earlier or, failing
// that, ended earlier. None of that depends on the order of reading.
func (s *sessionRow) precedes(other *sessionRow) bool {
	if isSubagent := other.Facts.Relation == event.RelationSubagent; isSubagent != (s.Facts.Relation == event.RelationSubagent) {
		return isSubagent
	}
	return cmp.Or(
		cmp.Compare(s.CopiedUntil, other.CopiedUntil),
		cmp.Compare(s.startedAt(), other.startedAt()),
		cmp.Compare(s.LastTime, other.LastTime),
		cmp.Compare(s.key.ID, other.key.ID),
	) < 0
}
