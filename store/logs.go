package store

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"time"

	"reins/internal/event"
)

// FirstSeen is when the stream's first bytes were written, as near as is known.
func (s Stream) FirstSeen() time.Time { return fromMillis(s.firstSeen) }

// Files sorts a session's streams into its files, in their order. Each is given as its copies: the
// last generation from every path that held it. Those of the session's own machine come first, and of them the largest.
func Files(streams []Stream) [][]Stream {
	var files [][]Stream
	for _, stream := range streams {
		if slices.ContainsFunc(streams, func(s Stream) bool { return s.Path == stream.Path && s.Generation > stream.Generation }) {
			continue
		}
		at := slices.IndexFunc(files, func(copies []Stream) bool { return copies[0].sameFile(stream) })
		if at < 0 {
			at, files = len(files), append(files, nil)
		}
		files[at] = append(files[at], stream)
	}
	for _, copies := range files {
		slices.SortFunc(copies, func(a, b Stream) int {
			return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(b.Size, a.Size), cmp.Compare(a.Path, b.Path))
		})
	}
	return files
}

func (s Stream) rank() int {
	if s.behind {
		return 1
	}
	return 0
}

func (s Stream) sameFile(other Stream) bool {
	return s.Order == other.Order && s.Side == other.Side && s.Rows == other.Rows &&
		(!s.Side || filepath.Base(s.Path) == filepath.Base(other.Path))
}

// LogContains reports whether the log's bytes hold a text anywhere from an event's record on, or
// anywhere at all for event 0. It also sees the records that make no event.
func (s Events) LogContains(ctx context.Context, key event.SessionKey, fromSeq int, text string) (bool, error) {
	rests, err := collect(ctx, s.db, func(row scanner) (rest extent, _ error) {
		err := row.Scan(&rest.stream, &rest.start, &rest.size)
		return rest, err
	}, `SELECT t.id, coalesce(e.start, 0), t.size - coalesce(e.start, 0) FROM streams t
		LEFT JOIN events e ON e.session = t.session AND e.seq = ?3 AND e.stream = t.id
		WHERE t.session = (SELECT id FROM sessions WHERE name = ?1 AND agent = ?2)`, key.ID, key.Agent, fromSeq)
	if err != nil {
		return false, err
	}
	for _, rest := range rests {
		for at := rest.start; at < rest.end(); at += blockSize {
			raw, err := s.readRaw(ctx, s.db, extent{rest.stream, at, min(blockSize+int64(len(text)), rest.end()-at)})
			if err != nil || bytes.Contains(raw, []byte(text)) {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// WriteRecords writes the log's bytes from the record of one event to the end of the line of another.
// Zero is the first or the last event.
func (s Events) WriteRecords(ctx context.Context, key event.SessionKey, from, to int, w io.Writer) error {
	type run struct{ stream, start, end, streamSize int64 }
	runs, err := collect(ctx, s.db, func(row scanner) (run, error) {
		var r run
		err := row.Scan(&r.stream, &r.start, &r.end, &r.streamSize)
		return r, err
	}, `SELECT e.stream, min(e.start), max(e.start + e.size), t.size FROM events e CROSS JOIN streams t ON t.id = e.stream
		WHERE e.session = (SELECT id FROM sessions WHERE name = ?1 AND agent = ?2) AND e.seq >= ?3 AND (e.seq <= ?4 OR ?4 = 0)
		GROUP BY e.stream ORDER BY min(e.seq)`, key.ID, key.Agent, from, to)
	if err != nil {
		return err
	}
	for _, r := range runs {
		after, err := s.readRaw(ctx, s.db, extent{r.stream, r.end, min(int64(len("\r\n")), r.streamSize-r.end)})
		if err != nil {
			return err
		}
		end := r.end + int64(bytes.IndexByte(after, '\n')+1)
		if err := s.writeExtent(ctx, extent{r.stream, r.start, end - r.start}, w); err != nil {
			return err
		}
	}
	return nil
}
