package observe

import (
	"fmt"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
)

// Status is a session's live state.
type Status struct {
	State event.State
	// Since is when the state began, as far as is known.
	Since time.Time
	// Why is the evidence for the state.
	Why string
	// Ask is set while the state is blocked.
	Ask agent.Ask
	// Pending says that an idle agent has a command or a subagent at work.
	Pending bool
	// Background says that it runs under the agent's own daemon, with no terminal.
	Background bool
	// UnknownScreen says that its screen matches no rule, so that nothing is typed into it.
	UnknownScreen bool
	// Process is zero if there is none on this machine.
	Process proc.ID
	// Host is the machine that has the session, or "" for this one.
	Host event.Host
	// Silent says that the state is unknown because that machine is not heard. LastHeard is zero if it never was.
	Silent    bool
	LastHeard time.Time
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
	if host := s.HostOf(session); host != "" {
		return s.statusOn(host, session)
	}
	seen, found := s.seen[session.Key]
	if found && seen.State != event.StateCrashed {
		status := Status{State: seen.State, Since: seen.Since, Why: seen.Why, Ask: seen.Ask, Process: seen.Process, Pending: seen.Pending,
			Background: seen.Job != "", UnknownScreen: seen.unknownScreen}
		if seen.State == event.StateIdle && session.Turn == event.TurnLimited {
			status.State, status.Why = event.StateLimited, seen.Why+", and the log ends on a rate or usage limit"
		}
		return status
	}
	err, searched := s.searched[session.Key.Agent]
	last, held := s.records[session.Key]
	longAgo := !held && session.UpdatedAt.Before(s.recordsFrom)
	switch {
	case last.DismissedAt.After(session.UpdatedAt):
		return Status{State: event.StateExited, Why: "you dismissed it"}
	case session.Turn == event.TurnEnded && len(session.ContinuedIn) > 0:
		return Status{State: event.StateExited, Why: "it went on as session " + session.ContinuedIn[len(session.ContinuedIn)-1]}
	case session.Turn == event.TurnEnded:
		return Status{State: event.StateExited, Why: "the log records an exit"}
	case session.Turn == event.TurnCut && session.TopLevel() && !last.excused(session) && !longAgo:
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
	case found && !longAgo:
		return Status{State: event.StateCrashed, Why: seen.Why}
	case !last.Process.IsZero() && (session.Turn.Unfinished() || session.Turn == event.TurnAborted && last.Busy) && !last.excused(session):
		return Status{State: event.StateCrashed, Why: fmt.Sprintf("process %d ended in the middle of a turn", last.Process.PID)}
	}
	return Status{State: event.StateExited, Why: "no running process has this session"}
}

func (s *Snapshot) subagentStatus(session event.Session) Status {
	if s.seen[session.ParentKey()].Busy() && session.Turn == event.TurnOpen && !session.UpdatedAt.Before(s.records[session.ParentKey()].StartedAt) {
		return Status{State: event.StateWorking, Since: session.StartedAt, Why: "its turn is open and its parent is at work"}
	}
	return Status{State: event.StateExited, Why: "it is a subagent that has finished, or whose parent is not at work"}
}
