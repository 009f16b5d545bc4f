// Package corrections finds what the operator has had to tell agents more than once in a project.
package corrections

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"reins/internal/event"
	"reins/store"
)

// Correction is one thing that was said in several sessions.
type Correction struct {
	// Project is the repository, or else the directory.
	Project string `json:"project"`
	// Text is the wording that the others are most like.
	Text     string `json:"text"`
	Sessions int    `json:"sessions"`
	// Events has the newest first.
	Events []Saying `json:"events"`
}

// Saying is one sentence of the operator's, and the event that holds it.
type Saying struct {
	Session string      `json:"session"`
	Agent   event.Agent `json:"agent"`
	Seq     int         `json:"seq"`
	Time    time.Time   `json:"time"`
	Text    string      `json:"text"`
}

// Key returns the session's key.
func (s Saying) Key() event.SessionKey { return event.SessionKey{Agent: s.Agent, ID: s.Session} }

// Reader reads the archive. The store's subjects of the same names fit it.
type Reader struct {
	Events interface {
		List(context.Context, event.SessionKey, store.EventFilter) ([]store.Event, error)
		Body(context.Context, store.Event) (event.Body, error)
	}
	Journal interface {
		List(context.Context, store.EntryFilter) ([]event.Entry, error)
	}
}

// In returns the reader of an archive.
func In(archive *store.Store) Reader { return Reader{archive.Events, archive.Journal} }

// Repeated returns the corrections among what was said in these sessions since a time: by project,
// and in each those of the most sessions first.
func (r Reader) Repeated(ctx context.Context, sessions []event.Session, since time.Time) ([]Correction, error) {
	projects := map[string][]event.Session{}
	for _, s := range sessions {
		if project := s.RepositoryOrCwd(); s.TopLevel() && project != "" && !s.UpdatedAt.Before(since) {
			projects[project] = append(projects[project], s)
		}
	}
	var all []Correction
	for _, project := range slices.Sorted(maps.Keys(projects)) {
		if len(projects[project]) < 2 {
			continue
		}
		var sentences []sentence
		for _, s := range projects[project] {
			said, err := r.saidIn(ctx, s)
			if err != nil {
				return nil, err
			}
			sentences = append(sentences, slices.DeleteFunc(said, func(s sentence) bool { return s.Time.Before(since) })...)
		}
		slices.SortStableFunc(sentences, func(a, b sentence) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Session, b.Session)) })
		all = append(all, group(project, sentences)...)
	}
	return all, nil
}

// saidIn returns the sentences of the operator's prompts and steers.
func (r Reader) saidIn(ctx context.Context, s event.Session) (said []sentence, _ error) {
	prompts, err := r.Events.List(ctx, s.Key, store.EventFilter{Own: true, Kinds: []event.Kind{event.KindPrompt}})
	if err != nil {
		return nil, err
	}
	for i, e := range prompts {
		if e.Sidechain || e.Tag == event.TagTask {
			continue
		}
		body, err := r.Events.Body(ctx, e)
		if err != nil {
			return nil, err
		}
		if _, ours := event.Unmarked(body.Text); !ours { // the journal knows which of reins's own texts are the operator's
			said = append(said, sentencesOf(Saying{s.Key.ID, s.Key.Agent, e.Seq, e.Time, body.Text}, i == 0)...)
		}
	}
	entries, err := r.Journal.List(ctx, store.EntryFilter{Session: s.Key})
	for _, e := range entries {
		if e.Verb == event.VerbSteer && e.Origin == event.OriginOperator && e.Status == event.StatusDelivered {
			said = append(said, sentencesOf(Saying{s.Key.ID, s.Key.Agent, cmp.Or(e.ProofSeq, e.AfterSeq, 1), e.CreatedAt.UTC(), e.Text}, false)...)
		}
	}
	return said, err
}
