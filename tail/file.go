package tail

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
	"sync"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

var buffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// read hands what is new in a log to send or, if it is a database, to rows.
func (t *Tailer) read(ctx context.Context, l logFile, rows *feed, send func(*store.Batch) error) error {
	if l.source == nil {
		var err error
		l.source, err = t.sourceOfNamed(l)
		if errors.Is(err, errUnrecognised) && l.inNamedFolder && !looksLikeLog(l.path) {
			return t.stampRead(ctx, l)
		} else if err != nil {
			return err
		}
	}
	switch source := l.source.Source.(type) {
	case agent.FileSource:
		return t.readFile(ctx, l, source, send)
	case agent.RowSource:
		rows.moreToCome = !l.lastTry
		if err := source.Read(ctx, l.path, rows); err != nil {
			return err
		}
		if len(rows.held) > 0 {
			return errAwaitsOther
		}
		return t.stampAs(ctx, rows.name(), l)
	}
	return fmt.Errorf("the source of %s can read neither files nor rows", l.source.agent.Title)
}

// sourceOfNamed leaves a file that was only guessed to be a log from its name to the sources that
// know that name, so that a project's README or settings are not taken for a text log.
func (t *Tailer) sourceOfNamed(l logFile) (*source, error) {
	found, err := t.recognise(l.path)
	if err == nil && l.inNamedFolder && !looksLikeLog(l.path) && !found.Matches(l.path) {
		return nil, errUnrecognised
	}
	return found, err
}

func (t *Tailer) stampRead(ctx context.Context, l logFile) error { return t.stampAs(ctx, l.path, l) }

func (t *Tailer) stampAs(ctx context.Context, name string, l logFile) error {
	if !l.settled {
		return nil
	}
	return t.store.Ingest.SetStamp(ctx, name, l.stamp())
}

// fileReader reads one file from where the archive stops.
type fileReader struct {
	*content
	store  archive
	log    logFile
	buffer []byte
	cursor fileCursor
}

func (t *Tailer) readFile(ctx context.Context, l logFile, source agent.FileSource, send func(*store.Batch) error) error {
	c, err := openContent(l.path)
	if err != nil {
		return err
	}
	defer c.close()
	buffer := buffers.Get().(*[readSize]byte)
	defer buffers.Put(buffer)
	r := &fileReader{content: c, store: t.store, log: l, buffer: buffer[:]}
	stream, err := r.locate(ctx, source)
	if err == nil {
		err = r.admit(ctx, stream)
	}
	if errors.Is(err, errWithheld) {
		return t.stampAs(ctx, t.store.Privacy.HashedName(l.path), l)
	} else if err != nil {
		return err
	}
	var appender *store.Appender
	for size := stream.Size; ; {
		data, atEnd, err := r.fill(r.buffer)
		if err != nil {
			return err
		}
		if len(data) == 0 && size == stream.Size && (size == 0 || r.cursor.String() == stream.Cursor) {
			return t.stampRead(ctx, l)
		}
		if appender == nil {
			appender, err = t.store.Ingest.Append(ctx, stream)
			if err != nil {
				return err
			}
		}
		size += int64(len(data))
		batch, err := r.prepare(appender, data, size, atEnd)
		if err != nil {
			return err
		}
		if err := send(batch); err != nil || atEnd {
			return err
		}
	}
}

func (r *fileReader) prepare(appender *store.Appender, data []byte, size int64, atEnd bool) (_ *store.Batch, err error) {
	r.cursor.whole = crc32.Update(r.cursor.whole, checksums(), data)
	r.cursor.edges, err = r.edges(size)
	if err != nil {
		return nil, err
	}
	batch, err := appender.Prepare(store.Input{Data: data, Cursor: r.cursor.String(), Seen: r.log.state.modified, AtEnd: atEnd})
	if err == nil && atEnd && r.log.settled {
		batch.Stamp = r.log.stamp()
	}
	return batch, err
}

// locate returns the stream that the file continues, or a new one, with the content at its end.
func (r *fileReader) locate(ctx context.Context, source agent.FileSource) (store.Stream, error) {
	last, known, err := r.store.Ingest.LastStream(ctx, r.log.path, "")
	if err != nil {
		return last, err
	}
	if known && last.Session.Agent == r.log.source.agent.Name {
		if continues, err := r.continues(last); err != nil || continues {
			return last, err
		}
	}
	head, err := r.head(r.buffer)
	if err != nil {
		return last, err
	}
	if len(head) == 0 {
		return last, agent.ErrNotYet
	}
	description, err := source.Describe(r.log.path, head)
	if err != nil {
		return last, err
	}
	fresh := store.Stream{Stream: description, Path: r.log.path}
	if known {
		fresh.Generation = last.Generation + 1
	} else if moved, found, err := r.adopt(ctx, description); err != nil || found {
		return moved, err
	}
	r.cursor = fileCursor{inode: r.log.state.inode, modified: r.log.state.modified.UnixNano()}
	return fresh, r.rewind()
}

func (r *fileReader) continues(stream store.Stream) (bool, error) {
	cursor, ok := parseCursor(stream.Cursor)
	if !ok {
		return false, nil
	}
	// The file may have grown since the scan, and another process archived that.
	info, err := r.file.Stat()
	if err != nil {
		return false, err
	}
	now := stateOf(info)
	r.cursor = fileCursor{whole: cursor.whole, edges: cursor.edges, inode: now.inode, modified: now.modified.UnixNano()}
	return r.skipArchived(cursor, stream.Size, now, r.buffer)
}

// adopt finds the stream of a file that was moved or packed, so that it is not archived twice.
func (r *fileReader) adopt(ctx context.Context, description event.Stream) (_ store.Stream, found bool, _ error) {
	streams, err := r.store.Ingest.Streams(ctx, description.Session)
	if err != nil {
		return store.Stream{}, false, err
	}
	superseded := map[string]bool{}
	for _, stream := range slices.Backward(streams) {
		if superseded[stream.Path] || stream.Layout != description.Layout || stream.Order != description.Order ||
			stream.Attachment != description.Attachment {
			continue
		}
		superseded[stream.Path] = true
		if _, err := os.Lstat(stream.Path); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if continues, err := r.continues(stream); err != nil {
			return stream, false, err
		} else if continues {
			err := r.store.Ingest.MoveStream(ctx, stream, r.log.path)
			stream.Path = r.log.path
			return stream, true, err
		}
	}
	return store.Stream{}, false, nil
}
