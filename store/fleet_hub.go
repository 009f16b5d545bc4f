package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"reins/internal/event"
	"reins/internal/lease"
)

// HubPosition is the number of a message in one of the hub's streams.
type HubPosition uint64

// Hub is how far the archive has come with its hub.
type Hub struct {
	// Archive tells this archive from others that have had one of its names.
	Archive string
	// Identity changes when the hub's streams are made anew.
	Identity string
	// Cards counts what this machine has told the hub of itself. If the hub's count differs, one of the two has lost data.
	Cards int64
	// Log and Lists are how far the hub's streams have been read.
	Log, Lists HubPosition
	// Problem is why the last connection failed. Since is when that began, or else when the connection was made.
	Problem string
	Since   time.Time
}

// keepBooks is a write that changes nothing which a reader shows, so it does not signal Changes.
func (s Fleet) keepBooks(ctx context.Context, change func(*tx) error) error {
	return s.writer.transact(ctx, killSafe, func(t *tx) error {
		if err := lease.Check(ctx); err != nil {
			return err
		}
		return change(t)
	})
}

// Hub returns the zero value for an archive that has never had one.
func (s Fleet) Hub(ctx context.Context) (Hub, error) {
	var h Hub
	var since int64
	err := s.db.QueryRowContext(ctx, `SELECT archive, identity, cards, log_position, list_position, problem, since FROM hub`).
		Scan(&h.Archive, &h.Identity, &h.Cards, &h.Log, &h.Lists, &h.Problem, &since)
	if errors.Is(err, sql.ErrNoRows) {
		return h, nil
	}
	h.Since = fromMillis(since)
	return h, err
}

// SetProblem records why the hub cannot be used or, with "", that it can.
func (s Fleet) SetProblem(ctx context.Context, problem string) error {
	return s.writeOne(ctx, killSafe, `INSERT INTO hub (id, problem, since) VALUES (1, ?1, ?2)
		ON CONFLICT DO UPDATE SET problem = ?1, since = iif(problem != '' AND ?1 != '', since, ?2)`, problem, s.clock.Now().UnixMilli())
}

// StartOver has everything sent and read again, for a new name, or a hub that is new or has lost data.
// What is here already stays. end is how far the hub's log has come.
func (s Fleet) StartOver(ctx context.Context, identity string, cards int64, end HubPosition) error {
	return s.write(ctx, func(t *tx) error {
		if err := t.exec(`INSERT INTO hub (id, identity, cards) VALUES (1, ?1, ?2)
			ON CONFLICT DO UPDATE SET identity = ?1, cards = ?2, log_position = 0, list_position = 0`, identity, cards); err != nil {
			return err
		}
		if err := t.exec(`UPDATE superseded SET sent = 0, position = iif(own, ?, 0)`, int64(end)); err != nil {
			return err
		}
		return t.script(`UPDATE streams SET sent = 0 WHERE sent > 0; UPDATE shared_rows SET sent = 0 WHERE sent;
			UPDATE withdrawals SET sent = 0; UPDATE expected SET position = 0; DELETE FROM unlisted`)
	})
}

// MeetServer has the lists read again if the hub has restarted since the last connection. It may have come back
// with older data, and given the positions that were read before to other messages.
func (s Fleet) MeetServer(ctx context.Context, id string) error {
	return s.keepBooks(ctx, func(t *tx) error {
		return t.exec(`UPDATE hub SET server = ?1, list_position = 0 WHERE server != ?1`, id)
	})
}

// SetCards records Hub.Cards.
func (s Fleet) SetCards(ctx context.Context, cards int64) error {
	return s.keepBooks(ctx, func(t *tx) error { return t.exec(`UPDATE hub SET cards = ?`, cards) })
}

// SetLogPosition records Hub.Log.
func (s Fleet) SetLogPosition(ctx context.Context, at HubPosition) error {
	return s.keepBooks(ctx, func(t *tx) error { return t.exec(`UPDATE hub SET log_position = ?`, int64(at)) })
}

// SetListPosition records Hub.Lists.
func (s Fleet) SetListPosition(ctx context.Context, at HubPosition) error {
	return s.keepBooks(ctx, func(t *tx) error { return t.exec(`UPDATE hub SET list_position = ?`, int64(at)) })
}

// Member is what another machine last said of its sending.
type Member struct {
	Host event.Host
	// HeardAt is by this machine's clock.
	HeardAt                  time.Time
	AcceptsActions, SendOnly bool
	// UnsentBytes had yet to reach the hub.
	UnsentBytes int64
	// Retired says that the machine goes by another name now.
	Retired bool
}

// SaveMembers replaces what is known of some machines.
func (s Fleet) SaveMembers(ctx context.Context, members []Member) error {
	return s.keepBooks(ctx, func(t *tx) error {
		for _, m := range members {
			if err := t.exec(`INSERT OR REPLACE INTO members (host, heard_at, accepts_actions, send_only, unsent_bytes, retired)
				VALUES (?, ?, ?, ?, ?, ?)`, m.Host, m.HeardAt.UnixMilli(), m.AcceptsActions, m.SendOnly, m.UnsentBytes, m.Retired); err != nil {
				return err
			}
		}
		return nil
	})
}

// Members lists the other machines, by name.
func (s Fleet) Members(ctx context.Context) ([]Member, error) {
	return collect(ctx, s.db, func(row scanner) (Member, error) {
		var m Member
		var heard int64
		err := row.Scan(&m.Host, &heard, &m.AcceptsActions, &m.SendOnly, &m.UnsentBytes, &m.Retired)
		m.HeardAt = fromMillis(heard)
		return m, err
	}, `SELECT host, heard_at, accepts_actions, send_only, unsent_bytes, retired FROM members ORDER BY host`)
}
