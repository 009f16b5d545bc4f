package export

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"reins/internal/event"
	"reins/internal/safetext"
	"reins/store"
)

// Logs lists every log of a session, with their copies and earlier versions, and without side files.
func Logs(ctx context.Context, archive Archive, key event.SessionKey) ([]store.Stream, error) {
	streams, err := archive.Logs.AllStreams(ctx, key)
	return slices.DeleteFunc(streams, func(s store.Stream) bool { return s.Side }), err
}

func (x exporter) writeRaw(ctx context.Context, parts []part) error {
	out := &rawWriter{out: x.out}
	if x.Redact || x.Terminal {
		out.filter = func(text string) string {
			text = x.masked(text)
			if x.Terminal {
				return safetext.Block(text)
			}
			return text
		}
	}
	for _, p := range parts {
		if err := x.writeLogs(ctx, p, out); err != nil {
			return err
		}
	}
	return out.flush(len(out.pending))
}

func (x exporter) writeLogs(ctx context.Context, p part, out *rawWriter) error {
	if p.from+p.to > 0 {
		out.beginLog()
		return x.archive.Events.WriteRecords(ctx, p.key, p.from, p.to, out)
	}
	logs, err := Logs(ctx, x.archive, p.key)
	switch {
	case err != nil:
		return err
	case len(logs) == 0 && !x.Lineage:
		return fmt.Errorf("the archive holds only side files of session %s, and no log", p.key.ID)
	case x.Log > len(logs):
		return fmt.Errorf("there is no log %d: the session has %d", x.Log, len(logs))
	case x.Log > 0:
		logs = logs[x.Log-1 : x.Log]
	}
	for _, copies := range store.Files(logs) {
		out.beginLog()
		if err := x.archive.Events.WriteStream(ctx, copies[0], out); err != nil {
			return err
		}
	}
	return nil
}

// rawWriter starts each log on a line of its own, and gives a filter only whole lines.
type rawWriter struct {
	out     io.Writer
	filter  func(string) string
	pending []byte
	midLine bool
}

func (w *rawWriter) beginLog() {
	if w.midLine {
		w.pending, w.midLine = append(w.pending, '\n'), false
	}
}

func (w *rawWriter) Write(data []byte) (int, error) {
	const longestKey = 16 << 10
	if len(data) == 0 {
		return 0, nil
	}
	w.pending, w.midLine = append(w.pending, data...), data[len(data)-1] != '\n'
	if w.filter == nil {
		return len(data), w.flush(len(w.pending))
	}
	if bytes.IndexByte(data, '\n') < 0 {
		return len(data), nil
	}
	end := bytes.LastIndexByte(w.pending, '\n') + 1
	// In a text log, a private key spans lines.
	from := max(end-longestKey, 0)
	if begin := bytes.LastIndex(w.pending[from:end], []byte("-----BEGIN")); begin >= 0 {
		end = bytes.LastIndexByte(w.pending[:from+begin], '\n') + 1
	}
	return len(data), w.flush(end)
}

func (w *rawWriter) flush(end int) (err error) {
	if w.filter == nil {
		_, err = w.out.Write(w.pending[:end])
	} else {
		_, err = io.WriteString(w.out, w.filter(string(w.pending[:end])))
	}
	w.pending = slices.Delete(w.pending, 0, end)
	return err
}
