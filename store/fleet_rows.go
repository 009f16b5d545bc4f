package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"reins/internal/event"
)

// SharedRow is a journal row, a note or a link on its way to other machines. With none of the three, it says that its note was removed.
type SharedRow struct {
	Session event.SessionKey `json:"session"`
	// Name is the same for every Revision of one row.
	Name     string       `json:"name"`
	Revision int64        `json:"revision"`
	Entry    *SharedEntry `json:"entry,omitempty"`
	Note     *SharedNote  `json:"note,omitempty"`
	Link     *SharedLink  `json:"link,omitempty"`
}

// SharedNote is a note on the event with a key, which is the same in every archive.
type SharedNote struct {
	Event         int64  `json:"event"`
	Text          string `json:"text"`
	CreatedMillis int64  `json:"created_ms"`
}

// SharedLink is lineage that no log tells.
type SharedLink struct {
	Parent   string         `json:"parent"`
	Relation event.Relation `json:"relation"`
}

func shareLink(t *tx, child event.SessionKey) error {
	return t.exec(`INSERT INTO changed_rows (name, agent, session) VALUES (format('link %s %s', ?1, ?2), ?1, ?2)`, child.Agent, child.ID)
}

// UnsentRows returns up to so many of the rows that have changed since the hub got them.
func (s Fleet) UnsentRows(ctx context.Context, most int) (rows []SharedRow, _ error) {
	changed, err := collect(ctx, s.db, func(row scanner) (r SharedRow, _ error) {
		err := row.Scan(&r.Session.Agent, &r.Session.ID, &r.Name, &r.Revision)
		return r, err
	}, `SELECT agent, session, name, revision FROM shared_rows INDEXED BY shared_rows_unsent WHERE host = '' AND NOT sent ORDER BY revision`)
	for _, r := range changed {
		excluded, err := s.excludes(ctx, r.Session)
		if err == nil && !excluded {
			err = s.fillRow(ctx, &r)
			rows = append(rows, r)
		}
		if err != nil || len(rows) == most {
			return rows, err
		}
	}
	return rows, err
}

func (s Fleet) fillRow(ctx context.Context, r *SharedRow) error {
	var kind string
	var id int64
	_, _ = fmt.Sscan(r.Name, &kind, &id) // a link has no id
	switch kind {
	case "action":
		entry, err := Journal(s).Share(ctx, id)
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		r.Entry, r.Session = &entry, entry.Key()
		return err
	case "note":
		return eachRow(ctx, s.db, func(row scanner) error {
			r.Note = &SharedNote{}
			return row.Scan(&r.Note.Event, &r.Note.Text, &r.Note.CreatedMillis)
		}, `SELECT key, text, created_at FROM notes WHERE id = ?`, id)
	}
	return eachRow(ctx, s.db, func(row scanner) error {
		r.Link = &SharedLink{}
		return row.Scan(&r.Link.Parent, &r.Link.Relation)
	}, `SELECT parent, relation FROM links WHERE agent = ? AND session = ?`, r.Session.Agent, r.Session.ID)
}

// Validate refuses a row that no reins would have sent.
func (r SharedRow) Validate() error {
	switch {
	case !validKey(r.Session) || r.Name == "" || len(r.Name) > 2*longestID || !validMillis(r.Revision):
		return errors.New("a row lacks its session, name or revision")
	case r.Note != nil && !validMillis(r.Note.CreatedMillis):
		return errors.New("a note has an impossible time")
	case r.Entry == nil:
		return nil
	case r.Entry.Key() != r.Session:
		return errors.New("a journal row is of another session than it says")
	}
	return r.Entry.Validate()
}

// ReceiveRows keeps rows that passed Validate, each unless a later revision is here or its session is forgotten.
func (s Fleet) ReceiveRows(ctx context.Context, rows []Received[SharedRow]) error {
	return s.writeWith(ctx, killSafe, func(t *tx) error {
		for _, r := range rows {
			if err := receiveRow(t, r.Host, r.Position, r.Value); err != nil {
				return err
			}
		}
		return nil
	})
}

func receiveRow(t *tx, host event.Host, at HubPosition, r SharedRow) error {
	if unwanted, err := isUnwanted(t.ctx, t, host, r.Session, at); err != nil || unwanted {
		return err
	}
	newer, err := t.affect(`INSERT INTO shared_rows (host, name, agent, session, revision) VALUES (?1, ?2, ?3, ?4, ?5)
		ON CONFLICT DO UPDATE SET agent = ?3, session = ?4, revision = ?5 WHERE revision < ?5`, host, r.Name, r.Session.Agent, r.Session.ID, r.Revision)
	switch {
	case err != nil || !newer:
		return err
	case r.Entry != nil:
		return receiveEntry(t, host, *r.Entry)
	case r.Link != nil:
		return receiveLink(t, r.Session, *r.Link)
	}
	if err := t.exec(`DELETE FROM notes WHERE session = ? AND host = ? AND name = ?`, r.Session.ID, host, r.Name); err != nil || r.Note == nil {
		return err
	}
	return t.exec(`INSERT INTO notes (host, name, agent, session, key, stream, start, text, created_at) VALUES (?, ?, ?, ?, ?, 0, 0, ?, ?)`,
		host, r.Name, r.Session.Agent, r.Session.ID, r.Note.Event, strings.TrimSpace(r.Note.Text), r.Note.CreatedMillis)
}

// receiveLink leaves this machine's sessions alone, since their lineage decides which guards hold.
func receiveLink(t *tx, child event.SessionKey, to SharedLink) error {
	ours, err := scanValue[bool](t.queryRow(`SELECT EXISTS (SELECT 1 FROM sessions WHERE name IN (?2, ?3) AND agent = ?1 AND host = '')
		OR EXISTS (SELECT 1 FROM processes WHERE session = ?2 AND agent = ?1)`, child.Agent, child.ID, to.Parent))
	if err != nil || ours {
		return err
	}
	return link(t, child, to.Parent, to.Relation)
}
