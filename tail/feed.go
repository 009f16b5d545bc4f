package tail

import (
	"context"
	"sync"
	"time"

	"reins/internal/event"
	"reins/store"
)

// feed is the agent.Feed of one database or API.
type feed struct {
	store archive
	path  string
	mu    sync.Mutex
	// told holds the cursor that the source was last given for each session.
	told map[string]string
	// held are the sessions that wait for another to be read.
	held       map[string]bool
	moreToCome bool
	// archived counts the bytes that were appended.
	archived int64
}

func (t *Tailer) feed(path string) *feed {
	return &feed{store: t.store, path: path, told: map[string]string{}, held: map[string]bool{}}
}

func (f *feed) Cursor(ctx context.Context, sessionID string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	stream, _, err := f.store.Ingest.LastStream(ctx, f.path, sessionID)
	f.told[sessionID] = stream.Cursor
	delete(f.held, sessionID)
	return stream.Cursor, err
}

func (f *feed) Append(ctx context.Context, description event.Stream, lines []byte, cursor string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	id := description.Session.ID
	stream, known, err := f.store.Ingest.LastStream(ctx, f.path, id)
	if err != nil {
		return err
	}
	if told, asked := f.told[id]; asked && told != stream.Cursor {
		return store.ErrConflict
	}
	if !known {
		description.Rows = true
		stream = store.Stream{Stream: description, Path: f.path}
	}
	if admitted, err := f.admit(ctx, stream, lines); !admitted {
		return err
	}
	appender, err := f.store.Ingest.Append(ctx, stream)
	if err != nil {
		return err
	}
	batch, err := appender.Prepare(store.Input{Data: lines, Cursor: cursor, Seen: time.Now(), AtEnd: true})
	if err != nil {
		return err
	}
	if err := f.store.Ingest.Commit(ctx, batch); err != nil {
		return err
	}
	if batch.Conflict {
		return store.ErrConflict
	}
	f.told[id] = cursor
	f.archived += int64(len(lines))
	return nil
}

func (f *feed) Checkpoint(ctx context.Context) (string, error) {
	return f.store.Ingest.Checkpoint(ctx, f.name())
}

func (f *feed) SetCheckpoint(ctx context.Context, checkpoint string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.held) > 0 {
		return nil
	}
	return f.store.Ingest.SetCheckpoint(ctx, f.name(), checkpoint)
}
