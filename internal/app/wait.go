package app

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"reins/actions"
	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/poll"
	"reins/internal/proc"
	"reins/store"
)

const (
	// startsWithin is how long an agent may still look idle after it was given a prompt.
	startsWithin = 10 * time.Second
	// succeededWithin is how long a session may look ended before its successor shows.
	succeededWithin = 2 * time.Second
)

// Waited is how a session stands for someone who waits for it.
type Waited struct {
	Session event.Session
	State   event.State
	// Reached says that it is in a state that was waited for, and Ended that it never will be.
	Reached, Ended bool

	// process is the last one that was seen with the session.
	process proc.ID
}

// WaitFor follows a session and its successors until one is in one of the states, or has ended, or a
// timeout other than zero has passed. Without states, any but working will do. Meanwhile it archives
// the logs and carries queued actions on, as `reins watch` does; what goes wrong there goes to report.
func (a *App) WaitFor(ctx context.Context, s event.Session, states []event.State, timeout time.Duration, report func(error)) (w Waited, err error) {
	w.Session = s
	// A snapshot may be older than the journal, and the last reply may not be archived yet.
	lookAfresh := func() (over bool) {
		var now *observe.Snapshot
		err = a.catchUp(ctx)
		if err == nil {
			now, err = a.Actions.Observe(ctx)
		}
		if err == nil {
			w, err = a.lookWhileWaiting(ctx, now, w, states)
		}
		return err != nil || w.Reached || w.Ended
	}
	if lookAfresh() {
		return w, err
	}
	var running sync.WaitGroup
	defer running.Wait()
	waiting, stop := context.WithTimeout(ctx, cmp.Or(timeout, poll.Never))
	defer stop()
	running.Go(func() { a.Tailer.Watch(waiting, nil) })
	running.Go(func() { a.Actions.Work(waiting, report) })
	a.Actions.Follow(waiting, 200*time.Millisecond, report, func(now *observe.Snapshot, _ time.Duration) (time.Duration, error) {
		w, err = a.lookWhileWaiting(ctx, now, w, states)
		if err != nil || (w.Reached || w.Ended) && lookAfresh() {
			stop()
			return 0, poll.ErrDone
		}
		return time.Second, nil
	})
	return w, cmp.Or(err, ctx.Err())
}

func (a *App) lookWhileWaiting(ctx context.Context, now *observe.Snapshot, last Waited, states []event.State) (Waited, error) {
	s, entries, err := a.latestInPlaceOf(ctx, now, last.Session.Key, last.process)
	status := now.Status(s)
	w := Waited{Session: s, State: status.State, process: cmp.Or(status.Process, last.process)}
	state := status.State
	if state == event.StateUnknown && !slices.Contains(states, state) { // only the log can tell
		state = event.StateIdle
		if s.Turn == event.TurnOpen {
			state = event.StateWorking
		} else if s.Turn == event.TurnWaiting {
			state = event.StateBlocked
		}
	}
	ended := state == event.StateExited || state == event.StateCrashed
	if (ended || state == event.StateIdle) && aboutToWork(s, entries, ended, time.Now()) {
		return w, err
	}
	w.Reached = slices.Contains(states, state) || state != event.StateWorking && len(states) == 0
	w.Ended = ended && !w.Reached
	return w, err
}

// aboutToWork reports whether a session that looks idle or ended may only be between two things.
func aboutToWork(s event.Session, entries []event.Entry, ended bool, now time.Time) bool {
	return slices.ContainsFunc(entries, func(e event.Entry) bool {
		unanswered := e.Status == event.StatusDelivered && e.Text != "" && !actions.FindVerb(e.Verb).Answers && s.LastSeq <= max(e.AfterSeq, e.ProofSeq)
		return e.Status.Open() || !ended && unanswered && now.Sub(e.UpdatedAt) < startsWithin
	}) || ended && now.Sub(s.UpdatedAt).Abs() < succeededWithin || !ended && s.Turn == event.TurnOpen && now.Sub(s.UpdatedAt).Abs() < startsWithin
}

// latestInPlaceOf returns the session that now does this one's work, with its journal. The archive
// links a successor only once it has a log, so the journal and the process are asked too.
func (a *App) latestInPlaceOf(ctx context.Context, now *observe.Snapshot, key event.SessionKey, process proc.ID) (event.Session, []event.Entry, error) {
	var journal []event.Entry
	for passed := []event.SessionKey{key}; ; passed = append(passed, key) {
		s, err := a.Store.Sessions.GetOrBlank(ctx, key)
		if err != nil {
			return s, nil, err
		}
		entries, err := a.Store.Journal.List(ctx, store.EntryFilter{Session: key})
		// A reset is open in its old session's journal until the successor has its prompt.
		journal = append(slices.DeleteFunc(journal, func(e event.Entry) bool { return !e.Status.Open() }), entries...)
		if err != nil || now.Sighting(key).Running() {
			return s, journal, err
		}
		next := s.ContinuedIn
		for _, e := range entries {
			if e.Successor != "" {
				next = append(next, e.Successor)
			}
		}
		if chain, err := a.Relatives.Chain(ctx, key); err == nil && chain[len(chain)-1].Key != key {
			next = append(next, chain[len(chain)-1].Key.ID)
		}
		for _, other := range now.Running() {
			if !process.IsZero() && now.Sighting(other).Process == process && len(next) == 0 {
				next = append(next, other.ID)
			}
		}
		if len(next) == 0 {
			return s, journal, nil
		}
		key.ID = next[len(next)-1]
		if slices.Contains(passed, key) {
			return s, journal, nil
		}
	}
}
