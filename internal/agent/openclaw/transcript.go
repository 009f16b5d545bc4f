package openclaw

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/agent/sqlrows"
)

type cursor struct {
	// Generation changes whenever OpenClaw edits or deletes rows.
	Generation string `json:"generation,omitempty"`
	End        mark   `json:"end"`
	// Last is a digest of the entry at End.
	Last string `json:"last,omitempty"`
	// Turns marks the place before each recent prompt. After an edit, only the turns from the edited
	// one on are archived again.
	Turns  []mark `json:"turns,omitempty"`
	Window string `json:"window,omitempty"`
}

// mark is the place after an entry, with a digest of the whole transcript up to there.
type mark struct {
	Next  int64  `json:"next"`
	Chain string `json:"chain"`
}

func (m mark) after(seq int64, entry string) mark {
	return mark{seq + 1, decode.Digest(m.Chain, entry)}
}

// transcript hands use each entry from a seq on.
type transcript func(ctx context.Context, from int64, use func(seq int64, entry string) error) error

func (r *reader) readTranscript(ctx context.Context) error {
	entries, generation, err := r.locate(ctx)
	if err != nil || entries == nil {
		return err
	}
	at := &r.Out.At
	edited := generation != at.Generation
	if !edited && at.Last != "" {
		// Where there are no generations, or the file was replaced, the last entry tells.
		edited, err = r.lastChanged(ctx, entries)
		if err != nil {
			return err
		}
	}
	if edited && at.Last != "" {
		if err := r.rewind(ctx, entries); err != nil {
			return err
		}
	}
	at.Generation = generation // read before the rows, so that an edit in between is seen next time
	return entries(ctx, at.End.Next, func(seq int64, entry string) error {
		const remembered = 64
		if gjson.Get(entry, "message.role").Str == "user" {
			at.Turns = decode.AppendRecent(at.Turns, remembered, at.End)
		}
		at.End, at.Last = at.End.after(seq, entry), decode.Digest(entry)
		r.Out.AddJSON(entry)
		if r.Out.Full() {
			return r.Out.Flush(ctx)
		}
		return nil
	})
}

func (r *reader) lastChanged(ctx context.Context, entries transcript) (bool, error) {
	changed := true
	err := entries(ctx, r.Out.At.End.Next-1, func(seq int64, entry string) error {
		if seq == r.Out.At.End.Next-1 {
			changed = decode.Digest(entry) != r.Out.At.Last
		}
		return nil
	})
	return changed, err
}

// rewind moves the cursor back to the last mark that the transcript still agrees with.
func (r *reader) rewind(ctx context.Context, entries transcript) error {
	at := &r.Out.At
	var now, agreed mark
	var last string
	err := entries(ctx, 0, func(seq int64, entry string) error {
		now = now.after(seq, entry)
		if now == at.End || slices.Contains(at.Turns, now) {
			agreed, last = now, decode.Digest(entry)
		}
		return nil
	})
	at.End, at.Last = agreed, last
	at.Turns = slices.DeleteFunc(at.Turns, func(m mark) bool { return m.Next >= agreed.Next })
	return err
}

// locate finds the session's entries: its rows, or what was archived when they were deleted.
func (r *reader) locate(ctx context.Context) (entries transcript, generation string, err error) {
	if row, err := r.lookUp(ctx, eventsTable, "session_id", r.ID, "seq"); err != nil {
		return nil, "", err
	} else if row != nil {
		watermark, err := r.lookUp(ctx, watermarksTable, "session_id", r.ID, "generation")
		return r.rows, watermark.Text("generation"), err
	}
	if !r.Schema[archivesTable].Has("session_id", "encoding", "archive_blob", "archive_name") {
		return nil, "", nil
	}
	archive, err := r.DB.One(ctx, "SELECT encoding, archive_blob, archive_name FROM "+archivesTable+
		" WHERE session_id = ? ORDER BY rowid DESC", r.ID)
	if err != nil || archive == nil {
		return nil, "", err
	}
	text := archive.Text("archive_blob")
	if archive.Text("encoding") == "zstd" {
		text = r.unpack(text)
	}
	return lines(text), archive.Text("archive_name"), nil
}

func (r *reader) rows(ctx context.Context, from int64, use func(int64, string) error) error {
	return r.DB.Pages(ctx, from-1, func(page []sqlrows.Row) error {
		for _, row := range page {
			entry := row.Text("event_json")
			if entry == "" {
				entry = r.unpack(row.Text("event_zstd"))
			}
			if err := use(row.Position(), entry); err != nil {
				return err
			}
		}
		return nil
	}, "SELECT "+r.Schema[eventsTable].Select("t", "seq", "event_json", "event_zstd")+" FROM "+eventsTable+
		" t WHERE t.seq > ?1 AND t.session_id = ?2 ORDER BY t.seq", r.ID)
}

// unpack turns what it cannot read into an entry that keeps the bytes, so that the rest is read.
func (r *reader) unpack(packed string) string {
	text, err := r.unpacker.DecodeAll([]byte(packed), nil)
	if err != nil {
		return string(sqlrows.Row{}.With("type", "damaged zstd").With("error", err.Error()).
			With("bytes", fmt.Sprintf("%x", packed)).JSON())
	}
	return string(text)
}

func lines(text string) transcript {
	return func(_ context.Context, from int64, use func(int64, string) error) error {
		var seq int64
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if line == "" {
				continue
			}
			if seq >= from {
				if err := use(seq, line); err != nil {
					return err
				}
			}
			seq++
		}
		return nil
	}
}
