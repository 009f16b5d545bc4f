package store

import (
	"bytes"
	"cmp"
	"slices"

	"reins/internal/event"
)

// Several machines can have a log of one session: after it was restored elsewhere, or in a home that they
// share. Each one's bytes are kept apart. The session belongs to the machine whose log goes furthest,
// and another machine's log adds to one that was read here only if it carries that one on.

// takesEvents settles the session's host and directory, and reports whether what the batch decoded counts.
func (d *derivation) takesEvents(session *sessionRow, stream int64, batch *Batch) (bool, error) {
	from := batch.after.Host
	var host event.Host
	var movedTo string
	err := d.queryRow(`SELECT host, moved_to FROM sessions WHERE id = ?`, session.id).Scan(&host, &movedTo)
	session.Facts.Cwd = cmp.Or(movedTo, session.Facts.Cwd)
	if err == nil && host != from {
		host, err = d.settleHost(session)
	}
	switch {
	case err != nil || from == "":
		return true, err
	case host == "":
		return false, d.countRepeats(session, stream, batch)
	}
	overtaken, err := scanValue[bool](d.queryRow(`SELECT EXISTS (SELECT 1 FROM streams WHERE path = ? AND session = ? AND generation > ? AND decoded > 0)`,
		batch.after.Path, session.id, batch.after.Generation))
	if overtaken && len(batch.chunks) > 0 {
		d.disordered[session.id] = session
	}
	return true, err
}

// countRepeats keeps the keys of a stream's later records right, in case those count.
func (d *derivation) countRepeats(session *sessionRow, stream int64, batch *Batch) error {
	edits := &eventEdits{derivation: d, session: session}
	for _, next := range batch.steps {
		if next.keyless {
			if err := edits.countRepeat(&eventRow{key: next.row.key, record: extent{stream: stream}}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *derivation) settleHost(session *sessionRow) (event.Host, error) {
	streams, err := collect(d.ctx, d, scanStream, selectStreams+`WHERE t.session = ?
		ORDER BY t.description ->> 'side' IS NOT NULL, t.sort_key DESC, t.size DESC, t.host != '', t.id`, session.id)
	if err != nil || len(streams) == 0 {
		return "", err
	}
	furthest := streams[0]
	if at := slices.IndexFunc(streams, func(t Stream) bool { return t.Host == "" }); at > 0 && streams[at].Order == furthest.Order && streams[at].Side == furthest.Side {
		if continued, err := d.carriesOn(furthest, streams[at]); err != nil {
			return "", err
		} else if !continued {
			furthest = streams[at]
		}
	}
	changed, err := d.affect(`UPDATE sessions SET host = ?1 WHERE id = ?2 AND host != ?1`, furthest.Host, session.id)
	session.changed = session.changed || changed
	return furthest.Host, err
}

// carriesOn compares the end of a log with the same place in a longer one.
func (d *derivation) carriesOn(longer, own Stream) (bool, error) {
	size := min(own.Size, 64<<10)
	ours, err := d.store.readRaw(d.ctx, d.tx, extent{own.id, own.Size - size, size})
	if err != nil {
		return false, err
	}
	theirs, err := d.store.readRaw(d.ctx, d.tx, extent{longer.id, own.Size - size, size})
	return bytes.Equal(ours, theirs), err
}
