package store

import (
	"context"
	"time"

	"reins/internal/event"
)

// Phone keeps the messages for the operator's phone, and the codes that replies to them must have.
type Phone struct{ *database }

// Phone returns that subject of the archive.
func (s *Store) Phone() Phone { return Phone{s.database} }

// PhoneMessage is one notification. Only its sender knows what Content means.
type PhoneMessage struct {
	ID       int64
	Session  event.SessionKey
	Occasion string
	Time     time.Time
	Content  string
	// UsedBy is the reply that used its code.
	UsedBy string
}

// Add queues a message, unless the session has had one for that occasion.
func (s Phone) Add(ctx context.Context, key event.SessionKey, occasion, content string) error {
	const kept = 7 * 24 * time.Hour
	now := s.clock.Now()
	return s.write(ctx, func(t *tx) error {
		if err := t.exec(`DELETE FROM phone_messages WHERE time < ?`, toMillis(now.Add(-kept))); err != nil {
			return err
		}
		if err := t.exec(`DELETE FROM phone_codes WHERE message NOT IN (SELECT id FROM phone_messages)`); err != nil {
			return err
		}
		return t.exec(`INSERT OR IGNORE INTO phone_messages (agent, session, occasion, time, content) VALUES (?, ?, ?, ?, ?)`,
			key.Agent, key.ID, occasion, toMillis(now), content)
	})
}

// Unsent returns the queue, oldest first.
func (s Phone) Unsent(ctx context.Context) ([]PhoneMessage, error) {
	return s.list(ctx, `WHERE NOT sent ORDER BY id`)
}

// MarkSent takes a message off the queue.
func (s Phone) MarkSent(ctx context.Context, id int64) error {
	return s.writeOne(ctx, durable, `UPDATE phone_messages SET sent = 1 WHERE id = ?`, id)
}

// AddCode gives a message another code, unless it has had its reply.
func (s Phone) AddCode(ctx context.Context, id int64, digest []byte) (added bool, _ error) {
	return s.update(ctx, `INSERT INTO phone_codes (digest, message) SELECT ?, id FROM phone_messages WHERE id = ? AND used_by = ''`, digest, id)
}

// UseCode reports true to only the first of all replies and processes that use any of a message's codes.
func (s Phone) UseCode(ctx context.Context, id int64, reply string) (first bool, _ error) {
	return s.update(ctx, `UPDATE phone_messages SET used_by = ? WHERE id = ? AND used_by = ''`, reply, id)
}

// WithCode returns the message that has this code, or the zero message.
func (s Phone) WithCode(ctx context.Context, digest []byte) (PhoneMessage, error) {
	return s.first(ctx, `WHERE id = (SELECT message FROM phone_codes WHERE digest = ?)`, digest)
}

// LastUnanswered returns the newest message whose code is unused, or the zero message.
func (s Phone) LastUnanswered(ctx context.Context) (PhoneMessage, error) {
	return s.first(ctx, `WHERE id IN (SELECT message FROM phone_codes) AND used_by = '' ORDER BY id DESC LIMIT 1`)
}

func (s Phone) update(ctx context.Context, statement string, args ...any) (changed bool, _ error) {
	err := s.write(ctx, func(t *tx) (err error) {
		changed, err = t.affect(statement, args...)
		return err
	})
	return changed && err == nil, err
}

func (s Phone) first(ctx context.Context, where string, args ...any) (PhoneMessage, error) {
	messages, err := s.list(ctx, where, args...)
	if len(messages) == 0 {
		return PhoneMessage{}, err
	}
	return messages[0], nil
}

func (s Phone) list(ctx context.Context, where string, args ...any) ([]PhoneMessage, error) {
	return collect(ctx, s.db, func(row scanner) (m PhoneMessage, _ error) {
		var millis int64
		err := row.Scan(&m.ID, &m.Session.Agent, &m.Session.ID, &m.Occasion, &millis, &m.Content, &m.UsedBy)
		m.Time = fromMillis(millis)
		return m, err
	}, `SELECT id, agent, session, occasion, time, content, used_by FROM phone_messages `+where, args...)
}
