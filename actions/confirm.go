package actions

import (
	"context"
	"errors"
	"sync"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/store"
)

// Every command looks for late proof, so the search has bounds.
const (
	lateProofFor    = 7 * 24 * time.Hour
	lateProofEvents = 200
)

// Confirm looks once for the proof of every steer, interrupt and answer that is sent, and for proof
// that came late. It sends nothing and waits for nothing, so a command that only reads may call it.
func (s *Service) Confirm(ctx context.Context) error {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Open: true})
	look := sync.OnceValues(func() (*observe.Snapshot, error) { return s.Observe(ctx) })
	for _, entry := range open {
		if verb := s.verbNamed(entry.Verb); entry.Status != event.StatusSent || verb.prove == nil || verb.ReplacesProcess {
			continue
		}
		snapshot, unseen := look()
		if unseen != nil {
			return unseen
		}
		err = errors.Join(err, s.ifFree(ctx, entry.Session, func(ctx context.Context) error { return s.confirm(ctx, snapshot, entry.ID) }))
	}
	return errors.Join(err, s.confirmLate(ctx))
}

func (s *Service) confirm(ctx context.Context, snapshot *observe.Snapshot, id int64) error {
	j, err := s.loadJob(ctx, id)
	if err != nil || j.entry.Status != event.StatusSent || j.Step != stepSent { // any other step would act
		return err
	}
	j.now, err = s.viewIn(ctx, snapshot, j.entry.Session)
	if err != nil {
		return err
	}
	if j.Sending == nil {
		return takeStep(ctx, j)
	}
	// Finishing a step that is half sent may take a key.
	seq, err := j.findMark(ctx, j.entry.Session, j.StepSeq)
	if err != nil || seq == 0 {
		return err
	}
	return j.proved(ctx, seq)
}

// confirmLate calls an unconfirmed action delivered once its text shows up after all.
func (s *Service) confirmLate(ctx context.Context) error {
	entries, err := s.store.Journal.List(ctx, store.EntryFilter{Unconfirmed: true, ChangedSince: s.clock.Now().Add(-lateProofFor)})
	for _, entry := range entries {
		err = errors.Join(err, s.seekLateProof(ctx, entry))
	}
	return err
}

func (s *Service) seekLateProof(ctx context.Context, entry event.Entry) error {
	p := progressOf(entry)
	key, filter := entry.Session, store.EventFilter{From: p.StepSeq + 1, Limit: lateProofEvents}
	switch {
	case entry.Successor != "":
		key.ID, filter.From = entry.Successor, 1
	case entry.Verb != event.VerbSteer && entry.Verb != event.VerbResume:
		return nil
	}
	session, err := s.session(ctx, key)
	if searched, _ := s.searched.Load(entry.ID); err != nil || searched == session.LastSeq {
		return err
	}
	seq, err := s.searchMark(ctx, key, filter, p.Token, entry.Channel)
	if err != nil {
		return err
	}
	if seq == 0 {
		s.searched.Store(entry.ID, session.LastSeq)
		return nil
	}
	return s.ifFree(ctx, entry.Session, func(ctx context.Context) error {
		j := &job{Service: s, entry: entry, progress: p}
		if key != entry.Session {
			return j.finish(ctx, event.StatusDelivered, "the successor's log shows its first prompt")
		}
		return j.proved(ctx, seq)
	})
}
