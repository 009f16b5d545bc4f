package history

import (
	"context"
	"math"
	"strings"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
)

// inlineBytes is more of a text than a row shows.
const inlineBytes = 3000

// fill gives each row what its density shows.
func (l *loader) fill(ctx context.Context, rows []Row) error {
	if l.Density == Turns {
		return l.tally(ctx, rows)
	}
	for i, row := range rows {
		if row.Event == nil || !l.showsContent(*row.Event) {
			continue
		}
		if old := l.known[row.Place]; old.Content != nil && Same(old, row) {
			rows[i].Content = old.Content
			continue
		}
		content, err := l.Read(ctx, row)
		if err != nil {
			return err
		}
		rows[i].Content = new(content.Head(inlineBytes))
		if row.Failed() {
			rows[i].Content.Complaint = insight.Complaint(content.Result)
		}
	}
	return nil
}

func (l *loader) showsContent(e store.Event) bool {
	if e.Kind == event.KindPrompt || e.Kind == event.KindReply || e.Outcome != nil && e.Outcome.Error {
		return true
	}
	return l.Density == Expanded && (e.Kind == event.KindToolCall || strings.HasSuffix(e.Summary, "…"))
}

// Same reports whether two rows are the same event with the same text and result.
func Same(a, b Row) bool {
	if a.Place != b.Place || a.Event == nil || b.Event == nil {
		return false
	}
	x, y := a.Event, b.Event
	return x.Digest == y.Digest && (x.Outcome == nil) == (y.Outcome == nil) && (x.Outcome == nil || *x.Outcome == *y.Outcome)
}

// tally counts each prompt's turn. Only one that had ended in the known window is not counted again.
func (l *loader) tally(ctx context.Context, rows []Row) error {
	var next Place
	for i := len(rows) - 1; i >= 0; i-- {
		row := &rows[i]
		if !row.Is(event.KindPrompt) {
			continue
		}
		span := store.SeqRange{From: row.Seq, To: next.Seq}
		if next.Session != row.Session {
			following, err := l.archive.Events.List(ctx, row.Session, store.EventFilter{From: row.Seq + 1, Kinds: []event.Kind{event.KindPrompt}, Limit: 1})
			if err != nil {
				return err
			}
			span.To = math.MaxInt32
			if len(following) > 0 {
				span.To = following[0].Seq
			}
		} else if l.known[next].Turn != nil {
			row.Turn = l.known[row.Place].Turn
		}
		next = row.Place
		if row.Turn == nil {
			tally, err := l.archive.Events.Tally(ctx, row.Session, span)
			if err != nil {
				return err
			}
			row.Turn = &tally
		}
	}
	return nil
}
