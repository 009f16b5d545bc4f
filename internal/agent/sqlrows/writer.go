package sqlrows

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/event"
)

// Writer archives one session's rows together with a cursor of type C, which is saved as JSON.
type Writer[C any] struct {
	// At is the cursor. The source keeps it level with what it has added.
	At     C
	feed   agent.Feed
	stream event.Stream
	saved  string
	lines  []byte
}

// Resume returns a writer that stands where the session was left.
func Resume[C any](ctx context.Context, feed agent.Feed, session event.SessionKey) (*Writer[C], error) {
	w := &Writer[C]{feed: feed, stream: event.Stream{Session: session, Framing: event.FramingJSONLines}}
	var err error
	w.saved, err = feed.Cursor(ctx, session.ID)
	if err != nil || w.saved == "" {
		return w, err
	}
	if err := json.Unmarshal([]byte(w.saved), &w.At); err != nil {
		return nil, fmt.Errorf("read the cursor of session %s: %w", session.ID, err)
	}
	return w, nil
}

// Add queues a row as one line.
func (w *Writer[C]) Add(row Row) { w.lines = append(row.appendJSON(w.lines), '\n') }

// AddJSON queues an object as it stands. Any other text is wrapped in one.
func (w *Writer[C]) AddJSON(text string) {
	if !strings.HasPrefix(text, "{") || !gjson.Valid(text) {
		w.Add(Row{{"unreadable", text}})
		return
	}
	w.lines = append(append(w.lines, oneLine(text)...), '\n')
}

// AddIfChanged queues a row unless it is the one that left digest, which it updates.
func (w *Writer[C]) AddIfChanged(row Row, digest *string) {
	if now := row.Digest(); now != "" && now != *digest {
		*digest = now
		w.Add(row)
	}
}

// Full reports whether a page's worth of lines is queued.
func (w *Writer[C]) Full() bool { return len(w.lines) >= pageBytes }

// Flush archives the queued lines and the cursor, if either is new. It starts no empty session.
func (w *Writer[C]) Flush(ctx context.Context) error {
	cursor, err := json.Marshal(w.At)
	if err != nil || len(w.lines) == 0 && (w.saved == "" || w.saved == string(cursor)) {
		return err
	}
	if err := w.feed.Append(ctx, w.stream, w.lines, string(cursor)); err != nil {
		return err
	}
	w.saved, w.lines = string(cursor), nil
	return nil
}
