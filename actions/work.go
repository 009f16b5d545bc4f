package actions

import (
	"context"
	"maps"
	"sync"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/poll"
)

const (
	// An action takes its next step at once when something that concerns it changes. Otherwise the
	// time between its steps grows from stepEvery to slowestStep.
	stepEvery   = 150 * time.Millisecond
	slowestStep = 5 * time.Second
	// slowestLook is how late a worker sees a commit that was not announced.
	slowestLook = 30 * time.Second
	workerLease = "worker"
)

// Wait carries an action out, and returns when it has ended or ctx has. In that case the entry is
// still open, and there is no error. It takes one step even if ctx has ended already, and never
// stops in the middle of one. If onChange is set, it gets each new status and reason.
func (s *Service) Wait(ctx context.Context, id int64, onChange func(event.Entry)) (event.Entry, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	steady, changes := context.WithoutCancel(ctx), sync.OnceValue(func() <-chan struct{} { return s.store.Changes(ctx) })
	entry, err := s.store.Journal.Get(steady, id)
	if err == nil && entry.Host != "" && entry.Status.Open() {
		return s.waitElsewhere(ctx, entry, onChange)
	}
	for first := true; err == nil && entry.Status.Open(); first = false {
		if first || s.workers.Load() == 0 {
			if err := s.advance(steady, entry.Session); err != nil {
				return entry, err
			}
		}
		before := entry
		entry, err = s.store.Journal.Get(steady, id)
		if err == nil && onChange != nil && (entry.Status != before.Status || entry.Reason != before.Reason) {
			onChange(entry)
		}
		if err != nil || !entry.Status.Open() {
			break
		}
		err = s.awaitNextStep(ctx, entry, changes)
		if ctx.Err() != nil {
			return entry, nil
		}
	}
	return entry, err
}

// awaitNextStep pauses Wait. Where this process also works, the worker takes the steps and reads the logs.
func (s *Service) awaitNextStep(ctx context.Context, entry event.Entry, changes func() <-chan struct{}) error {
	if s.workers.Load() == 0 {
		if err := poll.Sleep(ctx, min(max(s.clock.Since(entry.UpdatedAt)/8, stepEvery), slowestStep/2)); err != nil {
			return err
		}
		return s.catchUp(ctx)
	}
	poll.Loop{Changes: changes()}.Wait(ctx, time.Second)
	return nil
}

// Work delivers queued actions, confirms sent ones, and finishes what a killed process began, until
// ctx ends. It also keeps observing, so that flags and links are journalled. Any number of processes
// may work at once; each should be following the logs. Errors go to report, and it carries on.
func (s *Service) Work(ctx context.Context, report func(error)) {
	report = poll.Quietly(ctx, report)
	s.workers.Add(1)
	defer s.workers.Add(-1)
	var steps sync.WaitGroup
	defer steps.Wait()
	if !s.options.ReadOnly {
		// Every worker works. The lease only shows that there is one.
		steps.Go(func() {
			if err := s.store.Lease(workerLease).Serve(ctx, func(held context.Context) { <-held.Done() }); err != nil {
				report(err)
			}
		})
		steps.Go(func() { s.workOutbound(ctx, report) })
	}
	var stepping sync.Map
	schedules := map[event.SessionKey]schedule{}
	s.Follow(ctx, stepEvery, report, func(snapshot *observe.Snapshot, _ time.Duration) (time.Duration, error) {
		report(s.confirmLate(ctx))
		news, err := s.news(ctx, snapshot)
		report(err)
		maps.DeleteFunc(schedules, func(key event.SessionKey, _ schedule) bool { return news[key] == "" })
		now, wake := s.clock.Now(), slowestLook
		for key, latest := range news {
			// Each session steps by itself, so that stopping one agent does not hold up another's interrupt.
			if _, busy := stepping.Load(key); !busy && schedules[key].due(latest, now) {
				schedules[key] = schedules[key].stepped(latest, now)
				stepping.Store(key, true)
				steps.Go(func() {
					defer stepping.Delete(key)
					report(s.advance(context.WithoutCancel(ctx), key))
				})
			}
			wake = min(wake, schedules[key].next.Sub(now))
		}
		return wake, nil
	})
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
	q, err := s.loadQueue(ctx, key)
	if err != nil {
		return err
	}
	var v *view
	for _, j := range q.jobs {
		if v == nil {
			v, err = s.view(ctx, key)
			if err != nil {
				return err
			}
		}
		j.now = v.movedTo(j.Request.Dir)
		began := j.StepAt
		if err := takeStep(ctx, j); err != nil {
			return err
		}
		if !j.StepAt.Equal(began) { // what it did may have changed the agent's state
			v = nil
		}
		if !j.entry.Status.Open() {
			s.terminals.Delete(j.entry.ID)
		}
		if j.verb.ReplacesProcess && j.entry.Status == event.StatusDelivered {
			return s.stepAll(ctx, key) // earlier steers have waited for this
		}
	}
	return nil
}
