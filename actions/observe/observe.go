// Package observe knows which process has which session, and what state each session is in.
//
// Call [Observer.Observe] once, or [Observer.Watch] or [Observer.Follow] for every change, and ask the
// [Snapshot] for a session's [Status]. It sends no key and no signal. What only a live process can
// tell, such as its flags, is journalled as a [Record].
package observe

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/outside"
	"reins/internal/proc"
	"reins/internal/tmux"
	"reins/store"
)

// Observe looks at every agent's processes. It journals the flags and pane of one that it has not
// seen before, and links a session to the one that its process had before.
func (o *Observer) Observe(ctx context.Context) (*Snapshot, error) { return o.observe(ctx, 0) }

// Recent is Observe for a caller that polls, and to whom a look of a moment ago will do.
func (o *Observer) Recent(ctx context.Context) (*Snapshot, error) { return o.observe(ctx, calmEvery) }

// Observer looks at the agents. It is safe for concurrent use.
type Observer struct {
	store  *store.Store
	agents map[event.Agent]agent.Agent

	// failure is the error of the last poll, so that only one follower reports it.
	failure atomic.Value
	// peeking says that nothing is journalled.
	peeking bool

	mu     sync.Mutex
	last   *Snapshot
	lastAt time.Time
	// stirredAt is the last change in the archive or in a state.
	stirredAt time.Time
	// revision and records were read at readAt, from this edition of the archive.
	edition  store.Edition
	revision int64
	readAt   time.Time
	// records is replaced, never changed, because snapshots share it.
	records    map[event.SessionKey]Record
	lastRecord int64
	// mostRecords limits records. Once they are that many, recordsFrom is when the oldest one's process was first seen.
	mostRecords int
	recordsFrom time.Time
	pinned      []event.SessionKey
	glances     map[event.SessionKey]glance
	elsewhere   elsewhere
	// goneAt is when a process was first missed while its terminal was still there.
	goneAt map[proc.ID]time.Time
}

// New returns an observer. It starts nothing.
func New(archive *store.Store, agents []agent.Agent) *Observer {
	o := &Observer{store: archive, agents: map[event.Agent]agent.Agent{}, glances: map[event.SessionKey]glance{}, last: &Snapshot{},
		goneAt: map[proc.ID]time.Time{}, stirredAt: time.Now(), mostRecords: latestRecords}
	for _, a := range agents {
		o.agents[a.Name] = a
	}
	return o
}

// Agent returns the agent of that name, or the zero value.
func (o *Observer) Agent(name event.Agent) agent.Agent { return o.agents[name] }

// observe returns the last snapshot if it is younger than maxAge.
func (o *Observer) observe(ctx context.Context, maxAge time.Duration) (*Snapshot, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	edition := o.store.Edition()
	if edition != o.edition {
		o.stirredAt = time.Now()
	}
	if time.Since(o.lastAt) < maxAge {
		return o.last, nil
	}
	unchanged := maxAge > 0 && edition == o.edition && time.Since(o.readAt) < rereadEvery && !o.elsewhere.overdue(o.store.Clock().Now())
	if !unchanged {
		if err := o.readArchive(ctx, edition); err != nil {
			return nil, err
		}
	}
	ctx = outside.Glancing(ctx)
	now, err := o.search(ctx, maxAge > 0, unchanged)
	if err != nil {
		return nil, err
	}
	if err := o.examineAll(ctx, now, maxAge > 0); err != nil {
		return nil, err
	}
	o.noteClosed(ctx, maxAge > 0)
	now.records, now.recordsFrom, now.elsewhere = o.records, o.recordsFrom, o.elsewhere
	if !now.equal(o.last) {
		o.stirredAt = time.Now()
	}
	o.last, o.lastAt = now, time.Now()
	return now, ctx.Err()
}

// search asks all finders at once, so that several peers that hang cost no more time than one.
func (o *Observer) search(ctx context.Context, polling, archiveUnchanged bool) (*Snapshot, error) {
	now := &Snapshot{seen: map[event.SessionKey]Sighting{}, searched: map[event.Agent]error{}}
	found := map[event.Agent][]agent.Instance{}
	var finders sync.WaitGroup
	var mu sync.Mutex
	for name, a := range o.agents {
		if a.Controller.Finder == nil {
			continue
		}
		var logs agent.Logs = agentLogs{o.store, name}
		if polling {
			logs = watchedLogs{agentLogs{o.store, name}, o.revision}
		}
		finders.Go(func() {
			instances, err := a.Controller.Finder.Find(ctx, logs)
			mu.Lock()
			defer mu.Unlock()
			found[name], now.searched[name] = instances, err
		})
	}
	finders.Wait()
	for name := range o.agents {
		for _, instance := range found[name] {
			now.processes = append(append(now.processes, instance.Process), instance.Shared...)
		}
		for id, instance := range matchProcesses(found[name], o.pins(name)) {
			key := event.SessionKey{Agent: name, ID: id}
			hidden, err := o.hides(ctx, key, instance, archiveUnchanged)
			if err != nil {
				return nil, err
			}
			if !hidden {
				now.seen[key] = Sighting{Instance: instance}
			}
		}
	}
	return now, nil
}

// examineAll adds to each sighting what its terminal and its log tell.
func (o *Observer) examineAll(ctx context.Context, now *Snapshot, polling bool) error {
	keys := now.Running()
	sightings := make([]Sighting, len(keys))
	var terminals sync.WaitGroup
	for i, key := range keys {
		sightings[i] = now.seen[key]
		terminals.Go(func() {
			o.findPane(ctx, key, &sightings[i])
			o.readDialog(ctx, key, &sightings[i], polling)
		})
	}
	terminals.Wait()
	for i, key := range keys {
		if err := o.examine(ctx, key, &sightings[i]); err != nil {
			return err
		}
		if !o.peeking {
			_ = o.noteSettings(ctx, key, sightings[i], polling) // the next look tries again
		}
		sightings[i].unknownScreen = o.screenIsUnknown(key, sightings[i])
		now.seen[key] = sightings[i]
		if seen, before := sightings[i], o.last.seen[key]; seen.State != before.State || seen.Why != before.Why {
			slog.Debug("state", "agent", key.Agent, "session", key.ID, "state", seen.State, "why", seen.Why, "doubt", seen.Doubt, "pane", seen.Pane.ID)
		}
	}
	maps.DeleteFunc(o.glances, func(key event.SessionKey, _ glance) bool { return !now.seen[key].Running() })
	for key, before := range o.last.seen {
		if !before.Running() || now.seen[key].Running() {
			continue
		}
		slog.Debug("no process has the session any more", "agent", key.Agent, "session", key.ID, "process", before.Process.PID)
		if quit := o.agents[key.Agent].Controller.Quit; quit != nil {
			_ = o.noteRest(ctx, key, time.Now(), func(event.Session) bool { return quit(key.ID, o.records[key].StartedAt) })
		}
	}
	return nil
}

// hides leaves out a session that is forgotten or excluded, so that nothing is journalled of it.
func (o *Observer) hides(ctx context.Context, key event.SessionKey, instance agent.Instance, archiveUnchanged bool) (bool, error) {
	if o.store.Privacy.Excludes(instance.Cwd) {
		return true, nil
	}
	if _, shown := o.last.seen[key]; shown && archiveUnchanged {
		return false, nil
	}
	return o.store.Privacy.Withheld(ctx, key)
}

func (o *Observer) readArchive(ctx context.Context, edition store.Edition) (err error) {
	o.revision, err = o.store.Sessions.LatestRevision(ctx)
	if err != nil {
		return err
	}
	if err := o.loadRecords(ctx); err != nil {
		return err
	}
	if err := o.readElsewhere(ctx); err != nil {
		return err
	}
	o.edition, o.readAt = edition, time.Now()
	return nil
}

func (o *Observer) findPane(ctx context.Context, key event.SessionKey, seen *Sighting) {
	before, journalled := o.last.seen[key], o.records[key]
	switch {
	case seen.Process.IsZero() || seen.Headless:
		seen.NoPane = tmux.ErrNoPane
	case before.Process == seen.Process && (before.NoPane == nil || before.NoPane == tmux.ErrNoPane): //nolint:errorlint // any other error may pass
		seen.Pane, seen.NoPane = before.Pane, before.NoPane
	case journalled.Process == seen.Process && journalled.Pane.Server.Exists() && tmux.Installed():
		seen.Pane = journalled.Pane // a process stays in its pane, so tmux need not be asked again
	default:
		seen.Pane, seen.NoPane = tmux.PaneOf(ctx, seen.Process)
	}
}

// examine adds to a sighting what the log tells, and journals what is new.
func (o *Observer) examine(ctx context.Context, key event.SessionKey, seen *Sighting) error {
	before := o.last.seen[key]
	seen.logged = before.logged
	if !seen.logged {
		session, err := o.store.Sessions.GetOrBlank(ctx, key)
		if err != nil {
			return err
		}
		seen.logged = session.LastSeq > 0
	}
	if err := o.noticeNextRequest(ctx, key, seen); err != nil {
		return err
	}
	if seen.Since.IsZero() && before.Running() {
		seen.Since = before.Since
		if seen.State != before.State {
			seen.Since = time.Now()
		}
	}
	if seen.State == event.StateBlocked {
		if err := o.describeAsk(ctx, key, seen); err != nil {
			return err
		}
	}
	if o.peeking || agent.IsProcessSession(key.ID) {
		return nil
	}
	// A full disk must not blind the operator. The next look tries again, and so does an action.
	_ = o.journal(ctx, key, *seen)
	_ = o.noteBusy(ctx, key, *seen)
	if seen.State == event.StateIdle && !seen.Since.Equal(before.Since) {
		_ = o.noteRest(ctx, key, seen.Since, func(event.Session) bool { return true })
	}
	return nil
}
