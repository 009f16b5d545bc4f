package observe

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// Snapshot is the state of every session at one moment. It never changes, and asking it does no I/O.
type Snapshot struct {
	seen    map[event.SessionKey]Sighting
	records map[event.SessionKey]Record
	// A session that ran before recordsFrom may have a record that is not among these.
	recordsFrom time.Time
	// searched holds the agents that have a finder, each with the error that it gave.
	searched map[event.Agent]error
	// processes are all that a finder reported, also those whose session is not known.
	processes []proc.ID
	elsewhere elsewhere
}

// Sighting is a session's one instance. Doubt is set if there were several.
type Sighting struct {
	agent.Instance
	Pane tmux.Pane
	// NoPane says why a live process has no pane.
	NoPane        error
	logged        bool
	unknownScreen bool
	// dialog is the pane of a blocked agent, as it was at dialogAt.
	dialog   tmux.Screen
	dialogAt time.Time
}

// Running reports whether something stands behind the Sighting, even if its state is not known.
func (s Sighting) Running() bool {
	return s.State.Live() || s.State == event.StateUnknown && !s.Process.IsZero()
}

// Busy reports whether a turn is under way.
func (s Sighting) Busy() bool { return s.State == event.StateWorking || s.State == event.StateBlocked }

// Running lists the top-level sessions that a process or a service runs now on this machine.
func (s *Snapshot) Running() []event.SessionKey {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(s.seen)), func(key event.SessionKey) bool { return !s.seen[key].Running() })
	slices.SortFunc(keys, compareKeys)
	return keys
}

// MayHaveCrashed lists the sessions that left a registration behind, or were in a turn when they were last seen.
func (s *Snapshot) MayHaveCrashed() (keys []event.SessionKey) {
	for key, seen := range s.seen {
		if seen.State == event.StateCrashed {
			keys = append(keys, key)
		}
	}
	for key, r := range s.records {
		if _, seen := s.seen[key]; r.Busy && !seen {
			keys = append(keys, key)
		}
	}
	return keys
}

func compareKeys(a, b event.SessionKey) int {
	return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Agent, b.Agent))
}

// Unlogged returns the running sessions of all machines that have no event yet, which the archive does not list.
func (s *Snapshot) Unlogged() []event.Session {
	var sessions []event.Session
	for _, key := range s.RunningAnywhere() {
		if seen := s.seen[key]; seen.Running() && !seen.logged {
			sessions = append(sessions, event.Session{Key: key, Facts: event.Facts{Cwd: seen.Cwd}, StartedAt: seen.Since, UpdatedAt: seen.Since})
		} else if there := s.elsewhere.sessions[key]; !seen.Running() && !there.logged {
			since := time.UnixMilli(there.SinceMillis)
			sessions = append(sessions, event.Session{Key: key, Host: there.host, Facts: event.Facts{Cwd: there.Cwd}, StartedAt: since, UpdatedAt: since})
		}
	}
	return sessions
}

// Sighting returns what was seen of a session, or the zero value.
func (s *Snapshot) Sighting(key event.SessionKey) Sighting { return s.seen[key] }

// Record returns what is journalled of the last process that had a session, or the zero value.
// For a session of long ago, see [Observer.WithRecord].
func (s *Snapshot) Record(key event.SessionKey) Record { return s.records[key] }

// Pane returns the tmux pane of a running session, or the zero pane.
func (s *Snapshot) Pane(key event.SessionKey) tmux.Pane { return s.seen[key].Pane }

// Problem returns the error, if any, from looking for an agent's processes.
func (s *Snapshot) Problem(name event.Agent) error { return s.searched[name] }

func (s *Snapshot) equal(o *Snapshot) bool {
	return s.elsewhere.equal(o.elsewhere) && maps.EqualFunc(s.seen, o.seen, func(a, b Sighting) bool {
		return a.State == b.State && a.Since.Equal(b.Since) && a.Ask == b.Ask && a.Process == b.Process &&
			a.Pending == b.Pending && a.Doubt == b.Doubt && a.logged == b.logged && a.Pane == b.Pane && a.unknownScreen == b.unknownScreen
	}) && maps.EqualFunc(s.records, o.records, func(a, b Record) bool { return a.DismissedAt.Equal(b.DismissedAt) }) &&
		maps.EqualFunc(s.searched, o.searched, func(a, b error) bool { return (a == nil) == (b == nil) })
}
