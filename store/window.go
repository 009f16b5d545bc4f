package store

import (
	"context"

	"reins/internal/event"
)

// Visibility is whether the model still sees an event.
type Visibility int

// The visibilities.
const (
	InView Visibility = iota
	Compacted
	Rewound
)

// SeqRange is a range of events, From inclusive and To exclusive.
type SeqRange struct{ From, To int }

func (r SeqRange) holds(seq int) bool { return r.From <= seq && seq < r.To }

// Compaction is one compaction and the events that it replaced with a summary.
type Compaction struct {
	Seq      int
	Replaced SeqRange
}

// Window says which of a session's events are in the model's context window.
type Window struct {
	// Compactions are those that were not rewound, in order.
	Compactions []Compaction
	Rewinds     []SeqRange
}

// Of returns the visibility of one of the session's events.
func (w Window) Of(e Event) Visibility {
	last := len(w.Compactions) - 1
	switch {
	case w.rewound(e.Seq):
		return Rewound
	case last >= 0 && e.Seq < w.Compactions[last].Replaced.To:
		return Compacted
	case e.Retracted:
		return Rewound
	}
	return InView
}

func (w Window) rewound(seq int) bool {
	for _, rewind := range w.Rewinds {
		if rewind.holds(seq) {
			return true
		}
	}
	return false
}

// Window works out what the model sees from the session's prompts and compactions.
func (s Events) Window(ctx context.Context, key event.SessionKey) (Window, error) {
	var window Window
	marks, err := s.List(ctx, key, EventFilter{Kinds: []event.Kind{event.KindPrompt, event.KindCompaction}})
	if err != nil {
		return window, err
	}
	firstAfter := map[int64]int{}
	for _, mark := range marks {
		if branch := mark.row.extra.Branch; branch != 0 {
			if abandoned, ok := firstAfter[branch]; ok {
				window.Rewinds = append(window.Rewinds, SeqRange{abandoned, mark.Seq})
			}
			firstAfter[branch] = mark.Seq
		}
	}
	from := 1
	for _, mark := range marks {
		if mark.Kind != event.KindCompaction || mark.Sidechain || mark.Retracted || window.rewound(mark.Seq) {
			continue
		}
		to := mark.Seq
		if keep := mark.row.extra.KeepFrom; keep != 0 {
			kept, err := s.SeqOf(ctx, key, Anchor{Key: keep})
			if err != nil {
				return window, err
			}
			if kept > 0 {
				to = min(to, max(kept, from))
			}
		}
		window.Compactions = append(window.Compactions, Compaction{Seq: mark.Seq, Replaced: SeqRange{from, to}})
		from = to
	}
	return window, nil
}
