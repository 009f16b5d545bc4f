package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"

	"reins/internal/event"
)

// Piece is some bytes of a stream on their way to other machines. It has all that is needed to begin the stream there.
type Piece struct {
	Session    event.SessionKey `json:"session"`
	Name       StreamName       `json:"name"`
	Log        event.Stream     `json:"log"`
	Attachment string           `json:"attachment,omitempty"`
	Path       string           `json:"path"`
	Generation int              `json:"generation,omitempty"`
	// FirstSeen is the stream's, and Seen is for those of its records that have no time. Both are in Unix milliseconds.
	FirstSeen int64 `json:"first_seen"`
	Seen      int64 `json:"seen"`
	Offset    int64 `json:"offset"`
	// AtEnd says that the stream had no more.
	AtEnd bool   `json:"at_end,omitempty"`
	Data  []byte `json:"-"`

	stream int64
}

func (p Piece) end() int64 { return p.Offset + int64(len(p.Data)) }

// SessionDigest names a session without telling its id.
type SessionDigest string

// DigestOf returns the name that a session has in the hub's subjects.
func DigestOf(key event.SessionKey) SessionDigest { return SessionDigest(tombstone("", key)) }

// ownName has the time as well as the id, since an archive that is made anew counts its ids from 1 again.
func ownName(key event.SessionKey, id, firstSeen int64) StreamName {
	return StreamName(fmt.Sprintf("%s-%d-%d", DigestOf(key), id, firstSeen))
}

// unsentStream is a stream of which the hub lacks the end.
type unsentStream struct {
	extent
	session event.SessionKey
	path    string
}

// unsent lists those that may leave this machine, of the most recently active sessions first.
func (s Fleet) unsent(ctx context.Context) ([]unsentStream, error) {
	streams, err := collect(ctx, s.db, func(row scanner) (u unsentStream, _ error) {
		err := row.Scan(&u.stream, &u.start, &u.size, &u.session.Agent, &u.session.ID, &u.path)
		return u, err
	}, `SELECT t.id, t.sent, t.size - t.sent, s.agent, s.name, t.path FROM streams t INDEXED BY streams_unsent CROSS JOIN sessions s ON s.id = t.session
		WHERE t.host = '' AND t.sent < t.size ORDER BY s.updated_at DESC, s.id, t.sort_key, t.id`)
	streams = slices.DeleteFunc(streams, func(u unsentStream) bool {
		excluded, unread := s.excludes(ctx, u.session)
		err = errors.Join(err, unread)
		return excluded || s.privacy().Excludes(u.path)
	})
	return streams, err
}

// excludes reports whether a session, or one that it is a subagent of, ran here in an excluded folder.
// One that is not in the archive may yet turn out to.
func (s Fleet) excludes(ctx context.Context, key event.SessionKey) (bool, error) {
	if !s.privacy().HasExclusions() {
		return false, nil
	}
	dirs, err := collect(ctx, s.db, scanValue[string], `WITH RECURSIVE line (dir, parent, relation) AS (
			SELECT iif(host = '', cwd, ''), parent, relation FROM sessions WHERE name = ?1 AND agent = ?2
			UNION SELECT iif(s.host = '', s.cwd, ''), s.parent, s.relation FROM line l CROSS JOIN sessions s
			WHERE l.relation = 'subagent' AND s.name = l.parent AND s.agent = ?2)
		SELECT dir FROM line`, key.ID, key.Agent)
	return err != nil || len(dirs) == 0 || slices.ContainsFunc(dirs, s.privacy().Excludes), err
}

// UnsentBytes counts the bytes of this machine's logs that the hub does not have yet.
func (s Fleet) UnsentBytes(ctx context.Context) (total int64, _ error) {
	streams, err := s.unsent(ctx)
	for _, u := range streams {
		total += u.size
	}
	return total, err
}

// UnsentPieces yields what the hub does not have yet, each stream's in order.
func (s Fleet) UnsentPieces(ctx context.Context) iter.Seq2[Piece, error] {
	return func(yield func(Piece, error) bool) {
		streams, err := s.unsent(ctx)
		if err != nil {
			yield(Piece{}, err)
			return
		}
		for _, u := range streams {
			for at := u.start; at < u.end(); {
				piece, err := s.pieceAt(ctx, u.stream, at)
				if errors.Is(err, sql.ErrNoRows) { // it was forgotten just now
					break
				}
				if !yield(piece, err) || err != nil {
					return
				}
				at = piece.end()
			}
		}
	}
}

// pieceAt ends a piece with its block, or where the time of arrival changes.
func (s Fleet) pieceAt(ctx context.Context, id, offset int64) (Piece, error) {
	t, err := scanStream(s.db.QueryRowContext(ctx, selectStreams+`WHERE t.id = ?`, id))
	if err != nil {
		return Piece{}, err
	}
	p := Piece{Session: t.Session, Name: ownName(t.Session, id, t.firstSeen), Log: t.Stream, Attachment: t.Attachment, Path: t.Path,
		Generation: t.Generation, FirstSeen: t.firstSeen, Seen: t.firstSeen, Offset: offset, stream: id}
	end := t.Size
	err = eachRow(ctx, s.db, func(row scanner) error { return row.Scan(&end, &p.Seen) },
		`SELECT up_to, time FROM arrivals WHERE stream = ? AND up_to > ? ORDER BY up_to LIMIT 1`, id, offset)
	if err != nil {
		return p, err
	}
	end = min(end, t.Size, offset-offset%blockSize+blockSize)
	p.AtEnd = end == t.Size
	p.Data, err = s.readRaw(ctx, s.db, extent{id, offset, end - offset})
	return p, err
}

// MarkSent records that the hub has acknowledged these. What has changed or was asked for meanwhile stays unsent.
func (s Fleet) MarkSent(ctx context.Context, pieces []Piece, rows []SharedRow) error {
	return s.keepBooks(ctx, func(t *tx) error {
		sessions := map[event.SessionKey]bool{}
		for _, p := range pieces {
			marked, err := t.affect(`UPDATE streams SET sent = ? WHERE id = ? AND sent = ?`, p.end(), p.stream, p.Offset)
			if err != nil {
				return err
			}
			sessions[p.Session] = sessions[p.Session] || marked
		}
		for _, r := range rows {
			marked, err := t.affect(`UPDATE shared_rows SET sent = 1 WHERE host = '' AND name = ? AND revision = ?`, r.Name, r.Revision)
			if err != nil {
				return err
			}
			sessions[r.Session] = sessions[r.Session] || marked
		}
		for key, marked := range sessions {
			if !marked { // it may have been forgotten
				continue
			}
			if err := t.exec(`INSERT OR REPLACE INTO unlisted (agent, session) VALUES (?, ?)`, key.Agent, key.ID); err != nil {
				return err
			}
		}
		return nil
	})
}

// AllSent reports whether the hub has all of this machine's bytes and rows, and knows of all that it forgot or superseded.
func (s Fleet) AllSent(ctx context.Context) (bool, error) {
	bytes, err := s.UnsentBytes(ctx)
	rows, unread := s.UnsentRows(ctx, 1)
	withdrawals, unlisted := s.UnsentWithdrawals(ctx)
	superseded, unknown := s.UnsentSuperseded(ctx, 1)
	return bytes == 0 && len(rows)+len(withdrawals)+len(superseded) == 0, errors.Join(err, unread, unlisted, unknown)
}
