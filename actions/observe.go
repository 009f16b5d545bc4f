package actions

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strconv"
	"sync"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/outside"
	"reins/internal/tmux"
	"reins/store"
)

// Observe looks at every agent's processes. It journals the flags and pane of one that it has not
// seen before, and links a session to the one that its process had before.
func (s *Service) Observe(ctx context.Context) (*Snapshot, error) { return s.observer.observe(ctx, 0) }

type observer struct {
	store  *store.Store
	agents map[event.Agent]agent.Agent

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
	records    map[event.SessionKey]record
	lastRecord int64
	pinned     []event.SessionKey
	glances    map[event.SessionKey]glance
}

func newObserver(archive *store.Store, agents []agent.Agent) *observer {
	o := &observer{store: archive, agents: map[event.Agent]agent.Agent{}, glances: map[event.SessionKey]glance{}, last: &Snapshot{}, stirredAt: time.Now()}
	for _, a := range agents {
		o.agents[a.Name] = a
	}
	return o
}

// observe returns the last snapshot if it is younger than maxAge.
func (o *observer) observe(ctx context.Context, maxAge time.Duration) (*Snapshot, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	edition := o.store.Edition()
	if edition != o.edition {
		o.stirredAt = time.Now()
	}
	if time.Since(o.lastAt) < maxAge {
		return o.last, nil
	}
	unchanged := maxAge > 0 && edition == o.edition && time.Since(o.readAt) < rereadEvery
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
	if now.records = o.records; !now.equal(o.last) {
		o.stirredAt = time.Now()
	}
	o.last, o.lastAt = now, time.Now()
	return now, ctx.Err()
}

// search asks all finders at once, so that several peers that hang cost no more time than one.
func (o *observer) search(ctx context.Context, polling, archiveUnchanged bool) (*Snapshot, error) {
	now := &Snapshot{seen: map[event.SessionKey]sighting{}, searched: map[event.Agent]error{}}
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
		for id, instance := range tie(found[name], o.pins(name)) {
			key := event.SessionKey{Agent: name, ID: id}
			hidden, err := o.hides(ctx, key, instance, archiveUnchanged)
			if err != nil {
				return nil, err
			}
			if !hidden {
				now.seen[key] = sighting{Instance: instance, found: instance.State}
			}
		}
	}
	return now, nil
}

// examineAll adds to each sighting what its terminal and its log tell.
func (o *observer) examineAll(ctx context.Context, now *Snapshot, polling bool) error {
	keys := now.Running()
	sightings := make([]sighting, len(keys))
	var terminals sync.WaitGroup
	for i, key := range keys {
		sightings[i] = now.seen[key]
		terminals.Go(func() { o.readTerminal(ctx, key, &sightings[i], polling) })
	}
	terminals.Wait()
	for i, key := range keys {
		if err := o.examine(ctx, key, &sightings[i]); err != nil {
			return err
		}
		_ = o.noteSettings(ctx, key, sightings[i], polling) // the next look tries again
		now.seen[key] = sightings[i]
	}
	maps.DeleteFunc(o.glances, func(key event.SessionKey, _ glance) bool { return !now.seen[key].running() })
	for key, before := range o.last.seen {
		if quit := o.agents[key.Agent].Controller.Quit; quit != nil && before.running() && !now.seen[key].running() {
			_ = o.noteRest(ctx, key, time.Now(), func(event.Session) bool { return quit(key.ID, o.records[key].StartedAt) })
		}
	}
	return nil
}

// hides leaves out a session that is forgotten or excluded, so that nothing is journalled of it.
func (o *observer) hides(ctx context.Context, key event.SessionKey, instance agent.Instance, archiveUnchanged bool) (bool, error) {
	if o.store.Privacy.Excludes(instance.Cwd) {
		return true, nil
	}
	if _, shown := o.last.seen[key]; shown && archiveUnchanged {
		return false, nil
	}
	return o.store.Privacy.Withheld(ctx, key)
}

func (o *observer) readArchive(ctx context.Context, edition store.Edition) (err error) {
	if o.revision, err = o.store.Sessions.LatestRevision(ctx); err != nil {
		return err
	}
	if err := o.loadRecords(ctx); err != nil {
		return err
	}
	o.edition, o.readAt = edition, time.Now()
	return nil
}

func (o *observer) readTerminal(ctx context.Context, key event.SessionKey, seen *sighting, polling bool) {
	before, journalled := o.last.seen[key], o.records[key]
	switch {
	case seen.Process.IsZero() || seen.Headless:
		seen.noPane = tmux.ErrNoPane
	case before.Process == seen.Process && (before.noPane == nil || before.noPane == tmux.ErrNoPane): //nolint:errorlint // any other error may pass
		seen.pane, seen.noPane = before.pane, before.noPane
	case journalled.Process == seen.Process && exists(string(journalled.Pane.Server)):
		seen.pane = journalled.Pane // a process stays in its pane, so tmux need not be asked again
	default:
		seen.pane, seen.noPane = tmux.PaneOf(ctx, seen.Process)
	}
	if profile := o.agents[key.Agent].Controller.Terminal; profile != nil && profile.TellsState && seen.noPane == nil && seen.Doubt == "" {
		seen.readScreen(ctx, profile, before, polling)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// examine adds to a sighting what the log tells, and journals what is new.
func (o *observer) examine(ctx context.Context, key event.SessionKey, seen *sighting) error {
	before := o.last.seen[key]
	seen.logged = before.logged
	if !seen.logged {
		session, err := sessionOrBlank(ctx, o.store, key)
		if err != nil {
			return err
		}
		seen.logged = session.LastSeq > 0
	}
	if seen.Since.IsZero() && before.running() {
		seen.Since = before.Since
		if seen.State != before.State {
			seen.Since = time.Now()
		}
	}
	if seen.State == event.StateBlocked {
		if err := o.describeAsk(ctx, key, &seen.Ask); err != nil {
			return err
		}
	}
	// A full disk must not blind the operator. The next look tries again, and so does an action.
	_ = o.journal(ctx, key, *seen)
	_ = o.noteBusy(ctx, key, *seen)
	if seen.State == event.StateIdle && !seen.Since.Equal(before.Since) {
		_ = o.noteRest(ctx, key, seen.Since, func(event.Session) bool { return true })
	}
	return nil
}

// readScreen costs a process, so a poll reads less often while the log and the last screen both say idle.
func (s *sighting) readScreen(ctx context.Context, profile *tmux.Profile, before sighting, polling bool) {
	const idleEvery = 3 * time.Second
	if polling && before.pane == s.pane && before.State == event.StateIdle && before.found == s.found && time.Since(before.screenAt) < idleEvery {
		s.screen, s.screenAt = before.screen, before.screenAt
	} else if screen, err := s.pane.Read(ctx); err == nil {
		s.screen, s.screenAt = profile.Recognise(screen), time.Now()
	}
	rule := s.screen
	state, kind := event.StateBlocked, agent.AskKind("")
	switch rule.View {
	case tmux.ViewUnknown:
		return
	case tmux.ViewReady, tmux.ViewDraft:
		state = event.StateIdle
	case tmux.ViewWorking:
		state = event.StateWorking
	case tmux.ViewPermission:
		kind = agent.AskShown(rule)
	case tmux.ViewDialog:
		kind = agent.AskDialog
	}
	if state != s.State {
		s.Since, s.Ask = time.Time{}, agent.Ask{}
	}
	s.State, s.Ask.Kind = state, kind
	s.Why = fmt.Sprintf("pane %s shows %s (rule %s)", s.pane.ID, rule.View, strconv.Quote(rule.Name))
}
