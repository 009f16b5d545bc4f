package history

import (
	"context"
	"errors"
	"maps"
	"time"

	"reins/internal/event"
	"reins/internal/session"
	"reins/store"
)

// Reader reads timelines from an archive.
type Reader struct {
	archive   *store.Store
	relatives session.Relatives
}

// NewReader returns a reader of an archive.
func NewReader(archive *store.Store) Reader {
	return Reader{archive, session.RelativesIn(archive.Sessions)}
}

// WithSubagents returns a chain's sessions, each followed by all subagents beneath it.
func (r Reader) WithSubagents(ctx context.Context, chain []event.Session) (all []event.Session, _ error) {
	for _, session := range chain {
		family, err := r.relatives.WithSubagents(ctx, session.Key)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		if len(family) == 0 { // it has no log yet
			family = []event.Session{session}
		}
		all = append(all, family...)
	}
	return all, nil
}

// Totals is what is known of a chain as a whole.
type Totals struct {
	// Windows says what the model sees of each session.
	Windows map[event.SessionKey]store.Window
	// Began is the time of the chain's first event, which a log may date before its session's start.
	Began time.Time
	// Others is the usage of the chain and its subagents, without its latest session.
	Others event.Usage
	// counts are each session's when its window was read.
	counts map[event.SessionKey]counts
}

type counts struct{ prompts, compactions, lastPrompt int }

// Current reports whether a session has had no prompt or compaction since its window was read.
func (t Totals) Current(session event.Session) bool {
	known, ok := t.counts[session.Key]
	return ok && known.prompts == session.Prompts && known.compactions == session.Compactions
}

// LastPrompt returns the number of a session's latest prompt.
func (t Totals) LastPrompt(key event.SessionKey) int { return t.counts[key].lastPrompt }

// Replaced returns how many events a row replaced, if it is a compaction.
func (t Totals) Replaced(row Row) int {
	if row.Is(event.KindCompaction) {
		for _, c := range t.Windows[row.Session].Compactions {
			if c.Seq == row.Seq {
				return c.Replaced.To - c.Replaced.From
			}
		}
	}
	return 0
}

// Summarise reads a chain's totals. It keeps the windows of old that are current.
func (r Reader) Summarise(ctx context.Context, chain []event.Session, old Totals) (Totals, error) {
	t := Totals{Windows: map[event.SessionKey]store.Window{}, counts: map[event.SessionKey]counts{}}
	maps.Copy(t.Windows, old.Windows)
	maps.Copy(t.counts, old.counts)
	first, err := r.archive.Events.List(ctx, chain[0].Key, store.EventFilter{Own: true, Limit: 1})
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return t, err
	}
	t.Began = append(first, store.Event{})[0].Time
	family, err := r.WithSubagents(ctx, chain)
	if err != nil {
		return t, err
	}
	for _, member := range family {
		if member.Key != chain[len(chain)-1].Key {
			t.Others.Add(member.Usage)
		}
	}
	for _, session := range chain {
		if session.LastSeq == 0 || old.Current(session) {
			continue
		}
		t.Windows[session.Key], err = r.archive.Events.Window(ctx, session.Key)
		if err != nil {
			return t, err
		}
		last, err := r.archive.Events.List(ctx, session.Key, store.EventFilter{Kinds: []event.Kind{event.KindPrompt}, Limit: 1, Last: true})
		if err != nil {
			return t, err
		}
		t.counts[session.Key] = counts{session.Prompts, session.Compactions, append(last, store.Event{})[0].Seq}
	}
	return t, nil
}
