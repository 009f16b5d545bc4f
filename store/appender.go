package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/record"
	"reins/store/query"
)

// progress is the state of decoding after a stream's last decoded byte.
type progress struct {
	record.Position
	LastTime int64 `json:"last_time,omitempty"`
	// LastOffset is the AssumedOffset of LastTime.
	LastOffset time.Duration   `json:"last_offset,omitempty"`
	Decoder    json.RawMessage `json:"decoder,omitempty"`
	// Provisional is the key of the event that stands for a text line with no newline yet.
	Provisional int64 `json:"provisional,omitempty"`
}

// StreamName tells a machine's streams apart, wherever their files move.
type StreamName string

// Stream is one generation of one session's bytes from one path.
type Stream struct {
	event.Stream
	// Host is the machine that read it, or empty for this one. Another machine's Path is HOST:PATH.
	Host       event.Host
	Path       string
	Generation int
	Size       int64
	// Cursor is the source's own note of how far it has read.
	Cursor string

	id, firstSeen, decoded int64
	progress               progress
	// version is that of the format which derived the session.
	version int
	// name is what another machine calls its stream.
	name StreamName
	// behind says that the session belongs to another machine than the stream does.
	behind bool
}

const selectStreams = `SELECT t.id, s.agent, s.name, t.path, t.generation, t.description, coalesce(substr(t.attachment, length(s.agent) + 2), ''),
	t.first_seen, t.size, t.cursor, t.decoded, t.progress, s.format_version, t.host, t.name, t.host != s.host
	FROM streams t JOIN sessions s ON s.id = t.session `

func scanStream(row scanner) (Stream, error) {
	var s Stream
	var description, state []byte
	if err := row.Scan(&s.id, &s.Session.Agent, &s.Session.ID, &s.Path, &s.Generation, &description, &s.Attachment,
		&s.firstSeen, &s.Size, &s.Cursor, &s.decoded, &state, &s.version, &s.Host, &s.name, &s.behind); err != nil {
		return s, err
	}
	return s, errors.Join(json.Unmarshal(description, &s.Stream), json.Unmarshal(state, &s.progress))
}

// inDecodingOrder allows for another machine's generations arriving out of order.
const inDecodingOrder = ` ORDER BY t.sort_key, iif(t.host = '', t.id, (SELECT min(id) FROM streams WHERE path = t.path AND session = t.session)), t.generation`

// Streams returns the streams of a session that were read on this machine, in the order in which they are decoded.
func (s Ingest) Streams(ctx context.Context, session event.SessionKey) ([]Stream, error) {
	streams, err := s.AllStreams(ctx, session)
	return slices.DeleteFunc(streams, func(t Stream) bool { return t.Host != "" }), err
}

// AllStreams is Streams with those of other machines, whose paths name no file here.
func (s Ingest) AllStreams(ctx context.Context, session event.SessionKey) ([]Stream, error) {
	return collect(ctx, s.often, scanStream, selectStreams+`WHERE s.name = ? AND s.agent = ?`+inDecodingOrder, session.ID, session.Agent)
}

// LastStream returns the newest stream from a path, of the given session or, if that is "", of any.
func (s Ingest) LastStream(ctx context.Context, path, sessionID string) (_ Stream, found bool, _ error) {
	var row *sql.Row
	if sessionID == "" {
		row = s.often.QueryRowContext(ctx, selectStreams+`WHERE t.path = ? ORDER BY t.id DESC LIMIT 1`, path)
	} else {
		row = s.often.QueryRowContext(ctx, selectStreams+`WHERE t.path = ? AND t.session IN (SELECT id FROM sessions WHERE name = ?)
			ORDER BY t.id DESC LIMIT 1`, path, sessionID)
	}
	stream, err := scanStream(row)
	if errors.Is(err, sql.ErrNoRows) {
		return stream, false, nil
	}
	return stream, err == nil, err
}

// MoveStream records that a stream's file now has another path, where it has no stream yet.
func (s Ingest) MoveStream(ctx context.Context, stream Stream, path string) error {
	return s.writeWith(ctx, killSafe, func(t *tx) error {
		if err := t.exec(`DELETE FROM files WHERE path = ?`, stream.Path); err != nil {
			return err
		}
		// Sending its last byte again tells the other machines.
		return t.exec(`UPDATE OR IGNORE streams SET path = ?, sent = max(min(sent, size - 1), 0)
			WHERE path = ? AND session = (SELECT session FROM streams WHERE id = ?)`, path, stream.Path, stream.id)
	})
}

// Appender turns a stream's next bytes into batches. It does the work that needs no lock, so
// that it can run beside Commit. It is not safe for concurrent use.
type Appender struct {
	stream   Stream
	splitter *record.Splitter
	decoder  event.Decoder
	format   event.Format
	words    query.Distinct
	scratch  []byte
	changes  event.Changes
}

// Append carries on with a stream from LastStream, or starts one that has only its description,
// path and generation. Generations from one path count from zero.
func (s Ingest) Append(ctx context.Context, stream Stream) (*Appender, error) {
	// An older decoder's state may mean something else, so its session cannot wait for its turn.
	for stream.decoded < stream.Size || stream.id != 0 && s.isOutdated(stream.Session.Agent, stream.version) {
		if err := s.DeriveAgain(ctx, OutdatedGroup{stream.Session}); err != nil {
			return nil, err
		}
		fresh, err := scanStream(s.db.QueryRowContext(ctx, selectStreams+`WHERE t.id = ?`, stream.id))
		if errors.Is(err, sql.ErrNoRows) || err == nil && (fresh.Size != stream.Size || fresh.Cursor != stream.Cursor) {
			err = ErrConflict
		}
		if err != nil {
			return nil, err
		}
		stream = fresh
	}
	return s.newAppender(ctx, stream)
}

func (s *database) newAppender(ctx context.Context, stream Stream) (*Appender, error) {
	format, ok := s.formats[stream.Session.Agent]
	if !ok {
		return nil, fmt.Errorf("this reins has no decoder for the agent %q", stream.Session.Agent)
	}
	a := &Appender{stream: stream, format: format}
	if stream.Attachment != "" {
		return a, nil
	}
	a.decoder = format.NewDecoder(stream.Stream)
	if state := stream.progress.Decoder; state != nil {
		// Only another version's state fails to load, and then the session is derived again anyway.
		_ = json.Unmarshal(state, a.decoder)
	}
	at := stream.progress.Position
	pending, err := s.readRaw(ctx, s.db, extent{stream.id, at.Offset, stream.decoded - at.Offset})
	a.splitter = record.NewSplitter(stream.Framing, at, pending)
	return a, err
}

// Input is the next bytes of a stream.
type Input struct {
	Data []byte
	// Cursor is the source's cursor after Data.
	Cursor string
	// Seen is when the bytes were written, as near as is known.
	Seen time.Time
	// AtEnd says that the source has nothing more for now.
	AtEnd bool
}

// Prepare compresses and decodes the input. Batches must be committed in the order they were made.
func (a *Appender) Prepare(input Input) (*Batch, error) {
	seen := toMillis(input.Seen)
	if a.stream.firstSeen == 0 {
		a.stream.firstSeen = seen
	}
	batch, err := a.decode(input.Data, input.AtEnd, func(int64) int64 { return seen })
	if err != nil {
		return nil, err
	}
	batch.chunks, batch.seen = compress(a.stream.Size, input.Data), seen
	a.stream.Size, a.stream.Cursor = a.stream.decoded, input.Cursor
	batch.after = a.stream
	return batch, nil
}

// decode takes seenAt, which tells when the bytes up to an offset were first seen.
func (a *Appender) decode(data []byte, atEnd bool, seenAt func(upTo int64) int64) (*Batch, error) {
	batch := &Batch{before: a.stream, version: a.format.Version(), atEnd: atEnd}
	a.stream.decoded += int64(len(data))
	if a.decoder != nil {
		sink := &batchBuilder{Batch: batch, appender: a, seenAt: seenAt}
		a.splitter.Feed(data, sink)
		if atEnd {
			a.splitter.Pause(sink)
		}
		state, err := json.Marshal(a.decoder)
		if err != nil {
			return nil, fmt.Errorf("saving the decoder's state: %w", err)
		}
		a.stream.progress = progress{Position: a.splitter.Position, LastTime: a.stream.progress.LastTime,
			LastOffset: a.stream.progress.LastOffset, Decoder: state}
		if line, ok := a.splitter.Unfinished(); ok && atEnd {
			if err := sink.provisionally(line); err != nil {
				return nil, err
			}
		}
	}
	batch.after = a.stream
	return batch, nil
}
