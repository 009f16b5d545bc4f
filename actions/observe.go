package actions

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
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
}

func newObserver(archive *store.Store, agents []agent.Agent) *observer {
	o := &observer{store: archive, agents: map[event.Agent]agent.Agent{}, last: &Snapshot{}, stirredAt: time.Now()}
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
	now := &Snapshot{seen: map[event.SessionKey]sighting{}, searched: map[event.Agent]error{}}
	for name, a := range o.agents {
		var instances []agent.Instance
		if finder := a.Controller.Finder; finder != nil {
			var logs agent.Logs = agentLogs{o.store, name}
			if maxAge > 0 {
				logs = watchedLogs{agentLogs{o.store, name}, o.revision}
			}
			instances, now.searched[name] = finder.Find(ctx, logs)
		}
		for _, instance := range instances {
			now.processes = append(append(now.processes, instance.Process), instance.Shared...)
		}
		for id, instance := range tie(instances, o.pins(name)) {
			key := event.SessionKey{Agent: name, ID: id}
			if hidden, err := o.hides(ctx, key, instance, unchanged); err != nil {
				return nil, err
			} else if hidden {
				continue
			}
			seen, err := o.examine(ctx, key, instance, maxAge > 0)
			if err != nil {
				return nil, err
			}
			now.seen[key] = seen
		}
	}
	if now.records = o.records; !now.equal(o.last) {
		o.stirredAt = time.Now()
	}
	o.last, o.lastAt = now, time.Now()
	return now, ctx.Err()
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

// examine adds to an instance what the pane, the screen and the log tell.
func (o *observer) examine(ctx context.Context, key event.SessionKey, instance agent.Instance, polling bool) (sighting, error) {
	seen, before := sighting{Instance: instance, found: instance.State}, o.last.seen[key]
	if !seen.running() {
		return seen, nil
	}
	if seen.logged = before.logged; !seen.logged {
		session, err := sessionOrBlank(ctx, o.store, key)
		if err != nil {
			return seen, err
		}
		seen.logged = session.LastSeq > 0
	}
	switch {
	case seen.Process.IsZero() || seen.Headless:
		seen.noPane = tmux.ErrNoPane
	case before.Process == seen.Process && (before.noPane == nil || before.noPane == tmux.ErrNoPane): //nolint:errorlint // any other error may pass
		seen.pane, seen.noPane = before.pane, before.noPane
	default:
		seen.pane, seen.noPane = tmux.PaneOf(ctx, seen.Process)
	}
	if profile := o.agents[key.Agent].Controller.Terminal; profile != nil && profile.TellsState && seen.noPane == nil && seen.Doubt == "" {
		seen.readScreen(ctx, profile, before, polling)
	}
	if seen.Since.IsZero() && before.running() {
		if seen.Since = before.Since; seen.State != before.State {
			seen.Since = time.Now()
		}
	}
	if seen.State == event.StateBlocked {
		if err := o.describeAsk(ctx, key, &seen.Ask); err != nil {
			return seen, err
		}
	}
	// A full disk must not blind the operator. The next look tries again, and so does an action.
	_ = o.journal(ctx, key, seen)
	return seen, nil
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
		kind = agent.AskPermission
	case tmux.ViewDialog:
		kind = agent.AskDialog
	}
	if state != s.State {
		s.Since, s.Ask = time.Time{}, agent.Ask{}
	}
	s.State, s.Ask.Kind = state, kind
	s.Why = fmt.Sprintf("pane %s shows %s (rule %s)", s.pane.ID, rule.View, strconv.Quote(rule.Name))
}
