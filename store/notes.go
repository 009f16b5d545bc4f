package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"reins/internal/event"
)

// Note is the operator's remark on an event. One without text is a bookmark.
type Note struct {
	ID      int64
	Session event.SessionKey
	// Seq is the event's number now: the note stays with the event when a rebuild renumbers it.
	Seq       int
	Text      string
	CreatedAt time.Time

	anchor Anchor
}

// Add puts a note on the event at seq, or a bookmark if text is blank. It returns ErrNotFound
// if there is no such event.
func (s Notes) Add(ctx context.Context, key event.SessionKey, seq int, text string) (Note, error) {
	return s.AddDated(ctx, key, seq, text, time.Now())
}

// AddDated is Add for a note that was written at another time.
func (s Notes) AddDated(ctx context.Context, key event.SessionKey, seq int, text string, written time.Time) (Note, error) {
	e, err := s.events().Get(ctx, key, seq)
	if err != nil {
		return Note{}, err
	}
	note := Note{Session: key, Seq: seq, Text: strings.TrimSpace(text), CreatedAt: fromMillis(toMillis(written)), anchor: e.Anchor}
	err = s.writeAbout(ctx, key, func(t *tx) error {
		return t.queryRow(`INSERT INTO notes (agent, session, key, stream, start, text, created_at)
			VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id`, key.Agent, key.ID,
			e.Anchor.Key, e.Anchor.Stream, e.Anchor.Offset, note.Text, toMillis(note.CreatedAt)).Scan(&note.ID)
	})
	return note, err
}

// Remove removes one of a session's notes, or returns ErrNotFound.
func (s Notes) Remove(ctx context.Context, key event.SessionKey, id int64) error {
	return s.write(ctx, func(t *tx) error {
		removed, err := t.affect(`DELETE FROM notes WHERE id = ? AND session = ? AND agent = ?`, id, key.ID, key.Agent)
		if err == nil && !removed {
			err = fmt.Errorf("note %d of session %s: %w", id, key.ID, ErrNotFound)
		}
		return err
	})
}

// List returns a session's notes and bookmarks, or with the zero key those of all sessions, in the
// order in which they were written.
func (s Notes) List(ctx context.Context, key event.SessionKey) ([]Note, error) {
	var where conditions
	where.addIf(!key.IsZero(), `session = ? AND agent = ?`, key.ID, key.Agent)
	notes, err := s.readNotes(ctx, where)
	for i := 0; err == nil && i < len(notes); i++ {
		notes[i].Seq, err = s.events().SeqOf(ctx, notes[i].Session, notes[i].anchor)
	}
	return notes, err
}

// readNotes leaves Seq to the caller.
func (s *database) readNotes(ctx context.Context, where conditions) ([]Note, error) {
	return collect(ctx, s.db, func(row scanner) (Note, error) {
		var n Note
		var created int64
		err := row.Scan(&n.ID, &n.Session.Agent, &n.Session.ID, &n.anchor.Key, &n.anchor.Stream, &n.anchor.Offset, &n.Text, &created)
		n.CreatedAt = fromMillis(created)
		return n, err
	}, `SELECT id, agent, session, key, stream, start, text, created_at FROM notes`+where.String()+` ORDER BY created_at, id`, where.args...)
}
