package store

import (
	"context"
	"encoding/json"
	"time"

	"reins/internal/event"
)

// SilentAfter is how long a machine's word on its processes holds.
const SilentAfter = 20 * time.Second

// Machine is what another machine last said of itself.
type Machine struct {
	Host event.Host
	// HeardAt is by this machine's clock.
	HeardAt time.Time
	// Gone says that the hub no longer has its state.
	Gone           bool
	AcceptsActions bool
	// Sees lists the agents whose processes it can look for.
	Sees []event.Agent
	// Digest stands for all that it said, so that a repetition need not be saved.
	Digest string
}

// Silent reports whether what the machine said is too old to go by. So is a time far ahead, after a clock was set back.
func (m Machine) Silent(now time.Time) bool { return m.Gone || now.Sub(m.HeardAt).Abs() > SilentAfter }

// LiveSession is what a machine said of a session that runs there, or has crashed.
type LiveSession struct {
	Host    event.Host
	Session event.SessionKey
	// State is JSON that package observe defines.
	State []byte
	// Logged says that the archive has events of it, and LogHost is its Session.Host. Save ignores both.
	Logged  bool
	LogHost event.Host
}

// Save replaces all that is known of a machine. A session that is forgotten here is left out.
func (s Live) Save(ctx context.Context, m Machine, sessions []LiveSession) error {
	sees, err := toJSON(m.Sees)
	if err != nil {
		return err
	}
	return s.writeWith(ctx, killSafe, func(t *tx) error {
		err := t.exec(`INSERT OR REPLACE INTO live_machines (host, heard_at, gone, accepts_actions, sees, digest) VALUES (?, ?, 0, ?, ?, ?)`,
			m.Host, m.HeardAt.UnixMilli(), m.AcceptsActions, sees, m.Digest)
		if err != nil {
			return err
		}
		if err := t.exec(`DELETE FROM live_sessions WHERE host = ?`, m.Host); err != nil {
			return err
		}
		for _, live := range sessions {
			err := t.exec(`INSERT OR REPLACE INTO live_sessions (host, agent, session, state) SELECT ?, ?, ?, ?
				WHERE NOT EXISTS (SELECT 1 FROM tombstones WHERE digest = ?)`,
				m.Host, live.Session.Agent, live.Session.ID, string(live.State), tombstone("", live.Session))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Heard notes that machines have said the same again. That is no news, so it does not signal Changes.
func (s Live) Heard(ctx context.Context, at map[event.Host]time.Time) error {
	return s.writer.transact(ctx, killSafe, func(t *tx) error {
		for host, heard := range at {
			if err := t.exec(`UPDATE live_machines SET heard_at = ? WHERE host = ?`, heard.UnixMilli(), host); err != nil {
				return err
			}
		}
		return nil
	})
}

// MarkGone drops a machine's sessions, and keeps when it was last heard.
func (s Live) MarkGone(ctx context.Context, host event.Host) error {
	return s.writeWith(ctx, killSafe, func(t *tx) error {
		if err := t.exec(`UPDATE live_machines SET gone = 1 WHERE host = ?`, host); err != nil {
			return err
		}
		return t.exec(`DELETE FROM live_sessions WHERE host = ?`, host)
	})
}

// Machines lists the other machines that were ever heard, by name.
func (s Live) Machines(ctx context.Context) ([]Machine, error) {
	return collect(ctx, s.db, func(row scanner) (Machine, error) {
		var m Machine
		var heard int64
		var sees []byte
		if err := row.Scan(&m.Host, &heard, &m.Gone, &m.AcceptsActions, &sees, &m.Digest); err != nil {
			return m, err
		}
		m.HeardAt = fromMillis(heard)
		return m, json.Unmarshal(sees, &m.Sees)
	}, `SELECT host, heard_at, gone, accepts_actions, sees, digest FROM live_machines ORDER BY host`)
}

// Sessions returns what all machines last said, those that have fallen silent included.
func (s Live) Sessions(ctx context.Context) ([]LiveSession, error) {
	return collect(ctx, s.db, func(row scanner) (LiveSession, error) {
		var live LiveSession
		err := row.Scan(&live.Host, &live.Session.Agent, &live.Session.ID, &live.State, &live.Logged, &live.LogHost)
		return live, err
	}, `SELECT l.host, l.agent, l.session, l.state, coalesce(s.last_seq, 0) > 0, coalesce(s.host, '')
		FROM live_sessions l LEFT JOIN sessions s ON s.name = l.session AND s.agent = l.agent ORDER BY l.host`)
}
