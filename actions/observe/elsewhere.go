package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

// elsewhere is what the other machines say of their processes. It never changes, because snapshots share it.
type elsewhere struct {
	// machines has Gone set for each that is silent.
	machines map[event.Host]store.Machine
	sessions map[event.SessionKey]remoteSighting
}

type remoteSighting struct {
	Reported
	host   event.Host
	logged bool
	// ours says that its log was last written here, so that what the other machine says of it does not count.
	ours bool
}

// readElsewhere is also needed while the archive stands still, since that is how a machine falls silent.
func (o *Observer) readElsewhere(ctx context.Context) error {
	machines, err := o.store.Live.Machines(ctx)
	if err != nil || len(machines) == 0 {
		o.elsewhere = elsewhere{}
		return err
	}
	now := elsewhere{map[event.Host]store.Machine{}, map[event.SessionKey]remoteSighting{}}
	for _, m := range machines {
		m.Gone = m.Silent(o.store.Clock().Now())
		now.machines[m.Host] = m
	}
	sessions, err := o.store.Live.Sessions(ctx)
	if err != nil {
		return err
	}
	for _, live := range sessions {
		seen := remoteSighting{host: live.Host}
		if err := json.Unmarshal(live.State, &seen.Reported); err != nil {
			return fmt.Errorf("the state of session %s on %s: %w", live.Session.ID, live.Host, err)
		}
		if now.machines[live.Host].Gone || now.sessions[live.Session].State.Live() {
			continue
		}
		seen.logged, seen.ours = live.Logged, live.Logged && live.LogHost == ""
		now.sessions[live.Session] = seen
	}
	o.elsewhere = now
	return nil
}

// overdue reports whether a machine is silent by now, unless it has been heard since it was read.
func (e elsewhere) overdue(now time.Time) bool {
	for _, m := range e.machines {
		if !m.Gone && m.Silent(now) {
			return true
		}
	}
	return false
}

func (e elsewhere) equal(o elsewhere) bool {
	return maps.Equal(e.sessions, o.sessions) && maps.EqualFunc(e.machines, o.machines, func(a, b store.Machine) bool {
		return a.Gone == b.Gone && a.AcceptsActions == b.AcceptsActions && slices.Equal(a.Sees, b.Sees)
	})
}

// HostOf returns the machine that has a session, or "" for this one. That is the one with its process, or else
// the one that last wrote its log. No machine can claim a session that was last written here.
func (s *Snapshot) HostOf(session event.Session) event.Host {
	_, journalled := s.records[session.Key]
	seen, reported := s.elsewhere.sessions[session.Key]
	switch {
	case s.seen[session.Key].Running() || session.Host == "" && (session.LastSeq > 0 || journalled):
		return ""
	case reported && (session.Host == "" || seen.State.Live()):
		return seen.host
	}
	return session.Host
}

// Machine returns what another machine last said of itself. One that is silent, or was never heard, is Gone.
func (s *Snapshot) Machine(host event.Host) store.Machine {
	if m, heard := s.elsewhere.machines[host]; heard {
		return m
	}
	return store.Machine{Host: host, Gone: true}
}

// Machines lists the other machines that were ever heard, by name.
func (s *Snapshot) Machines() (machines []store.Machine) {
	for _, host := range slices.Sorted(maps.Keys(s.elsewhere.machines)) {
		machines = append(machines, s.elsewhere.machines[host])
	}
	return machines
}

// RunningAnywhere is Running, followed by the sessions that other machines run.
func (s *Snapshot) RunningAnywhere() []event.SessionKey {
	var keys []event.SessionKey
	for key, seen := range s.elsewhere.sessions {
		if seen.State != event.StateCrashed && !s.seen[key].Running() && !seen.ours {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, compareKeys)
	return append(s.Running(), keys...)
}

// Complete fills in what a running session's log has yet to tell: its directory and its machine.
func (s *Snapshot) Complete(session event.Session) event.Session {
	session.Host = s.HostOf(session)
	if session.Cwd == "" && session.Host == "" {
		session.Cwd = s.seen[session.Key].Cwd
	} else if session.Cwd == "" {
		session.Cwd = s.elsewhere.sessions[session.Key].Cwd
	}
	return session
}

// Silence says since when a machine has been silent.
func Silence(m store.Machine) string {
	if m.HeardAt.IsZero() {
		return fmt.Sprintf("no running reins has been heard from %s", m.Host)
	}
	return fmt.Sprintf("%s is silent, and was last heard at %s", m.Host, m.HeardAt.Local().Format(time.DateTime))
}

func (s *Snapshot) statusOn(host event.Host, session event.Session) Status {
	machine := s.Machine(host)
	status := Status{State: event.StateExited, Why: fmt.Sprintf("no process on %s has this session", host), Host: host}
	seen, parent := s.elsewhere.sessions[session.Key], s.elsewhere.sessions[session.ParentKey()]
	switch {
	case machine.Gone:
		status = Status{State: event.StateUnknown, Why: Silence(machine), Since: machine.HeardAt, Host: host, Silent: true, LastHeard: machine.HeardAt}
	case seen.host == host:
		status = Status{State: seen.State, Since: time.UnixMilli(seen.SinceMillis), Why: fmt.Sprintf("on %s, %s", host, seen.Why), Ask: agent.Ask(seen.Ask),
			Pending: seen.Pending, Background: seen.Background, UnknownScreen: seen.UnknownScreen, Host: host}
		if seen.State == event.StateIdle && session.Turn == event.TurnLimited {
			status.State = event.StateLimited
		}
	case session.Turn == event.TurnEnded:
		status.Why = "the log records an exit"
	case !slices.Contains(machine.Sees, session.Key.Agent):
		status.State, status.Why = event.StateUnknown, fmt.Sprintf("%s cannot see this agent's processes", host)
	case !session.TopLevel() && session.Turn == event.TurnOpen && (parent.State == event.StateWorking || parent.State == event.StateBlocked):
		status.State, status.Since, status.Why = event.StateWorking, session.StartedAt, "its turn is open and its parent is at work"
	}
	return status
}
