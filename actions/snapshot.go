package actions

import (
	"cmp"
	"fmt"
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
	seen    map[event.SessionKey]sighting
	records map[event.SessionKey]record
	// searched holds the agents that have a finder, each with the error that it gave.
	searched map[event.Agent]error
	// processes are all that a finder reported, also those whose session is not known.
	processes []proc.ID
}

// sighting is a session's one instance. Doubt is set if there were several.
type sighting struct {
	agent.Instance
	pane tmux.Pane
	// noPane says why a live process has no pane.
	noPane error
	logged bool
	// screen is the rule that matched at screenAt, when the finder gave the state found.
	screen   tmux.Rule
	screenAt time.Time
	found    event.State
}

// running reports whether something stands behind the sighting, even if its state is not known.
func (s sighting) running() bool {
	return s.State.Live() || s.State == event.StateUnknown && !s.Process.IsZero()
}

// Status returns a session's state.
func (s *Snapshot) Status(session event.Session) Status {
	status := s.status(session)
	if status.Since.IsZero() {
		status.Since = session.UpdatedAt
	}
	return status
}

func (s *Snapshot) status(session event.Session) Status {
	seen, found := s.seen[session.Key]
	if found && seen.State != event.StateCrashed {
		status := Status{State: seen.State, Since: seen.Since, Why: seen.Why, Ask: seen.Ask, Process: seen.Process, Pending: seen.Pending,
			Background: seen.Job != ""}
		if seen.State == event.StateIdle && session.Turn == event.TurnLimited {
			status.State, status.Why = event.StateLimited, seen.Why+", and the log ends on a rate or usage limit"
		}
		return status
	}
	err, searched := s.searched[session.Key.Agent]
	last := s.records[session.Key]
	switch {
	case session.Turn == event.TurnEnded && len(session.ContinuedIn) > 0:
		return Status{State: event.StateExited, Why: "it went on as session " + session.ContinuedIn[len(session.ContinuedIn)-1]}
	case session.Turn == event.TurnEnded:
		return Status{State: event.StateExited, Why: "the log records an exit"}
	case session.Turn == event.TurnCut && session.TopLevel() && !last.excused(session):
		return Status{State: event.StateCrashed, Why: "the log records an exit in the middle of a turn"}
	case session.Turn == event.TurnCut && !last.Stopped:
		return Status{State: event.StateExited, Why: "the log records an exit"}
	case err != nil:
		return Status{State: event.StateUnknown, Why: "its processes could not be looked for: " + err.Error()}
	case !searched:
		return Status{State: event.StateUnknown, Why: "reins cannot see this agent's processes"}
	case !session.TopLevel():
		return s.subagentStatus(session)
	case last.Stopped:
		return Status{State: event.StateExited, Why: fmt.Sprintf("reins stopped process %d", last.Process.PID)}
	case found:
		return Status{State: event.StateCrashed, Why: seen.Why}
	case !last.Process.IsZero() && (session.Turn.Unfinished() || session.Turn == event.TurnAborted && last.Busy) && !last.excused(session):
		return Status{State: event.StateCrashed, Why: fmt.Sprintf("process %d ended in the middle of a turn", last.Process.PID)}
	}
	return Status{State: event.StateExited, Why: "no running process has this session"}
}

func (s *Snapshot) subagentStatus(session event.Session) Status {
	if s.seen[session.ParentKey()].busy() && session.Turn == event.TurnOpen && !session.UpdatedAt.Before(s.records[session.ParentKey()].StartedAt) {
		return Status{State: event.StateWorking, Since: session.StartedAt, Why: "its turn is open and its parent is at work"}
	}
	return Status{State: event.StateExited, Why: "it is a subagent that has finished, or whose parent is not at work"}
}

func (s sighting) busy() bool { return s.State == event.StateWorking || s.State == event.StateBlocked }

// Running lists the top-level sessions that a process or a service runs now.
func (s *Snapshot) Running() []event.SessionKey {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(s.seen)), func(key event.SessionKey) bool { return !s.seen[key].running() })
	slices.SortFunc(keys, func(a, b event.SessionKey) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Agent, b.Agent)) })
	return keys
}

// Unlogged returns the running sessions that have no event yet, which the archive does not list.
func (s *Snapshot) Unlogged() []event.Session {
	var sessions []event.Session
	for _, key := range s.Running() {
		if seen := s.seen[key]; !seen.logged {
			sessions = append(sessions, event.Session{Key: key, Facts: event.Facts{Cwd: seen.Cwd}, StartedAt: seen.Since, UpdatedAt: seen.Since})
		}
	}
	return sessions
}

// Pane returns the tmux pane of a running session, or the zero pane.
func (s *Snapshot) Pane(key event.SessionKey) tmux.Pane { return s.seen[key].pane }

// Problem returns the error, if any, from looking for an agent's processes.
func (s *Snapshot) Problem(name event.Agent) error { return s.searched[name] }

func (s *Snapshot) equal(o *Snapshot) bool {
	return maps.EqualFunc(s.seen, o.seen, func(a, b sighting) bool {
		return a.State == b.State && a.Since.Equal(b.Since) && a.Ask == b.Ask && a.Process == b.Process &&
			a.Pending == b.Pending && a.Doubt == b.Doubt && a.logged == b.logged && a.pane == b.pane
	}) && maps.EqualFunc(s.searched, o.searched, func(a, b error) bool { return (a == nil) == (b == nil) })
}
