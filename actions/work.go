package actions

import (
	"context"
	"errors"
	"sync"
	"time"

	"reins/internal/event"
	"reins/store"
)

const (
	stepEvery   = 150 * time.Millisecond
	workerLease = "worker"
)

// Wait carries an action out, and returns when it has ended or ctx has. In that case the entry is
// still open, and there is no error. It takes one step even if ctx has ended already, and never
// stops in the middle of one. If onChange is set, it gets each new status and reason.
func (s *Service) Wait(ctx context.Context, id int64, onChange func(event.Entry)) (event.Entry, error) {
	steady := context.WithoutCancel(ctx)
	entry, err := s.store.Journal.Get(steady, id)
	for err == nil && entry.Status.Open() {
		before := entry
		if err = s.advance(steady, entry.Session); err != nil {
			break
		}
		if entry, err = s.store.Journal.Get(steady, id); err != nil {
			break
		}
		if onChange != nil && (entry.Status != before.Status || entry.Reason != before.Reason) {
			onChange(entry)
		}
		if !entry.Status.Open() || pause(ctx, stepEvery) != nil {
			break
		}
		if err = s.catchUp(ctx); ctx.Err() != nil {
			return entry, nil
		}
	}
	return entry, err
}

// Work delivers queued actions, confirms sent ones, and finishes what a killed process began, until
// ctx ends. It also keeps observing, so that flags and links are journalled. Any number of processes
// may work at once; each should be following the logs. Errors go to report, and it carries on.
func (s *Service) Work(ctx context.Context, report func(error)) {
	report = quietly(ctx, report)
	var steps sync.WaitGroup
	defer steps.Wait()
	if !s.options.ReadOnly {
		// Every worker works. The lease only shows that there is one.
		steps.Go(func() {
			if err := s.store.Lease(workerLease).Serve(ctx, func(held context.Context) { <-held.Done() }); err != nil {
				report(err)
			}
		})
	}
	var stepping sync.Map
	changes, snapshots := s.store.Changes(ctx), s.Watch(ctx)
	defer func() {
		for range snapshots { // until it has stopped using the archive
		}
	}()
	for {
		_, err := s.observer.observe(ctx, rereadEvery) // for the error that Watch keeps to itself
		report(err)
		open, err := s.store.Journal.List(ctx, store.EntryFilter{Open: true})
		report(err)
		for _, entry := range open {
			// Each session steps by itself, so that stopping one agent does not hold up another's interrupt.
			if _, busy := stepping.LoadOrStore(entry.Session, true); !busy {
				steps.Go(func() {
					defer stepping.Delete(entry.Session)
					report(s.advance(context.WithoutCancel(ctx), entry.Session))
				})
			}
		}
		if pause(ctx, stepEvery) != nil {
			return
		}
		select {
		case <-changes:
		case <-snapshots:
		case <-time.After(nextLook(open)):
		case <-ctx.Done():
		}
	}
}

// nextLook is short while something has just happened, and longer for actions that wait for hours.
func nextLook(open []event.Entry) time.Duration {
	for _, entry := range open {
		if time.Since(entry.UpdatedAt) < time.Minute {
			return 0
		}
	}
	if len(open) == 0 {
		return rereadEvery
	}
	return observeEvery * 2
}

// quietly reports an error that repeats only once a minute.
func quietly(ctx context.Context, report func(error)) func(error) {
	var mu sync.Mutex
	var last string
	var lastAt time.Time
	return func(err error) {
		mu.Lock()
		defer mu.Unlock()
		if err != nil && ctx.Err() == nil && (err.Error() != last || time.Since(lastAt) > time.Minute) {
			last, lastAt = err.Error(), time.Now()
			report(err)
		}
	}
}

// WorkerRunning reports whether any process is in Work, and so would deliver a queued action.
func (s *Service) WorkerRunning() bool { return s.store.Lease(workerLease).Held() }

// advance takes the next steps of a session's actions, unless someone else is at it.
func (s *Service) advance(ctx context.Context, key event.SessionKey) error {
	return s.ifFree(ctx, key, func(ctx context.Context) error { return s.stepAll(ctx, key) })
}

func (s *Service) ifFree(ctx context.Context, key event.SessionKey, do func(context.Context) error) error {
	if s.options.ReadOnly {
		return nil
	}
	return s.lease(key).DoIfFree(ctx, do)
}

// stepAll steps a session's open actions, oldest first. The caller holds its lock.
func (s *Service) stepAll(ctx context.Context, key event.SessionKey) error {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Session: key, Open: true})
	if err != nil {
		return err
	}
	typed := false
	for _, entry := range open {
		j, err := s.step(ctx, entry, typed)
		if err != nil {
			return err
		}
		if !j.entry.Status.Open() {
			s.terminals.Delete(entry.ID)
		}
		typed = typed || j.typing()
	}
	return nil
}

// Confirm looks once for the proof of every steer, interrupt and answer that is sent. It sends nothing
// and waits for nothing, so a command that only reads may call it.
func (s *Service) Confirm(ctx context.Context) error {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Open: true})
	for _, entry := range open {
		if entry.Status != event.StatusSent || replacesProcess(entry.Verb) || entry.Verb == event.VerbStop {
			continue
		}
		err = errors.Join(err, s.ifFree(ctx, entry.Session, func(ctx context.Context) error {
			entry, err := s.store.Journal.Get(ctx, entry.ID)
			if err == nil && entry.Status == event.StatusSent {
				_, err = s.step(ctx, entry, false)
			}
			return err
		}))
	}
	return err
}

func (s *Service) step(ctx context.Context, entry event.Entry, behindTyped bool) (*job, error) {
	v, err := s.view(ctx, entry.Session)
	if err != nil {
		return nil, err
	}
	j, err := s.newJob(entry, v)
	if err != nil {
		return nil, err
	}
	j.behindTyped = behindTyped
	return j, j.step(ctx)
}
