package store

import (
	"context"
	"errors"

	"reins/internal/event"
)

// List says what a machine has sent of one session. It outlasts the bytes on the hub, so that a
// machine that was away can tell what it lacks.
type List struct {
	Session event.SessionKey `json:"session"`
	// Sizes has the bytes of each stream, and under rowsOfSession the sum of the rows' revisions.
	Sizes map[StreamName]int64 `json:"sizes"`
	// Position is how far the hub's log had come. Whoever has read that far has seen all that is listed.
	Position HubPosition `json:"position"`

	id int64
}

// rowsOfSession stands for a session's shared rows among its streams. Their sum rises with every change to one.
const rowsOfSession StreamName = ""

// Validate refuses a list that no reins would have sent.
func (l List) Validate() error {
	for name := range l.Sizes {
		if name != rowsOfSession && !validName(l.Session, name) {
			return errors.New("a list names a log of another session")
		}
	}
	if !validKey(l.Session) || l.Position > 1<<62 {
		return errors.New("a list lacks its session or its position")
	}
	return nil
}

// UnsentLists returns up to so many of the lists that are out of date on the hub, without their Position.
func (s Fleet) UnsentLists(ctx context.Context, most int) ([]List, error) {
	lists, err := collect(ctx, s.db, func(row scanner) (List, error) {
		l := List{Sizes: map[StreamName]int64{}}
		var rows int64
		err := row.Scan(&l.id, &l.Session.Agent, &l.Session.ID, &rows)
		l.Sizes[rowsOfSession] = rows
		return l, err
	}, `SELECT id, agent, session, (SELECT coalesce(sum(revision), 0) FROM shared_rows r
			WHERE r.session = u.session AND r.agent = u.agent AND host = '' AND sent)
		FROM unlisted u ORDER BY id LIMIT ?`, most)
	for _, l := range lists {
		err = errors.Join(err, eachRow(ctx, s.db, func(row scanner) error {
			var id, firstSeen, sent int64
			err := row.Scan(&id, &firstSeen, &sent)
			l.Sizes[ownName(l.Session, id, firstSeen)] = sent
			return err
		}, `SELECT id, first_seen, sent FROM streams WHERE session = (SELECT id FROM sessions WHERE name = ? AND agent = ?) AND sent > 0`,
			l.Session.ID, l.Session.Agent))
	}
	return lists, err
}

// MarkListed records that the hub has acknowledged lists.
func (s Fleet) MarkListed(ctx context.Context, lists []List) error {
	ids := make([]int64, len(lists))
	for i, l := range lists {
		ids[i] = l.id
	}
	return s.keepBooks(ctx, func(t *tx) error {
		return t.exec(`DELETE FROM unlisted WHERE id IN (SELECT value FROM json_each(?))`, idList(ids))
	})
}

// heldOfExpected is how much is here of a row e of the table expected.
const heldOfExpected = `coalesce(iif(e.stream = '',
	(SELECT CAST(total(revision) AS INTEGER) FROM shared_rows r WHERE r.session = e.session AND r.agent = e.agent AND r.host = e.host),
	(SELECT size FROM streams t WHERE t.host = e.host AND t.name = e.stream AND t.host != '')), 0)`

// Expect notes what lists that passed Validate say, as far as it is not here yet.
func (s Fleet) Expect(ctx context.Context, lists []Received[List]) error {
	if len(lists) == 0 {
		return nil
	}
	return s.keepBooks(ctx, func(t *tx) error {
		for _, l := range lists {
			if err := expect(t, l.Host, l.Value); err != nil {
				return err
			}
		}
		return nil
	})
}

func expect(t *tx, host event.Host, l List) error {
	if unwanted, err := isUnwanted(t.ctx, t, host, l.Session, l.Position); err != nil || unwanted {
		return err
	}
	for name, size := range l.Sizes {
		// The sum of the rows falls when a steer moves on to a successor.
		if err := t.exec(`INSERT INTO expected (host, agent, session, stream, size, position) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
			ON CONFLICT DO UPDATE SET size = iif(stream = '', ?5, max(size, ?5)), position = ?6`,
			host, l.Session.Agent, l.Session.ID, name, size, int64(l.Position)); err != nil {
			return err
		}
	}
	return t.exec(`DELETE FROM expected AS e WHERE session = ? AND size <= `+heldOfExpected, l.Session.ID)
}

// DropFilledGaps keeps Gaps cheap.
func (s Fleet) DropFilledGaps(ctx context.Context) error {
	const filled = ` FROM expected AS e WHERE size <= ` + heldOfExpected
	if some, err := scanValue[bool](s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1`+filled+`)`)); err != nil || !some {
		return err
	}
	return s.keepBooks(ctx, func(t *tx) error { return t.exec(`DELETE` + filled) })
}

// Gap is what another machine has sent, and is not here.
type Gap struct {
	Host    event.Host       `json:"-"`
	Session event.SessionKey `json:"session"`
	// Stream lacks its bytes From one offset To another. If it is empty, journal rows or notes are lacking.
	Stream StreamName `json:"stream"`
	From   int64      `json:"from"`
	To     int64      `json:"-"`
	// Missing says that it is no longer on its way: only its owner can send it again.
	Missing bool `json:"-"`
}

// Gaps lists them by machine and session.
func (s Fleet) Gaps(ctx context.Context) ([]Gap, error) {
	return collect(ctx, s.db, func(row scanner) (Gap, error) {
		var g Gap
		err := row.Scan(&g.Host, &g.Session.Agent, &g.Session.ID, &g.Stream, &g.From, &g.To, &g.Missing)
		if g.Stream == rowsOfSession {
			g.From, g.To = 0, 0
		}
		return g, err
	}, `SELECT host, agent, session, stream, `+heldOfExpected+` AS held, size, position <= coalesce((SELECT log_position FROM hub), 0)
		FROM expected e WHERE held < size ORDER BY host, session, stream`)
}

// Decodes reports whether this reins knows an agent.
func (s Fleet) Decodes(agent event.Agent) bool { return s.formats[agent] != nil }

// SendAgain marks as unsent what another machine lacks of this one's sessions.
func (s Fleet) SendAgain(ctx context.Context, gaps []Gap) error {
	return s.writeWith(ctx, killSafe, func(t *tx) (err error) {
		for _, g := range gaps {
			if g.Stream == rowsOfSession {
				err = t.exec(`UPDATE shared_rows SET sent = 0 WHERE session = ? AND agent = ? AND host = ''`, g.Session.ID, g.Session.Agent)
			} else {
				err = t.exec(`UPDATE streams SET sent = min(sent, ?1) WHERE session = (SELECT id FROM sessions WHERE name = ?2 AND agent = ?3)
					AND host = '' AND format('%s-%d-%d', ?4, id, first_seen) = ?5`, max(g.From, 0), g.Session.ID, g.Session.Agent, DigestOf(g.Session), g.Stream)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
