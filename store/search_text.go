package store

import (
	"context"
	"database/sql"
	"unsafe"

	"reins/internal/event"
	"reins/internal/secret"
)

// textReader reads the texts of a scan on one goroutine. It passes by the caches, which a scan would only empty.
type textReader struct {
	*database
	matches func(text string) bool
	// plain holds chunk, and joined a record that lies in several. Both are used again and again,
	// so a text is valid only while it is visited.
	chunk         extent
	plain, joined []byte
}

// eachText visits the text that Events.Body gives for each candidate. They lie in one stream, in order.
func (r *textReader) eachText(ctx context.Context, run []*candidate, stream streamFormat, visit func(*candidate, string)) error {
	var decoded extent
	var bodies []event.Body
	for _, c := range run {
		if c.record != decoded && stream.format != nil {
			raw, err := r.record(ctx, c.record)
			if err != nil {
				return err
			}
			decoded, bodies = c.record, nil
			if raw != "" {
				bodies = stream.format.Bodies(stream.layout, raw)
			}
		}
		switch {
		case c.attached || c.part < 0 || c.part >= len(bodies):
			if err := r.visitBody(ctx, c, visit); err != nil {
				return err
			}
		case redacts(ctx):
			visit(c, secret.Redact(bodies[c.part].Text))
		default:
			visit(c, bodies[c.part].Text)
		}
	}
	return nil
}

// visitBody takes the usual way, for the few events whose text is not in their record.
func (r *textReader) visitBody(ctx context.Context, c *candidate, visit func(*candidate, string)) error {
	events, err := r.eventsWithIDs(ctx, []int64{c.id})
	if err != nil || len(events) == 0 {
		return err
	}
	body, err := r.events().Body(ctx, events[0])
	if err == nil {
		visit(c, body.Text)
	}
	return err
}

// record returns "" if any of the bytes are missing or damaged, and leaves it to Events.Body to say so.
func (r *textReader) record(ctx context.Context, want extent) (string, error) {
	r.joined = r.joined[:0]
	for at := want.start; at < want.end(); at = r.chunk.end() {
		if found, err := r.seek(ctx, want.stream, at); !found {
			return "", err
		}
		piece := r.plain[at-r.chunk.start : min(want.end()-r.chunk.start, r.chunk.size)]
		if int64(len(piece)) == want.size {
			return unsafe.String(unsafe.SliceData(piece), len(piece)), nil
		}
		r.joined = append(r.joined, piece...)
	}
	return unsafe.String(unsafe.SliceData(r.joined), len(r.joined)), nil
}

// seek unpacks the chunk that holds a byte, unless it is at hand.
func (r *textReader) seek(ctx context.Context, stream, at int64) (found bool, _ error) {
	holds := func() bool { return r.chunk.stream == stream && r.chunk.start <= at && at < r.chunk.end() }
	if holds() {
		return true, nil
	}
	r.chunk = extent{}
	err := eachRow(ctx, r.db, func(row scanner) (err error) {
		var start int64
		var data sql.RawBytes
		if err := row.Scan(&start, &data); err != nil {
			return err
		}
		r.plain, err = decompressor().DecodeAll(data, r.plain[:0])
		if err == nil {
			r.chunk = extent{stream, start, int64(len(r.plain))}
		}
		return nil
	}, `SELECT start, data FROM chunks WHERE stream = ? AND start <= ? ORDER BY start DESC LIMIT 1`, stream, at)
	return holds(), err
}
