package observe

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"reins/internal/event"
	"reins/internal/proc"
)

// A shutdown and a chosen exit can leave the same log too. What tells them apart is whether the agent's
// terminal went down with it: the tmux server, the terminal program, or the whole system.

const (
	// shutdownTakes is how far apart the processes of one shutdown may end.
	shutdownTakes = 2 * time.Minute
	// terminalFollows is how soon after an agent its terminal ends in a shutdown.
	terminalFollows = 5 * time.Second
	// unseenFor is how long a crash counts if reins never saw the process.
	unseenFor = 3 * 24 * time.Hour
)

// bootTime is when the system, or the container, came up.
var bootTime = sync.OnceValue(func() time.Time {
	first, _ := proc.Find(1)
	return first.StartedAt()
})

// hostOf returns the process that provides another's terminal, or the zero ID.
func hostOf(process proc.ID) proc.ID {
	lineage := process.Lineage()
	above := slices.IndexFunc(lineage, func(i proc.Info) bool { return i.Terminal != lineage[0].Terminal })
	if above < 0 || lineage[0].Terminal == 0 {
		return proc.ID{}
	}
	return lineage[above].ID
}

// open reports whether nobody is known to have chosen the process's end.
func (r Record) open() bool {
	return !r.BootedAt.IsZero() && !r.Stopped && !r.Left && !r.Closed && !r.Headless && r.DismissedAt.IsZero()
}

func (r Record) rebooted() bool { return r.StartedAt.Before(bootTime().Add(-time.Second)) }

// WentDown reports whether the process ended together with its terminal or its machine.
func (r Record) WentDown() bool {
	return r.open() && (r.rebooted() || !r.Host.IsZero() && !r.Host.Alive() && !r.Process.Alive())
}

// noteClosed journals the processes that their terminal has outlived, since a later shutdown would hide that.
func (o *Observer) noteClosed(ctx context.Context, polling bool) {
	// What another reins journalled first, or what went down after all, is still here.
	maps.DeleteFunc(o.goneAt, func(_ proc.ID, at time.Time) bool { return time.Since(at) > time.Hour })
	for key, r := range o.records {
		if !r.open() || r.rebooted() || r.Process.Alive() || r.WentDown() {
			continue
		}
		if o.goneAt[r.Process].IsZero() {
			o.goneAt[r.Process] = time.Now()
		}
		if !polling || time.Since(o.goneAt[r.Process]) > terminalFollows {
			delete(o.goneAt, r.Process)
			_ = o.amend(ctx, key, func(now *Record) { now.Closed = now.Process == r.Process }) // the next look tries again
		}
	}
}

// Lost is a session that was running when the machine went down, or that crashed.
type Lost struct {
	event.Session
	// News says that it went down with its terminal or its machine, and that the operator has not been told.
	News bool
}

// Lost returns the sessions that ended against the operator's will and can be resumed, oldest first. It
// goes back no further than the last boot in which reins saw an agent.
func (o *Observer) Lost(ctx context.Context) ([]Lost, error) {
	now, err := o.Observe(ctx)
	if err != nil {
		return nil, err
	}
	lastBoot := bootBefore(slices.Collect(maps.Values(now.records)))
	sessions, err := o.mayBeLost(ctx, now, lastBoot)
	if err != nil {
		return nil, err
	}
	succeeded := map[event.SessionKey]bool{}
	for _, session := range sessions {
		succeeded[session.ParentKey()] = succeeded[session.ParentKey()] || session.Relation.Succeeds()
	}
	var lost []Lost
	for _, session := range slices.Backward(sessions) {
		r, control, state := now.records[session.Key], o.agents[session.Key.Agent].Controller, now.Status(session).State
		down := state != event.StateUnknown && !state.Live() && r.WentDown()
		switch {
		case !down && state != event.StateCrashed:
		case control.Launcher == nil || !session.TopLevel() || succeeded[session.Key] || r.Headless:
		case r.BootedAt.IsZero() && time.Since(session.UpdatedAt) > unseenFor:
		case !r.BootedAt.IsZero() && r.BootedAt.Before(lastBoot.Add(-time.Minute)):
		case state != event.StateCrashed && control.Quit != nil && control.Quit(session.Key.ID, r.StartedAt):
		default:
			lost = append(lost, Lost{session, down && !r.Offered})
		}
	}
	return o.withoutEarlyExits(ctx, now, lost, sessions)
}

// mayBeLost returns this machine's sessions that ran since a boot or were active lately, with their families.
func (o *Observer) mayBeLost(ctx context.Context, now *Snapshot, lastBoot time.Time) ([]event.Session, error) {
	recent, _, err := o.store.Sessions.Changed(ctx, 0, time.Now().Add(-unseenFor))
	if err != nil {
		return nil, err
	}
	var keys []event.SessionKey
	for _, session := range recent {
		keys = append(keys, session.Key)
	}
	for key, r := range now.records {
		if !r.BootedAt.Before(lastBoot.Add(-time.Minute)) {
			keys = append(keys, key)
		}
	}
	sessions, err := o.store.Sessions.Families(ctx, keys)
	return slices.DeleteFunc(sessions, func(s event.Session) bool { return s.Host != "" }), err
}

// bootBefore returns the start of the last boot before this one in which any of the processes ran.
func bootBefore(records []Record) (last time.Time) {
	for _, r := range records {
		if r.rebooted() && r.BootedAt.After(last) {
			last = r.BootedAt
		}
	}
	return last
}

// withoutEarlyExits leaves out a session that logged its exit while another in the same terminal went on working.
func (o *Observer) withoutEarlyExits(ctx context.Context, now *Snapshot, lost []Lost, all []event.Session) (kept []Lost, _ error) {
	for _, l := range lost {
		if l.Turn != event.TurnEnded {
			kept = append(kept, l)
			continue
		}
		streams, err := o.store.Ingest.Streams(ctx, l.Key)
		if err != nil {
			return nil, err
		}
		exitedAt := l.UpdatedAt // the record of an exit may have no time of its own
		for _, stream := range streams {
			if info, err := os.Stat(stream.Path); err == nil && info.ModTime().After(exitedAt) {
				exitedAt = info.ModTime()
			}
		}
		if !slices.ContainsFunc(all, func(other event.Session) bool {
			host := now.records[other.Key].Host
			return !host.IsZero() && host == now.records[l.Key].Host && other.UpdatedAt.Sub(exitedAt) > shutdownTakes
		}) {
			kept = append(kept, l)
		}
	}
	return kept, nil
}

// Offered journals that the operator was told of a lost session.
func (o *Observer) Offered(ctx context.Context, key event.SessionKey) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.amend(ctx, key, func(r *Record) { r.Offered = true })
}
