package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"reins/internal/event"
)

// Add journals a new action or notice, and sets its ID and, unless it has one, its time.
func (s Journal) Add(ctx context.Context, e *event.Entry) error {
	after, err := s.anchorText(ctx, e.Session, e.AfterSeq)
	if err != nil {
		return err
	}
	e.CreatedAt = cmp.Or(e.CreatedAt, s.clock.Now()).Truncate(time.Millisecond)
	e.UpdatedAt = e.CreatedAt
	return s.writeAbout(ctx, e.Session, func(t *tx) error {
		return t.queryRow(`INSERT INTO journal (agent, session, verb, origin, text, evidence, created_at, updated_at,
				after, status, channel, reason, progress, host, forward)
			VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14) RETURNING id`,
			e.Session.Agent, e.Session.ID, e.Verb, e.Origin, e.Text, e.Evidence, e.CreatedAt.UnixMilli(),
			after, e.Status, e.Channel, e.Reason, string(e.Progress), e.Host, e.Forward).Scan(&e.ID)
	})
}

// Update journals how far an action has come, and links its successor, if it has one, to its
// session. A queued steer may have moved to another session. The caller holds the lease of the one
// that the action had.
func (s Journal) Update(ctx context.Context, e *event.Entry) error {
	if e.Host != "" {
		return fmt.Errorf("action %d is %s's, and only that machine takes its steps", e.ID, e.Host)
	}
	proof, err := s.anchorText(ctx, e.Session, e.ProofSeq)
	if err != nil {
		return err
	}
	after, err := s.anchorText(ctx, e.Session, e.AfterSeq)
	if err != nil {
		return err
	}
	e.UpdatedAt = s.clock.Now().Truncate(time.Millisecond)
	return s.write(ctx, func(t *tx) error {
		err := t.exec(`UPDATE journal SET version = version + 1, updated_at = ?, status = ?, channel = ?, reason = ?, proof = ?, successor = ?,
				handoff = ?, attach = ?, offer_log = ?, progress = ?, after = iif(session = ?, after, ?), session = ? WHERE id = ?`,
			e.UpdatedAt.UnixMilli(), e.Status, e.Channel, e.Reason, proof, e.Successor,
			e.Handoff, e.Attach, e.OfferLog, string(e.Progress), e.Session.ID, after, e.Session.ID, e.ID)
		if err != nil || e.Successor == "" {
			return err
		}
		return linkSuccessor(t, e.Session, e.Verb, e.Successor)
	})
}

func linkSuccessor(t *tx, session event.SessionKey, verb event.Verb, successor string) error {
	relation := event.RelationRestart
	if verb == event.VerbReset {
		relation = event.RelationReset
	}
	return link(t, event.SessionKey{Agent: session.Agent, ID: successor}, session.ID, relation)
}

// EntryFilter narrows the journal. Zero fields do not.
type EntryFilter struct {
	ID      int64
	Session event.SessionKey
	// Open keeps the actions that are queued or sent.
	Open        bool
	Unconfirmed bool
	// Since is by when an entry was made, and ChangedSince by its last step.
	Since, ChangedSince time.Time
	// Anywhere adds other machines' entries to Open, Unconfirmed and ChangedSince. Those find work to do,
	// so by themselves they keep to this machine's.
	Anywhere bool
	// Last keeps only so many of the newest.
	Last int
}

// List returns journal entries, oldest first.
func (s Journal) List(ctx context.Context, filter EntryFilter) ([]event.Entry, error) {
	var where conditions
	where.addIf(filter.ID != 0, `id = ?`, filter.ID)
	where.addIf(!filter.Session.IsZero(), `session = ? AND agent = ?`, filter.Session.ID, filter.Session.Agent)
	where.addIf(filter.Open, `status IN ('queued', 'sent')`)
	where.addIf(filter.Unconfirmed, `status = 'unconfirmed'`)
	where.addIf(!filter.ChangedSince.IsZero(), `updated_at >= ?`, filter.ChangedSince.UnixMilli())
	where.addIf(!filter.Since.IsZero(), `created_at >= ?`, filter.Since.UnixMilli())
	where.addIf(!filter.Anywhere && (filter.Open || filter.Unconfirmed || !filter.ChangedSince.IsZero()), `+host = ''`)
	return s.list(ctx, where, filter.Last)
}

const selectEntries = `SELECT id, agent, session, verb, origin, text, evidence, created_at, updated_at, status, channel, reason,
	successor, handoff, attach, offer_log, progress, after, proof, host, host_id, forward, version FROM journal`

func (s Journal) list(ctx context.Context, where conditions, last int) ([]event.Entry, error) {
	rows, err := collect(ctx, s.db, scanEntry, selectEntries+where.String()+` ORDER BY id DESC LIMIT ?`, append(where.args, sqlLimit(last))...)
	if err != nil {
		return nil, err
	}
	entries := make([]event.Entry, 0, len(rows))
	for _, row := range slices.Backward(rows) {
		row.AfterSeq, err = s.seqOfText(ctx, row.Session, row.after)
		if err != nil {
			return nil, err
		}
		row.ProofSeq, err = s.seqOfText(ctx, row.Session, row.proof)
		if err != nil {
			return nil, err
		}
		entries = append(entries, row.Entry)
	}
	return entries, nil
}

// Get returns one journal entry, or ErrNotFound.
func (s Journal) Get(ctx context.Context, id int64) (event.Entry, error) {
	entries, err := s.List(ctx, EntryFilter{ID: id, Last: 1})
	if err != nil {
		return event.Entry{}, err
	}
	if len(entries) == 0 || entries[0].ID != id {
		return event.Entry{}, fmt.Errorf("action %d: %w", id, ErrNotFound)
	}
	return entries[0], nil
}

type entryRow struct {
	event.Entry
	after, proof string
	version      int64
}

func scanEntry(row scanner) (entryRow, error) {
	var e entryRow
	var created, updated int64
	err := row.Scan(&e.ID, &e.Session.Agent, &e.Session.ID, &e.Verb, &e.Origin, &e.Text, &e.Evidence, &created, &updated,
		&e.Status, &e.Channel, &e.Reason, &e.Successor, &e.Handoff, &e.Attach, &e.OfferLog, &e.Progress, &e.after, &e.proof,
		&e.Host, &e.HostID, &e.Forward, &e.version)
	e.CreatedAt, e.UpdatedAt = fromMillis(created), fromMillis(updated)
	return e, err
}

// anchorText names the last event up to seq in a way that survives a rebuild.
func (s *database) anchorText(ctx context.Context, key event.SessionKey, seq int) (string, error) {
	if seq == 0 {
		return "", nil
	}
	events, err := s.events().List(ctx, key, EventFilter{To: seq, Limit: 1, Last: true})
	if err != nil || len(events) == 0 {
		return "", err
	}
	text, err := json.Marshal(events[0].Anchor)
	return string(text), err
}

func (s *database) seqOfText(ctx context.Context, key event.SessionKey, text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	var anchor Anchor
	if err := json.Unmarshal([]byte(text), &anchor); err != nil {
		return 0, err
	}
	return s.events().SeqOf(ctx, key, anchor)
}
