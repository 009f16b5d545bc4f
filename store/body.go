package store

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"sync"

	"reins/internal/event"
	"reins/internal/record"
)

// Raw returns the record that an event came from, as it was logged.
func (s Events) Raw(ctx context.Context, e Event) ([]byte, error) {
	return s.readRaw(ctx, s.db, e.row.record)
}

// Body reads an event's content from its record. The text is as logged: see package safetext.
func (s Events) Body(ctx context.Context, e Event) (event.Body, error) {
	bodies, err := s.bodiesOf(ctx, e)
	if err != nil {
		return event.Body{}, err
	}
	// The summary is all there is when the event came from a decoder that this reins lacks.
	body := event.Body{Text: e.Summary}
	if e.row.part >= 0 && e.row.part < len(bodies) {
		body = bodies[e.row.part]
	}
	if e.row.attachment != "" {
		text, found, err := s.attachment(ctx, s.db, e.row.attachment)
		if found {
			body.Text = text
		}
		if err != nil {
			return event.Body{}, err
		}
	}
	redact(ctx, &body)
	return body, nil
}

// bodyCache keeps the bodies of the last record read, since one record can hold many events.
type bodyCache struct {
	mu     sync.Mutex
	record extent
	bodies []event.Body
}

func (s *database) bodiesOf(ctx context.Context, e Event) ([]event.Body, error) {
	s.bodies.mu.Lock()
	cached, bodies := s.bodies.record, s.bodies.bodies
	s.bodies.mu.Unlock()
	format, known := s.formats[e.Session.Agent]
	if !known {
		return nil, nil
	}
	if cached == e.row.record {
		return bodies, nil
	}
	raw, err := s.events().Raw(ctx, e)
	if err != nil {
		return nil, err
	}
	bodies = format.Bodies(e.layout, string(raw))
	s.bodies.mu.Lock()
	defer s.bodies.mu.Unlock()
	s.bodies.record, s.bodies.bodies = e.row.record, bodies
	return bodies, nil
}

func (s *database) attachment(ctx context.Context, db querier, name string) (text string, found bool, _ error) {
	var whole extent
	err := db.QueryRowContext(ctx, `SELECT id, min(size, ?) FROM streams WHERE attachment = ? ORDER BY host != '', id DESC LIMIT 1`,
		record.MaxSize, name).Scan(&whole.stream, &whole.size)
	if errors.Is(err, sql.ErrNoRows) {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	raw, err := s.readRaw(ctx, db, whole)
	return string(raw), err == nil, err
}

// WriteStream writes a stream's bytes exactly as they were read.
func (s Events) WriteStream(ctx context.Context, stream Stream, w io.Writer) error {
	return s.writeExtent(ctx, extent{stream.id, 0, stream.Size}, w)
}

// StreamHead returns up to so many of a stream's first bytes.
func (s Events) StreamHead(ctx context.Context, stream Stream, most int64) ([]byte, error) {
	return s.readRaw(ctx, s.db, extent{stream.id, 0, min(most, stream.Size)})
}

func (s *database) writeExtent(ctx context.Context, whole extent, w io.Writer) error {
	for at := whole.start; at < whole.end(); at += blockSize {
		raw, err := s.readRaw(ctx, s.db, extent{whole.stream, at, min(blockSize, whole.end()-at)})
		if err != nil {
			return err
		}
		if _, err := w.Write(raw); err != nil {
			return err
		}
	}
	return nil
}
