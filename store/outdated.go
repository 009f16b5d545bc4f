package store

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"reins/internal/event"
)

// A session that an older decoder read is outdated. It stays as it is, and can be read, until one
// transaction replaces all that was derived for it.

const (
	// largestReplacement bounds such a transaction, in raw bytes. The rest of a longer session follows in steps.
	largestReplacement = 64 << 20
	// leastSessionCost is what a session counts for in raw bytes, since an empty one takes time too.
	leastSessionCost = 32 << 10
)

const fromOutdated = ` FROM json_each(?1) f CROSS JOIN sessions s ON s.agent = f.key AND s.format_version < f.value `

func (s *database) formatVersions() (string, error) {
	versions := map[event.Agent]int{}
	for agent, format := range s.formats {
		versions[agent] = format.Version()
	}
	return toJSON(versions)
}

func (s *database) isOutdated(agent event.Agent, version int) bool {
	format, known := s.formats[agent]
	return known && version < format.Version()
}

// Outdated counts the sessions that have yet to be derived again after an upgrade.
func (s Ingest) Outdated(ctx context.Context) (int, error) {
	versions, err := s.formatVersions()
	if err != nil {
		return 0, err
	}
	return scanValue[int](s.db.QueryRowContext(ctx, `SELECT count(*)`+fromOutdated, versions))
}

// OutdatedGroup is some outdated sessions, for one call of DeriveAgain.
type OutdatedGroup []event.SessionKey

// OutdatedGroups lists the outdated sessions, the latest first, in groups of at most so many raw
// bytes. A session that is larger makes a group of its own, after all the others.
func (s Ingest) OutdatedGroups(ctx context.Context, size int64) ([]OutdatedGroup, error) {
	versions, err := s.formatVersions()
	if err != nil {
		return nil, err
	}
	var groups []OutdatedGroup
	var room int64
	err = eachRow(ctx, s.db, func(row scanner) error {
		var key event.SessionKey
		var cost int64
		if err := row.Scan(&key.Agent, &key.ID, &cost); err != nil {
			return err
		}
		if cost > room {
			groups, room = append(groups, nil), size
		}
		groups[len(groups)-1], room = append(groups[len(groups)-1], key), room-cost
		return nil
	}, `SELECT s.agent, s.name, max(?2, (SELECT coalesce(sum(size), 0) FROM streams WHERE session = s.id)) AS cost`+fromOutdated+
		`ORDER BY cost > ?3, s.updated_at DESC`, versions, leastSessionCost, size)
	return groups, err
}

// DeriveAgain brings sessions up to date. It passes over those that another process has done meanwhile.
func (s Ingest) DeriveAgain(ctx context.Context, sessions OutdatedGroup) error {
	began := time.Now()
	var batches []*Batch
	for _, session := range sessions {
		decoded, err := s.decodeOutdated(ctx, session)
		if err != nil {
			return err
		}
		batches = append(batches, decoded...)
	}
	err := s.commitReplacing(ctx, sessions, batches)
	for _, session := range sessions {
		if err == nil {
			err = s.deriveSession(ctx, session)
		}
	}
	slog.Debug("derived again", "sessions", len(sessions), "took", time.Since(began), "error", err)
	return err
}

// decodeOutdated decodes a session from its start, up to largestReplacement.
func (s Ingest) decodeOutdated(ctx context.Context, session event.SessionKey) (batches []*Batch, _ error) {
	streams, err := s.AllStreams(ctx, session)
	if err != nil {
		return nil, err
	}
	room := int64(largestReplacement)
	for _, stream := range slices.DeleteFunc(streams, func(t Stream) bool { return !s.isOutdated(session.Agent, t.version) }) {
		stream.decoded, stream.progress = 0, progress{}
		for batch, err := range s.decodeArchived(ctx, stream) {
			if err != nil {
				return nil, err
			}
			batches, room = append(batches, batch), room-batch.Size()
			if room <= 0 {
				return batches, nil
			}
		}
	}
	return batches, nil
}

func (d *derivation) clearOutdated(key event.SessionKey) error {
	sessions, err := collect(d.ctx, d, scanValue[int64], `SELECT id FROM sessions WHERE name = ? AND agent = ?`, key.ID, key.Agent)
	if err != nil || len(sessions) == 0 { // it may have been forgotten
		return err
	}
	session, err := d.session(sessions[0])
	if err != nil || !d.store.isOutdated(key.Agent, session.version) {
		return err
	}
	err = d.clear(session)
	session.chargedFrom = 1 // a running total may have counted the calls that are now gone
	return err
}
