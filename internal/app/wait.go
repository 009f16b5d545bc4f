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
	// namedWithin is how long a session may look ended before its successor is named, and runsWithin
	// how long that may then take to start.
	namedWithin, runsWithin = 2 * time.Second, 30 * time.Second
)

// Waited is how a session stands for someone who waits for it.
type Waited struct {
	Session event.Session
	State   event.State
	// Reached says that it is in a state that was waited for, and Ended that it never will be.
	Reached, Ended bool
	// Open is the action, if any, that makes a session which is idle or has ended count as about to work.
	Open event.Entry

	// process is the last one that was seen with the session.
	process proc.ID
	// earlier are the sessions whose place it took.
	earlier []event.SessionKey
	// activeAt is when it was last known to run, or to be about to.
	activeAt time.Time
	// tookOverAt is when the session before it was last active.
	tookOverAt time.Time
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
			err = a.update(ctx, &w, now, states)
		}
		return err != nil || w.Reached || w.Ended
	}
	if s.Host != "" {
		a.HearOthers(ctx)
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
	if s.Host != "" {
		running.Go(func() { a.keepSynced(waiting, report) })
	}
	a.Actions.Follow(waiting, 200*time.Millisecond, report, func(now *observe.Snapshot, _ time.Duration) (time.Duration, error) {
		err = a.update(ctx, &w, now, states)
		if err != nil || (w.Reached || w.Ended) && lookAfresh() {
			stop()
			return 0, poll.ErrDone
		}
		return time.Second, nil
	})
	return w, cmp.Or(err, ctx.Err())
}

func (a *App) update(ctx context.Context, w *Waited, now *observe.Snapshot, states []event.State) error {
	entries, err := a.followSuccessors(ctx, w, now)
	if err != nil {
		return err
	}
	// A reset stays open in its old session's journal until the successor has its prompt.
	open, err := a.Store.Journal.List(ctx, store.EntryFilter{Open: true, Anywhere: true})
	entries = append(entries, slices.DeleteFunc(open, func(e event.Entry) bool { return !slices.Contains(w.earlier, e.Session) })...)

	status := now.Status(w.Session)
	w.State, w.process = status.State, cmp.Or(status.Process, w.process)
	if status.State.Live() {
		w.activeAt = time.Now()
	}
	state := status.State
	if state == event.StateUnknown && !status.Silent && !slices.Contains(states, state) { // only the log can tell
		byTurn := map[event.Turn]event.State{event.TurnOpen: event.StateWorking, event.TurnWaiting: event.StateBlocked, event.TurnLimited: event.StateLimited}
		state = cmp.Or(byTurn[w.Session.Turn], event.StateIdle)
	}
	ended := state == event.StateExited || state == event.StateCrashed
	passing := ended && w.mayBeSucceeded(entries) || state == event.StateIdle && w.aboutToWork(entries)
	if status.State == event.StateUnknown && (status.Silent || w.Session.LastSeq == 0 || len(w.earlier) > 0 && within(w.activeAt, startsWithin)) {
		passing = !slices.Contains(states, status.State) // its process is still starting, or its machine may come back
	}
	w.Open = event.Entry{}
	if i := slices.IndexFunc(entries, isOpen); i >= 0 && passing {
		w.Open = entries[i]
	}
	w.Reached = !passing && (slices.Contains(states, state) || len(states) == 0 && state != event.StateWorking)
	w.Ended = !passing && ended && !w.Reached
	return err
}

func within(at time.Time, d time.Duration) bool { return time.Since(at).Abs() < d }

func isOpen(e event.Entry) bool { return e.Status.Open() }

// mayBeSucceeded reports whether a session that looks ended may only be between two processes.
func (w *Waited) mayBeSucceeded(entries []event.Entry) bool {
	unstarted := len(w.earlier) > 0 && w.Session.LastSeq == 0
	return slices.ContainsFunc(entries, isOpen) || within(w.Session.UpdatedAt, namedWithin) || within(w.activeAt, namedWithin) ||
		unstarted && within(w.activeAt, runsWithin)
}

// aboutToWork reports whether an agent that looks idle has a prompt that it has yet to begin on.
func (w *Waited) aboutToWork(entries []event.Entry) bool {
	unanswered := func(e event.Entry) bool {
		return e.Status == event.StatusDelivered && e.Text != "" && !actions.FindVerb(e.Verb).Answers &&
			w.Session.LastSeq <= max(e.AfterSeq, e.ProofSeq) && within(e.UpdatedAt, startsWithin)
	}
	// A session that was moved to the background says that it is idle until it has taken up the turn.
	takingOver := w.Session.Events == 0 && within(w.tookOverAt, startsWithin)
	return takingOver || slices.ContainsFunc(entries, isOpen) || slices.ContainsFunc(entries, unanswered) ||
		w.Session.Turn == event.TurnOpen && within(w.Session.UpdatedAt, startsWithin)
}

// followSuccessors moves w on to the session that now does the work, and returns that one's journal.
func (a *App) followSuccessors(ctx context.Context, w *Waited, now *observe.Snapshot) (_ []event.Entry, err error) {
	for key := w.Session.Key; ; {
		w.Session, err = a.Store.Sessions.GetOrBlank(ctx, key)
		if err != nil {
			return nil, err
		}
		entries, err := a.Store.Journal.List(ctx, store.EntryFilter{Session: key})
		if err != nil || slices.Contains(now.RunningAnywhere(), key) {
			return entries, err
		}
		next := event.SessionKey{Agent: key.Agent, ID: a.successorOf(ctx, w, entries, now)}
		if next.ID == "" || next == key || slices.Contains(w.earlier, next) {
			return entries, nil
		}
		if w.Session.UpdatedAt.After(w.activeAt) {
			w.activeAt = w.Session.UpdatedAt
		}
		w.earlier, w.tookOverAt, key = append(w.earlier, key), w.activeAt, next
	}
}

// successorOf also asks the journal, the log and the process, since the archive links a successor only once it has a log.
func (a *App) successorOf(ctx context.Context, w *Waited, entries []event.Entry, now *observe.Snapshot) (id string) {
	chain, _ := a.Relatives.Chain(ctx, w.Session.Key) // a session with no log has none
	if i := slices.IndexFunc(chain, func(s event.Session) bool { return s.Key == w.Session.Key }); i+1 < len(chain) {
		return chain[i+1].Key.ID
	}
	for _, key := range now.Running() {
		if !w.process.IsZero() && now.Sighting(key).Process == w.process {
			id = key.ID
		}
	}
	for _, continued := range w.Session.ContinuedIn {
		id = continued
	}
	for _, e := range entries {
		id = cmp.Or(e.Successor, id)
	}
	return id
}
