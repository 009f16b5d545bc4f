// Package catalog holds the sessions with their live states, for all screens to read. It does no I/O:
// the list of sessions keeps it current.
package catalog

import (
	"slices"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
)

// recentCrash is how long a crash counts as needing the operator.
const recentCrash = 12 * time.Hour

// Session.Activity covers the last half hour.
const (
	ActivityBars = 10
	ActivitySpan = 3 * time.Minute
)

// Catalog is the newest sessions, those that run or were opened, and their families. In most archives that is all.
type Catalog struct {
	All map[event.SessionKey]*Session
	// Active holds the top-level sessions that run or have crashed.
	Active map[event.SessionKey]*Session
	// Marks holds the sessions that the operator chose, to act on several at once.
	Marks map[event.SessionKey]bool
	// Loaded says that these sessions have been read once.
	Loaded bool
	// Snapshot is the latest look at the agents' processes, and nil before the first.
	Snapshot *observe.Snapshot
	// Version rises with every change.
	Version int
}

// Session is a session with its live state and its place in a tree.
type Session struct {
	event.Session
	Status   observe.Status
	Activity []int
	// spent takes the place of the embedded Usage. As a map, that is half of the memory of a long list.
	spent []modelSpend

	// Trees sets the rest.
	Children  []*Session
	Successor *Session
	// Urgency is zero for a session that has ended, and highest for one that is blocked.
	Urgency int
	// latest is the last write of the session or of its children.
	latest time.Time
}

type modelSpend struct {
	model event.BilledModel
	spend event.Spend
}

// Usage returns what the session itself has used.
func (s *Session) Usage() (usage event.Usage) {
	for _, part := range s.spent {
		usage.AddModel(part.model, part.spend)
	}
	return usage
}

// New returns an empty catalog.
func New() *Catalog {
	return &Catalog{All: map[event.SessionKey]*Session{}, Active: map[event.SessionKey]*Session{}, Marks: map[event.SessionKey]bool{}}
}

// Get never returns nil: a session that is not listed yet has only its key.
func (c *Catalog) Get(key event.SessionKey) *Session {
	if s, ok := c.All[key]; ok {
		return s
	}
	return &Session{Session: event.Session{Key: key}, Status: observe.Status{State: event.StateUnknown}}
}

// Put adds a session, or updates it.
func (c *Catalog) Put(session event.Session) {
	s := c.Get(session.Key)
	s.spent = make([]modelSpend, 0, len(session.Usage))
	for model, spend := range session.Usage {
		s.spent = append(s.spent, modelSpend{model, spend})
	}
	session.Usage = nil
	s.Session, c.All[session.Key] = session, s
	c.updateStatus(s)
	c.Version++
}

func (c *Catalog) updateStatus(s *Session) {
	if c.Snapshot != nil {
		s.Status = c.Snapshot.Status(s.Session)
	}
	if s.TopLevel() && (s.Status.State.Live() || s.Status.State == event.StateCrashed) {
		c.Active[s.Key] = s
	} else {
		delete(c.Active, s.Key)
	}
}

// Observe takes the states from a snapshot. A session with no log is listed only while it runs.
func (c *Catalog) Observe(snapshot *observe.Snapshot) {
	c.Snapshot = snapshot
	c.Version++
	for key, s := range c.All {
		c.updateStatus(s)
		if s.LastSeq == 0 && !s.Status.State.Live() {
			delete(c.All, key)
		}
	}
	for _, session := range snapshot.Unlogged() {
		if c.All[session.Key] == nil {
			c.Put(session)
		}
	}
}

// Running returns the sessions that run, which need not have been Put yet.
func (c *Catalog) Running() []event.SessionKey {
	if c.Snapshot == nil {
		return nil
	}
	return c.Snapshot.RunningAnywhere()
}

// KeepOnly drops all other sessions. Those that are kept count as active again once they are Put.
func (c *Catalog) KeepOnly(sessions []event.Session) {
	known := c.All
	c.All, c.Active = map[event.SessionKey]*Session{}, map[event.SessionKey]*Session{}
	c.Version++
	for _, session := range sessions {
		if s := known[session.Key]; s != nil {
			c.All[s.Key] = s
		}
	}
}

// Marked returns the sessions that are marked, in the order of the list.
func (c *Catalog) Marked() (keys []event.SessionKey) {
	var marked []*Session
	for key := range c.Marks {
		if s := c.All[key]; s != nil {
			marked = append(marked, s)
		}
	}
	slices.SortFunc(marked, ByUrgency)
	for _, s := range marked {
		keys = append(keys, s.Key)
	}
	return keys
}

// Busy reports whether the agent is in the middle of a turn.
func (s *Session) Busy() bool {
	return s.Status.State == event.StateWorking || s.Status.State == event.StateBlocked
}

// NeedsOperator reports whether the agent cannot go on by itself.
func (s *Session) NeedsOperator(now time.Time) bool {
	state := s.Status.State
	return state == event.StateBlocked || state == event.StateLimited || state == event.StateCrashed && now.Sub(s.UpdatedAt) < recentCrash
}
