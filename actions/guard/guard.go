// Package guard holds the rules that watch a session for the operator: budgets, breakers, rotation,
// and carrying on after a crash or a usage limit.
//
// [Fields] describes the [Settings]. [Service.Get] reads a session's, with its meters;
// [Service.Check] says whether a change can be armed, and [Service.Set] arms it. The zero session
// stands for all sessions.
//
// [Rules.Judge] is a pure function from a [Situation] to verdicts. [Service.Enforce] gives it live
// sessions and submits its verdicts to package actions; [Service.Replay] gives it a past one.
package guard

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"reins/actions/checkpoint"
	"reins/internal/calendar"
	"reins/internal/clock"
	"reins/internal/event"
	"reins/internal/price"
	"reins/internal/session"
	"reins/store"
)

// Service reads, sets and enforces guards. It is safe for concurrent use.
type Service struct {
	store       archive
	actions     Actions
	clock       *clock.Clock
	prices      *price.Table
	configured  atomic.Pointer[Settings]
	checkpoints *checkpoint.Service
}

// New returns a service with the config's defaults. It starts nothing.
func New(s *store.Store, acting Actions, prices *price.Table, configured Settings) *Service {
	service := &Service{clock: s.Clock(), actions: acting, prices: prices, checkpoints: checkpoint.New(s, checkpoint.Options{}),
		store: archive{file: s, Guards: s.Guards, Spending: s.Spending, Events: s.Events, Sessions: s.Sessions,
			Relatives: session.RelativesIn(s.Sessions), Journal: s.Journal}}
	service.Configure(configured)
	return service
}

// Configure replaces the config's defaults.
func (s *Service) Configure(configured Settings) { s.configured.Store(&configured) }

// Source is where a setting's value comes from.
type Source string

// The sources, each of which overrides those before it.
const (
	FromDefault Source = "default"
	FromConfig  Source = "config"
	FromAll     Source = "all"
	FromSession Source = "session"
)

// Guard is the rules of one session, or of all.
type Guard struct {
	// Own holds what was set here, and Settings every value that is in force.
	Own, Settings Settings
	Sources       map[Key]Source
	Rules         Rules
	// Meters has one meter for each budget that is set.
	Meters []Meter
	// SetAt is when the operator last changed a rule that applies, if ever.
	SetAt time.Time
}

// Meter returns one budget's meter, if that budget is set.
func (g Guard) Meter(key Key) (Meter, bool) {
	if at := slices.IndexFunc(g.Meters, func(m Meter) bool { return m.Key == key }); at >= 0 {
		return g.Meters[at], true
	}
	return Meter{}, false
}

// Get returns the guard that a session is under. It shares it with its subagents, predecessors and
// successors.
func (s *Service) Get(ctx context.Context, key event.SessionKey) (Guard, error) {
	f, g, err := s.load(ctx, key, nil)
	if err != nil {
		return g, err
	}
	now := s.clock.Now()
	spent := f.spent(s.prices, f.usage(), now)
	if g.Rules.DailyDollars > 0 {
		spent.Today, err = s.spentToday(ctx, now)
	}
	g.Meters = slices.DeleteFunc(g.Rules.Meters(spent), func(m Meter) bool { return key.IsZero() && m.Key != KeyDailyBudget })
	return g, err
}

// proposal is changes that are not armed yet, by where they would be set.
type proposal map[Source]Settings

func (s *Service) load(ctx context.Context, key event.SessionKey, proposed proposal) (family, Guard, error) {
	f, err := s.family(ctx, key)
	if err != nil {
		return f, Guard{}, err
	}
	g, err := s.guardOf(ctx, f, proposed)
	return f, g, err
}

func (s *Service) guardOf(ctx context.Context, f family, proposed proposal) (Guard, error) {
	g := Guard{Sources: map[Key]Source{}}
	apply := func(source Source, settings Settings) {
		g.Own = settings.with(proposed[source])
		g.Settings = g.Settings.with(g.Own)
		for key := range g.Own {
			g.Sources[key] = source
		}
	}
	applyStored := func(source Source, keys ...event.SessionKey) error {
		stored, err := s.store.Guards.List(ctx, keys...)
		for _, guard := range stored {
			g.SetAt = latest(g.SetAt, guard.SetAt)
		}
		apply(source, merged(stored))
		return err
	}
	apply(FromDefault, Defaults())
	apply(FromConfig, *s.configured.Load())
	err := applyStored(FromAll, event.SessionKey{})
	if err == nil && !f.key.IsZero() {
		err = applyStored(FromSession, f.chain()...)
	}
	if err == nil {
		g.Rules, err = g.Settings.Rules()
	}
	return g, err
}

// merged joins guards that were set before their sessions were known to belong together.
func merged(guards []store.Guard) Settings {
	settings := Settings{}
	for _, guard := range guards {
		for key, value := range guard.Settings {
			settings[Key(key)] = value
		}
	}
	return settings
}

// Set checks a change as Check does, and arms it. The warnings are for the operator.
func (s *Service) Set(ctx context.Context, key event.SessionKey, changes Settings) (warnings []string, err error) {
	warnings, err = s.Check(ctx, key, changes)
	if err != nil {
		return nil, err
	}
	f, err := s.family(ctx, key)
	if err == nil && changes[KeyCheckpoints] == On && !key.IsZero() {
		err = s.firstCheckpoint(ctx, f)
	}
	if err != nil {
		return nil, err
	}
	err = s.store.Guards.Change(ctx, f.chain(), func(before []store.Guard) map[string]string {
		texts := map[string]string{}
		for key, value := range merged(before).with(changes) {
			texts[string(key)] = value
		}
		return texts
	})
	if err != nil || changes[KeyResume] != On {
		return warnings, err
	}
	// It may crash before an enforcer has seen it alive.
	snapshot, err := s.actions.Observe(ctx)
	if err == nil && slices.Contains(snapshot.Running(), key) {
		err = s.store.Guards.SetResumable(ctx, key, true)
	}
	return warnings, err
}

func (s *Service) spentToday(ctx context.Context, now time.Time) (price.Cost, error) {
	spent, err := s.store.Spending.Usage(ctx, store.UsageFilter{Own: true, Since: calendar.DayStart(now), Until: calendar.NextDay(now)})
	var usage event.Usage
	for _, slice := range spent {
		usage.AddModel(slice.Model, slice.Spend)
	}
	return s.prices.Cost(usage), err
}
