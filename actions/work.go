package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"reins/internal/event"
	"reins/store"
)

const (
	// An action takes its next step at once when something that concerns it changes. Otherwise the
	// time between its steps grows from stepEvery to slowestStep.
	stepEvery   = 150 * time.Millisecond
	slowestStep = 5 * time.Second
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
		if !entry.Status.Open() || pause(ctx, min(max(time.Since(entry.UpdatedAt)/8, stepEvery), slowestStep/2)) != nil {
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
	schedules := map[event.SessionKey]schedule{}
	for {
		snapshot, err := s.observer.observe(ctx, rereadEvery) // for the error that Watch keeps to itself
		report(errors.Join(err, s.confirmLate(ctx)))
		news, err := s.news(ctx, snapshot)
		report(err)
		maps.DeleteFunc(schedules, func(key event.SessionKey, _ schedule) bool { return news[key] == "" })
		wake := rereadEvery
		for key, latest := range news {
			// Each session steps by itself, so that stopping one agent does not hold up another's interrupt.
			if _, busy := stepping.Load(key); !busy && schedules[key].due(latest) {
				schedules[key] = schedules[key].stepped(latest)
				stepping.Store(key, true)
				steps.Go(func() {
					defer stepping.Delete(key)
					report(s.advance(context.WithoutCancel(ctx), key))
				})
			}
			wake = min(wake, time.Until(schedules[key].next))
		}
		if pause(ctx, stepEvery) != nil {
			return
		}
		select {
		case <-changes:
		case <-snapshots:
		case <-time.After(wake - stepEvery):
		case <-ctx.Done():
		}
	}
}

// news returns, for each session with open actions, a text that changes whenever they may be able to go on.
func (s *Service) news(ctx context.Context, snapshot *Snapshot) (map[event.SessionKey]string, error) {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Open: true})
	if err != nil || snapshot == nil {
		return nil, err
	}
	news := map[event.SessionKey]string{}
	for _, entry := range open {
		key := event.SessionKey{Agent: entry.Session.Agent, ID: cmp.Or(entry.Successor, entry.Session.ID)}
		session, err := s.session(ctx, key)
		if err != nil {
			return nil, err
		}
		if entry.Status == event.StatusQueued {
			session.LastSeq = 0 // only one that was sent waits for the log
		}
		status := snapshot.Status(session)
		news[entry.Session] += fmt.Sprintln(entry.ID, entry.UpdatedAt.UnixMilli(), status.State, status.Process, session.LastSeq)
	}
	return news, nil
}

// schedule says when a session's actions take their next step.
type schedule struct {
	news        string
	since, next time.Time
}

func (s schedule) due(news string) bool { return news != s.news || !time.Now().Before(s.next) }

func (s schedule) stepped(news string) schedule {
	if news != s.news {
		s.news, s.since = news, time.Now()
	}
	s.next = time.Now().Add(min(time.Since(s.since)*2/3, slowestStep))
	return s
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
	q := &queue{}
	for _, entry := range open {
		j, err := s.newJob(entry, nil)
		if err != nil {
			return err
		}
		j.queue, q.jobs = q, append(q.jobs, j)
	}
	var v *view
	for _, j := range q.jobs {
		if v == nil {
			if v, err = s.view(ctx, key); err != nil {
				return err
			}
		}
		j.now = v
		began := j.StepAt
		if err := j.step(ctx); err != nil {
			return err
		}
		if !j.StepAt.Equal(began) { // what it did may have changed the agent's state
			v = nil
		}
		if !j.entry.Status.Open() {
			s.terminals.Delete(j.entry.ID)
		}
	}
	return nil
}

// Confirm looks once for the proof of every steer, interrupt and answer that is sent, and for proof
// that came late. It sends nothing and waits for nothing, so a command that only reads may call it.
func (s *Service) Confirm(ctx context.Context) error {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Open: true})
	var snapshot *Snapshot
	for _, entry := range open {
		if entry.Status != event.StatusSent || replacesProcess(entry.Verb) || entry.Verb == event.VerbStop {
			continue
		}
		if snapshot == nil {
			if snapshot, err = s.Observe(ctx); err != nil {
				return err
			}
		}
		err = errors.Join(err, s.ifFree(ctx, entry.Session, func(ctx context.Context) error { return s.confirm(ctx, snapshot, entry.ID) }))
	}
	return errors.Join(err, s.confirmLate(ctx))
}

func (s *Service) confirm(ctx context.Context, snapshot *Snapshot, id int64) error {
	entry, err := s.store.Journal.Get(ctx, id)
	if err != nil || entry.Status != event.StatusSent {
		return err
	}
	v, err := s.viewIn(ctx, snapshot, entry.Session)
	if err != nil {
		return err
	}
	j, err := s.newJob(entry, v)
	if err != nil {
		return err
	}
	if j.Sending == nil {
		return j.step(ctx)
	}
	// Finishing a step that is half sent may take a key.
	seq, err := j.findMark(ctx, entry.Session, j.StepSeq)
	if err != nil || seq == 0 {
		return err
	}
	return j.proved(ctx, seq)
}
