package live

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// screenLag is how long a screen may look idle after the log has begun a turn.
const screenLag = 2 * time.Second

// instances reports each pair that may be. A process that is not sure of its session is also reported
// with none, in case the operator names its pane.
func (s *survey) instances(processes []*Process) []agent.Instance {
	var servers []proc.ID
	for _, p := range processes {
		if p.Role == Server {
			servers = append(servers, p.ID)
		}
	}
	var found []agent.Instance
	for _, one := range s.suspects {
		if instance, waits := one.waiting(); waits {
			found = append(found, instance)
			continue
		}
		base := agent.Instance{Process: one.ID, Headless: one.Role == Headless, Cwd: one.Dir, Address: one.Address, Screen: one.screen}
		if one.Client || slices.ContainsFunc(processes, func(p *Process) bool { return p.Role == Server && p.Parent == one.PID }) {
			base.Shared = servers
		}
		for _, trace := range one.likely {
			found = append(found, s.pair(one, base, trace.Session))
		}
		if one.sure == "" {
			base.State, base.Ask.Kind, base.Why = one.screenState()
			if base.State == "" {
				base.State, base.Why = event.StateUnknown, "neither a log nor its screen tells"
			}
			found = append(found, base)
		}
	}
	for id, report := range s.reports {
		if !report.Lingers && !slices.ContainsFunc(found, func(i agent.Instance) bool { return i.Session == id }) {
			report.Shared = append(slices.Clone(servers), report.Holder.ID) // the holder last
			found = append(found, report.Instance)
		}
	}
	return found
}

func (s *survey) pair(one *suspect, instance agent.Instance, session event.Session) agent.Instance {
	instance.Session, instance.Cwd = session.Key.ID, cmp.Or(session.Cwd, one.Dir)
	if one.sure == "" {
		instance.Doubt = fmt.Sprintf("process %d works in the session's directory, but nothing shows that it has this session", one.PID)
	}
	instance.State, instance.Why = logState(one.Process, session)
	state, kind, why := one.screenState()
	if state == "" && one.Role == Interactive && session.Turn == event.TurnProposed && session.UpdatedAt.After(one.Started) {
		instance.State, instance.Ask.Kind, instance.Why = event.StateBlocked, agent.AskPlan, "the log's last turn ends on a plan"
	}
	report, reported := s.reports[session.Key.ID]
	switch {
	case reported && !report.Fallback:
		instance.Address, instance.Pending = report.Address, report.Pending
		// A plan is proposed as a turn ends, so the API sees an idle session.
		switch {
		case report.State == event.StateIdle && kind == agent.AskPlan && one.sure != "":
			instance.State, instance.Ask.Kind, instance.Why = state, kind, why
		case report.State == event.StateIdle && state == "" && instance.Ask.Kind == agent.AskPlan: // no screen tells, so the log does
		default:
			instance.State, instance.Ask, instance.Why = report.State, report.Ask, report.Why
		}
	case state == "":
	case state == event.StateIdle && instance.State != event.StateIdle && (s.program.Unverified || time.Since(session.UpdatedAt) < screenLag):
	case one.sure == "" && instance.State == event.StateIdle: // what the screen is busy with is some other session
	default:
		instance.State, instance.Ask.Kind, instance.Why = state, kind, why
	}
	if instance.State == event.StateBlocked && instance.Ask.Kind == "" {
		instance.Ask.Kind = agent.AskQuestion
	}
	if one.sure != "" {
		instance.Why += fmt.Sprintf("; it is process %d's, because %s", one.PID, one.sure)
	}
	return instance
}

func midTurn(session event.Session) bool {
	return session.Turn == event.TurnOpen || session.Turn == event.TurnWaiting
}

// LogState is the state of a session by its log alone, given when the process that has it started.
func LogState(started time.Time, session event.Session) (_ event.State, why string) {
	switch {
	case !midTurn(session):
		return event.StateIdle, "the log's last turn is over"
	case session.UpdatedAt.Before(started):
		return event.StateIdle, "the log's open turn is from before the process started"
	case session.Turn == event.TurnWaiting:
		return event.StateBlocked, "the log ends on a request"
	}
	return event.StateWorking, "the log's last turn is open"
}

func logState(p *Process, session event.Session) (_ event.State, why string) {
	state, why := LogState(p.Started, session)
	if p.Role == Headless && state == event.StateIdle {
		return event.StateWorking, "a process without a terminal has not exited"
	}
	return state, why
}

// screenState returns no state for a screen that is not recognised.
func (s *suspect) screenState() (state event.State, kind agent.AskKind, why string) {
	switch s.rule.View {
	case tmux.ViewReady, tmux.ViewDraft:
		state = event.StateIdle
	case tmux.ViewWorking:
		state = event.StateWorking
	case tmux.ViewPermission, tmux.ViewDialog:
		state, kind = event.StateBlocked, agent.AskShown(s.rule)
	}
	return state, kind, fmt.Sprintf("pane %s shows %s (rule %q)", s.pane.ID, s.rule.View, s.rule.Name)
}
