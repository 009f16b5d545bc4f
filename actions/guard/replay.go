package guard

import (
	"cmp"
	"context"
	"slices"
	"time"

	"reins/internal/calendar"
	"reins/internal/event"
	"reins/store"
)

// Firing is a verdict that the rules would have reached.
type Firing struct {
	Verdict
	// Seq is the session's last event by then.
	Seq  int
	Time time.Time
}

// Replay returns where a session's rules, with some changes, would have fired in it. It acts on
// nothing. The log goes on as if nothing had been done, so a budget's halt and a rotation are
// reported once. A log does not show a crash, so resuming and carrying on are left out.
func (s *Service) Replay(ctx context.Context, key event.SessionKey, changes Settings) (_ []Firing, warnings []string, _ error) {
	if err := changes.Validate(); err != nil {
		return nil, nil, err
	}
	f, g, err := s.load(ctx, key, proposal{FromSession: changes})
	if err != nil {
		return nil, nil, err
	}
	r := &replay{Service: s, watch: newWatch(), rules: g.Rules, now: Situation{Session: key}}
	r.watch.family = f
	flaws, err := s.unmeasurable(ctx, f, r.rules)
	if err != nil {
		return nil, nil, err
	}
	for _, flaw := range flaws {
		warnings = append(warnings, flaw.Error())
	}
	events, err := r.history(ctx)
	for i := 0; err == nil && i < len(events); i++ {
		err = r.play(ctx, events[i])
	}
	return r.firings, warnings, err
}

type replay struct {
	*Service
	*watch
	rules Rules
	now   Situation
	seq   int
	// The model calls to come: of the family, of the session alone, and of all sessions.
	familyCalls, ownCalls, allCalls []store.ModelCall
	usage, usageToday               event.Usage
	firings                         []Firing
}

// history returns the events of the session and its subagents in the order of time, each session's
// in the order of its log.
func (r *replay) history(ctx context.Context) ([]store.Event, error) {
	var events []store.Event
	for _, member := range r.watch.family.withSubagents() {
		own, err := r.store.Events.List(ctx, member.Key, store.EventFilter{Own: true})
		if err != nil {
			return nil, err
		}
		for i := 1; i < len(own); i++ {
			own[i].Time = latest(own[i].Time, own[i-1].Time)
		}
		events, r.followers[member.Key] = append(events, own...), &follower{}
	}
	slices.SortStableFunc(events, func(a, b store.Event) int { return a.Time.Compare(b.Time) })
	for _, member := range r.watch.family.members {
		calls, err := r.store.Spending.ModelCalls(ctx, store.UsageFilter{Session: member.Key})
		if err != nil {
			return nil, err
		}
		r.familyCalls = append(r.familyCalls, calls...)
		if member.Key == r.now.Session {
			r.ownCalls = calls
		}
	}
	slices.SortStableFunc(r.familyCalls, func(a, b store.ModelCall) int { return a.Time.Compare(b.Time) })
	session := r.watch.family.session()
	r.now.Window = r.prices.Window(session.Facts)
	if session.Relation == event.RelationReset {
		r.now.FirstContext = firstContext(r.ownCalls)
	}
	var err error
	if r.rules.DailyDollars > 0 && len(events) > 0 {
		r.allCalls, err = r.store.Spending.ModelCalls(ctx, store.UsageFilter{Since: calendar.DayStart(events[0].Time.Local()), Until: events[len(events)-1].Time.Add(time.Second)})
	}
	return events, err
}

func (r *replay) play(ctx context.Context, e store.Event) error {
	// Only what ends a silence tells a stall from an agent that was not running, or was limited.
	answered := slices.Contains([]event.Kind{event.KindReply, event.KindThinking, event.KindToolCall, event.KindInterrupt, event.KindError}, e.Kind)
	if due := r.now.Active.Add(r.rules.Stall); r.rules.Stall > 0 && r.now.Turn == event.TurnOpen && answered && !e.ApproxTime && due.Before(e.Time) {
		r.judgeAt(due)
	}
	err := r.read(ctx, r.store.Events, e, r.rules)
	r.now.Active = e.Time
	if e.Session == r.now.Session {
		r.seq, r.now.Turn = e.Seq, turnAfter(e, r.now.Turn)
		if e.Kind == event.KindPrompt && r.now.State != event.StateWorking {
			r.now.Since = e.Time
		}
		if e.Kind == event.KindCompaction {
			r.now.Context = e.TokensAfter
		}
	}
	r.judgeAt(e.Time)
	return err
}

// turnAfter is what one event tells of the turn. A reply may be followed by a call, which opens it again.
func turnAfter(e store.Event, before event.Turn) event.Turn {
	switch e.Kind {
	case event.KindPrompt, event.KindThinking, event.KindToolCall, event.KindToolResult:
		return event.TurnOpen
	case event.KindLimit:
		return event.TurnLimited
	case event.KindReply, event.KindInterrupt, event.KindError, event.KindCompaction:
		if e.Tag != event.TagRetry {
			return event.TurnClosed
		}
	}
	return before
}

func (r *replay) judgeAt(moment time.Time) {
	s := &r.now
	moment = moment.Local()
	if !calendar.DayStart(moment).Equal(calendar.DayStart(s.Now)) {
		r.usageToday = nil
	}
	s.Now, s.Trips, s.ToolRunning = moment, r.trips, r.toolRunning(s.Since)
	s.State = event.StateIdle
	if s.Turn == event.TurnOpen {
		s.State = event.StateWorking
	}
	r.familyCalls = visitUntil(r.familyCalls, moment, func(call store.ModelCall) { r.usage.AddModel(call.Model, call.Spend) })
	r.ownCalls = visitUntil(r.ownCalls, moment, func(call store.ModelCall) { s.Context = cmp.Or(call.Context, s.Context) })
	r.allCalls = visitUntil(r.allCalls, moment, func(call store.ModelCall) {
		if !call.Time.Before(calendar.DayStart(moment)) {
			r.usageToday.AddModel(call.Model, call.Spend)
		}
	})
	s.Spent = r.watch.family.spent(r.prices, r.usage, moment)
	s.Spent.Today = r.prices.Cost(r.usageToday)
	for _, v := range r.rules.Judge(*s) {
		s.Journal = append(s.Journal, v.entry(*s))
		r.firings = append(r.firings, Firing{v, r.seq, moment})
		if v.Rule == KeyRotateAt {
			r.rules.RotateAt = 0
		} else if v.Verb == r.rules.OnLimit.verb() && r.rules.OnLimit.halts() && slices.Contains(budgetKeys(), v.Rule) {
			r.rules.Dollars, r.rules.Tokens, r.rules.Time, r.rules.DailyDollars = 0, 0, 0, 0
		}
	}
}

// visitUntil visits the calls up to a moment, and returns the rest.
func visitUntil(calls []store.ModelCall, moment time.Time, visit func(store.ModelCall)) []store.ModelCall {
	for ; len(calls) > 0 && !calls[0].Time.After(moment); calls = calls[1:] {
		visit(calls[0])
	}
	return calls
}
