package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"reins/internal/event"
)

// SharedEntry is a row of the journal as it travels to another machine.
type SharedEntry struct {
	ID      int64  `json:"id"`
	Version int64  `json:"version"`
	Forward string `json:"forward,omitempty"`

	Agent     event.Agent   `json:"agent"`
	Session   string        `json:"session"`
	Verb      event.Verb    `json:"verb"`
	Origin    event.Origin  `json:"origin"`
	Text      string        `json:"text,omitempty"`
	Evidence  string        `json:"evidence,omitempty"`
	Status    event.Status  `json:"status"`
	Channel   event.Channel `json:"channel,omitempty"`
	Reason    string        `json:"reason,omitempty"`
	Successor string        `json:"successor,omitempty"`
	Handoff   string        `json:"handoff,omitempty"`
	Attach    string        `json:"attach,omitempty"`
	OfferLog  bool          `json:"offer_log,omitempty"`
	Progress  string        `json:"progress,omitempty"`
	// After and Proof are anchors, which mean the same event in every archive.
	After         string `json:"after,omitempty"`
	Proof         string `json:"proof,omitempty"`
	CreatedMillis int64  `json:"created_ms"`
	UpdatedMillis int64  `json:"updated_ms"`
}

// Key returns the entry's session.
func (e SharedEntry) Key() event.SessionKey { return event.SessionKey{Agent: e.Agent, ID: e.Session} }

// Validate refuses a row that would spoil every later read of its session's journal.
func (e SharedEntry) Validate() error {
	if e.ID <= 0 || e.Session == "" || e.Verb == "" || e.Status == "" {
		return errors.New("a journal row lacks its id, session, verb or status")
	}
	for _, anchor := range []string{e.After, e.Proof} {
		if anchor != "" && json.Unmarshal([]byte(anchor), new(Anchor)) != nil {
			return errors.New("a journal row has no readable place in its log")
		}
	}
	const year9999 = 253_370_000_000_000 // JSON has no later time
	if min(e.CreatedMillis, e.UpdatedMillis) < 0 || max(e.CreatedMillis, e.UpdatedMillis) > year9999 {
		return errors.New("a journal row has an impossible time")
	}
	return nil
}

// Share returns one of this machine's own rows, or ErrNotFound.
func (s Journal) Share(ctx context.Context, id int64) (SharedEntry, error) {
	e, err := scanEntry(s.db.QueryRowContext(ctx, selectEntries+` WHERE id = ? AND host = ''`, id))
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("action %d: %w", id, ErrNotFound)
	}
	return SharedEntry{ID: e.ID, Version: e.version, Forward: e.Forward, Agent: e.Session.Agent, Session: e.Session.ID, Verb: e.Verb,
		Origin: e.Origin, Text: e.Text, Evidence: e.Evidence, Status: e.Status, Channel: e.Channel, Reason: e.Reason, Successor: e.Successor,
		Handoff: e.Handoff, Attach: e.Attach, OfferLog: e.OfferLog, Progress: string(e.Progress), After: e.after, Proof: e.proof,
		CreatedMillis: e.CreatedAt.UnixMilli(), UpdatedMillis: e.UpdatedAt.UnixMilli()}, err
}

// Receive keeps copies of another machine's rows, each unless a later version is there. One that
// was forwarded from here takes the place of the entry that stood for it, under the same ID.
// Rows of forgotten sessions are dropped. If any row fails Validate, none is kept.
func (s Journal) Receive(ctx context.Context, host event.Host, rows ...SharedEntry) error {
	if host == "" {
		return errors.New("journal rows came from no machine")
	}
	for _, row := range rows {
		if err := row.Validate(); err != nil {
			return err
		}
	}
	return s.write(ctx, func(t *tx) error {
		for _, row := range rows {
			if err := receiveEntry(t, host, row); err != nil {
				return err
			}
		}
		return nil
	})
}

func receiveEntry(t *tx, host event.Host, e SharedEntry) error {
	if forgotten, err := hasTombstone(t.ctx, t, tombstone("", e.Key())); err != nil || forgotten {
		return err
	}
	// The entry that stands for it may have been sent to a name that its machine has changed since.
	var id sql.NullInt64
	version := int64(-1)
	err := t.queryRow(`SELECT id, version FROM journal WHERE host = ?1 AND host_id = ?2 AND created_at = ?3 AND host_id != 0
		UNION ALL SELECT id, iif(host_id = 0, -1, version) FROM journal
			WHERE forward = ?4 AND forward != '' AND (host = ?1 OR host != '' AND host_id = 0)`,
		host, e.ID, e.CreatedMillis, e.Forward).Scan(&id, &version)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if e.Version <= version {
		return nil
	}
	err = t.exec(`INSERT OR REPLACE INTO journal (id, host, host_id, version, forward, agent, session, verb, origin, text, evidence, status,
			channel, reason, successor, handoff, attach, offer_log, progress, after, proof, created_at, updated_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		id, host, e.ID, e.Version, e.Forward, e.Agent, e.Session, e.Verb, e.Origin, e.Text, e.Evidence, e.Status,
		e.Channel, e.Reason, e.Successor, e.Handoff, e.Attach, e.OfferLog, e.Progress, e.After, e.Proof, e.CreatedMillis, e.UpdatedMillis)
	if err != nil || e.Successor == "" {
		return err
	}
	// A link would let another machine's row put one of this machine's sessions under another guard.
	ours, err := scanValue[bool](t.queryRow(`SELECT EXISTS (SELECT 1 FROM sessions WHERE name IN (?2, ?3) AND agent = ?1 AND host = '')
		OR EXISTS (SELECT 1 FROM processes WHERE session = ?3 AND agent = ?1)`, e.Agent, e.Session, e.Successor))
	if err != nil || ours {
		return err
	}
	return linkSuccessor(t, e.Key(), e.Verb, e.Successor)
}

// OwnForwarded returns the entry that this machine made for another's action, or ErrNotFound.
func (s Journal) OwnForwarded(ctx context.Context, forward string) (event.Entry, error) {
	var where conditions
	where.addIf(true, `forward = ? AND forward != '' AND host = ''`, forward)
	entries, err := s.list(ctx, where, 1)
	if err != nil {
		return event.Entry{}, err
	}
	if len(entries) == 0 {
		return event.Entry{}, fmt.Errorf("the action is %w", ErrNotFound)
	}
	return entries[0], nil
}

// Outbound returns the open actions that their machines are not known to have, oldest first.
func (s Journal) Outbound(ctx context.Context) ([]event.Entry, error) {
	var where conditions
	where.addIf(true, `status IN ('queued', 'sent') AND +host != '' AND +host_id = 0`)
	return s.list(ctx, where, 0)
}

// UpdateOutbound journals how far such an action has come, unless its machine's own row has arrived meanwhile.
func (s Journal) UpdateOutbound(ctx context.Context, e event.Entry) error {
	return s.write(ctx, func(t *tx) error {
		return t.exec(`UPDATE journal SET updated_at = ?, status = ?, reason = ?, progress = ? WHERE id = ? AND host != '' AND host_id = 0`,
			s.clock.Now().Truncate(time.Millisecond).UnixMilli(), e.Status, e.Reason, string(e.Progress), e.ID)
	})
}
