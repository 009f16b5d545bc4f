package guard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"reins/actions/observe"
	"reins/internal/calendar"
	"reins/internal/event"
	"reins/internal/lease"
	"reins/internal/price"
	"reins/store"
)

const (
	leaseName = "guard"
	// hungAfter is how long one look may take before another reins may take over.
	hungAfter = 10 * time.Second
	// A commit or a change of state is looked at at once. For the rules that go by the clock, looks
	// follow at gaps that grow between these two while nothing happens.
	lookEvery   = time.Second
	longestGap  = 20 * time.Second
	shortestGap = 50 * time.Millisecond
)

// Enforced reports whether any reins is enforcing guards. One that is suspended or hung is not.
func (s *Service) Enforced() bool { return s.store.Lease(leaseName).Held() }

// Enforce applies the rules to every live session until ctx ends. Only one process does so at a
// time, never a read-only one, and the others stand by. The caller keeps the archive up to date
// and delivers actions. Errors go to report, and it carries on.
func (s *Service) Enforce(ctx context.Context, report func(error)) {
	if s.actions.ReadOnly() {
		return
	}
	if err := s.store.Lease(leaseName).Serve(ctx, func(ctx context.Context) { s.enforce(ctx, report) }); err != nil {
		report(fmt.Errorf("guards are not enforced: %w", err))
	}
}

func (s *Service) enforce(ctx context.Context, report func(error)) {
	e := s.newEnforcer(s.clock.Now())
	defer e.taking.Wait()
	// A terminal that is held by Ctrl+S would hang the report.
	reportOrYield := func(err error) {
		defer lease.Watchdog(ctx, hungAfter)()
		if lease.Check(ctx) == nil {
			report(fmt.Errorf("guard: %w", err))
		}
	}
	s.actions.Follow(ctx, shortestGap, reportOrYield, func(snapshot *observe.Snapshot, quiet time.Duration) (time.Duration, error) {
		defer lease.Watchdog(ctx, hungAfter)()
		return min(max(quiet/2, lookEvery), longestGap), e.look(ctx, snapshot, s.clock.Now())
	})
}

type enforcer struct {
	*Service
	began, awake, looked time.Time
	// snapshot and judgedAll are those of the last look that left no session out.
	snapshot  *observe.Snapshot
	judgedAll time.Time
	revision  int64
	watches   map[event.SessionKey]*watch
	resumable []event.SessionKey
	// taking is the checkpoints that are under way.
	taking sync.WaitGroup
	// today is the day's spend as of todayAt, which is zero once a session has changed.
	today   price.Cost
	todayAt time.Time
}

func (s *Service) newEnforcer(now time.Time) *enforcer {
	return &enforcer{Service: s, began: now, watches: map[event.SessionKey]*watch{}}
}

// look judges every session that runs, has just logged something, or may need to be resumed.
func (e *enforcer) look(ctx context.Context, snapshot *observe.Snapshot, now time.Time) error {
	now = now.Round(0) // the monotonic clock stands still while the machine sleeps
	if now.Sub(e.looked) > time.Minute {
		e.awake = now
	}
	e.looked = now
	changed, revision, err := e.store.Sessions.Changed(ctx, e.revision, now.Add(-freshFor))
	if err != nil {
		return err
	}
	e.resumable, err = e.store.Guards.Resumable(ctx)
	if err != nil {
		return err
	}
	keys := append(snapshot.Running(), e.resumable...)
	if revision != e.revision {
		e.revision, e.todayAt = revision, time.Time{}
	}
	for _, session := range changed {
		if session.Host == "" && session.TopLevel() && now.Sub(session.UpdatedAt) < freshFor {
			keys = append(keys, session.Key)
		}
		for _, w := range e.watches {
			w.stale = w.stale || w.concerns(session)
		}
	}
	for _, key := range keys {
		if e.watches[key] == nil {
			e.watches[key] = newWatch()
		}
	}
	var failures []error
	// Many agents commit many times a second. Those that a commit did not concern wait their turn.
	all := snapshot != e.snapshot || now.Sub(e.judgedAll).Abs() >= lookEvery
	if all {
		e.snapshot, e.judgedAll = snapshot, now
	}
	for key, w := range maps.Clone(e.watches) {
		if !all && !w.stale {
			continue
		}
		if err := e.judge(ctx, key, w, snapshot, now); errors.Is(err, store.ErrNotFound) {
			delete(e.watches, key) // it was forgotten
		} else if err != nil {
			failures = append(failures, fmt.Errorf("session %s: %w", key.ID, err))
		} else if !slices.Contains(keys, key) && now.Sub(w.family.session().UpdatedAt) > freshFor {
			delete(e.watches, key)
		}
	}
	return errors.Join(failures...)
}

func (e *enforcer) judge(ctx context.Context, key event.SessionKey, w *watch, snapshot *observe.Snapshot, now time.Time) (err error) {
	if w.stale {
		w.family, err = e.family(ctx, key)
		if err != nil {
			return err
		}
		w.stale = w.family.session().LastSeq == 0 // a link to a session without a log changes no revision
	}
	if snapshot.HostOf(w.family.session()) != "" { // it has gone on there, under that machine's guard
		return nil
	}
	g, err := e.guardOf(ctx, w.family, nil)
	if err != nil {
		return err
	}
	if err := w.follow(ctx, e.store, g.Rules, now); err != nil {
		return err
	}
	status := snapshot.Status(w.family.session())
	g.Rules.OnLimit = e.onLimit(ctx, key, g.Rules, status)
	s, err := e.situation(ctx, w, g, status, now)
	if err != nil {
		return err
	}
	if w.family.succeeded() && !s.State.Live() {
		g.Rules = Rules{} // they are its successor's now
	}
	if g.Rules.Checkpoints {
		e.keepCheckpoints(ctx, w, snapshot)
	}
	if g.Rules.halted(s.Spent) && slices.ContainsFunc(s.Journal, wakesAgent) {
		e.withdraw(ctx, key)
	}
	for _, verdict := range g.Rules.Judge(s) {
		slog.Debug("a guard responds", "session", key.ID, "rule", verdict.Rule, "action", verdict.Verb, "state", s.State)
		if err := e.carryOut(ctx, s, g.Rules, verdict); err != nil {
			return err
		}
	}
	return e.audit(ctx, w, g.Rules, s, status)
}

func (e *enforcer) situation(ctx context.Context, w *watch, g Guard, status observe.Status, now time.Time) (_ Situation, err error) {
	session := w.family.session()
	s := Situation{Now: now, Session: session.Key, State: status.State, Since: status.Since, SetAt: g.SetAt, Armed: g.SetAt, Awake: e.awake,
		Turn: session.Turn, ToolRunning: w.toolRunning(status.Process.StartedAt()), LimitResets: session.LimitResets,
		Spent: w.family.spent(e.prices, w.family.usage(), now), Context: session.ContextTokens, Window: e.prices.Window(session.Facts),
		FirstContext: w.firstContext, Trips: w.trips, Resumable: slices.Contains(e.resumable, session.Key)}
	if s.Armed.IsZero() {
		s.Armed = e.began
	}
	for _, member := range w.family.withSubagents() {
		s.Active = latest(s.Active, member.UpdatedAt)
		if !member.TopLevel() && member.Turn == event.TurnOpen {
			s.Delegated = latest(s.Delegated, member.UpdatedAt)
		}
	}
	// Nothing records when a process died, so its back-off counts from when that was seen.
	if s.State != event.StateCrashed {
		w.crashedAt = time.Time{}
	} else {
		if w.crashedAt.IsZero() {
			w.crashedAt = now
		}
		s.Since = w.crashedAt
	}
	if g.Rules.DailyDollars > 0 && !calendar.DayStart(e.todayAt).Equal(calendar.DayStart(now)) {
		e.today, err = e.spentToday(ctx, now)
		if err != nil {
			return s, err
		}
		e.todayAt = now
	}
	s.Spent.Today = e.today
	s.Journal, err = e.store.Journal.Heads(ctx, w.family.chain()...)
	return s, err
}
