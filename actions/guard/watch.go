package guard

import (
	"context"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/proc"
	"reins/store"
)

// watch is what the enforcer has read of one session. All of it can be read again from the archive.
type watch struct {
	family family
	// stale says that the family has changed since it was read.
	stale     bool
	followers map[event.SessionKey]*follower
	trips     []Trip
	// firstContext is Situation.FirstContext, once it is known.
	firstContext  int64
	audited       audit
	crashedAt     time.Time
	checkpointing checkpointing
}

func newWatch() *watch { return &watch{stale: true, followers: map[event.SessionKey]*follower{}} }

// audit holds what the flaws of a session's rules depend on.
type audit struct {
	rules   Rules
	process proc.ID
	model   string
	models  int
	// period makes it lapse, since settings and panes change without notice.
	period time.Time
}

// concerns reports whether a changed session is, or has just become, one of the family.
func (w *watch) concerns(changed event.Session) bool {
	return w.family.has(changed.Key) || w.family.has(changed.ParentKey())
}

// follow reads the events that the session and its subagents have gained.
func (w *watch) follow(ctx context.Context, archive archive, rules Rules, now time.Time) error {
	w.trips = slices.DeleteFunc(w.trips, func(t Trip) bool { return now.Sub(t.Time) > freshFor })
	for _, member := range w.family.withSubagents() {
		if !member.TopLevel() && member.Turn != event.TurnOpen && now.Sub(member.UpdatedAt) > freshFor {
			delete(w.followers, member.Key)
			continue
		}
		// Steps further back than the breakers look are not read. A rebuild may shorten a session.
		const eventsPerStep = 5
		f, from := w.followers[member.Key], member.LastSeq-stepsKept*eventsPerStep
		if f == nil || f.seq > member.LastSeq || f.seq < from {
			f = &follower{seq: max(0, from)}
			w.followers[member.Key] = f
		}
		if f.seq == member.LastSeq {
			continue
		}
		events, err := archive.Events.List(ctx, member.Key, store.EventFilter{From: f.seq + 1, To: member.LastSeq})
		for i := 0; err == nil && i < len(events); i++ {
			err = w.read(ctx, archive.Events, events[i], rules)
		}
		if err != nil {
			return err
		}
	}
	return w.readFirstContext(ctx, archive)
}

// read takes the next event, and keeps each breaker's latest trip until someone speaks to the agent.
func (w *watch) read(ctx context.Context, events eventReader, e store.Event, rules Rules) error {
	f := w.followers[e.Session]
	if stepped, err := f.read(ctx, events, e); !stepped || e.Copy {
		return err
	}
	trips := rules.trips(f.steps)
	w.trips = append(slices.DeleteFunc(w.trips, func(old Trip) bool {
		return old.Session == e.Session && (len(f.steps) == 0 || slices.ContainsFunc(trips, func(t Trip) bool { return t.Rule == old.Rule }))
	}), trips...)
	return nil
}

func (w *watch) readFirstContext(ctx context.Context, archive archive) error {
	session := w.family.session()
	if w.firstContext > 0 || session.Relation != event.RelationReset || len(session.Usage) == 0 {
		return nil
	}
	calls, err := archive.Spending.ModelCalls(ctx, store.UsageFilter{Session: session.Key})
	w.firstContext = firstContext(calls)
	return err
}

func firstContext(calls []store.ModelCall) int64 {
	for _, call := range calls {
		if call.Context > 0 {
			return call.Context
		}
	}
	return 0
}

// toolRunning reports whether the session or a subagent waits for a tool that began after since.
func (w *watch) toolRunning(since time.Time) bool {
	for _, f := range w.followers {
		if f.toolRunning(since) {
			return true
		}
	}
	return false
}
