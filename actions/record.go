package actions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"reins/actions/spawn"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// record is what is journalled of a process while it lives, so that it can be replaced when it is gone.
type record struct {
	Process   proc.ID   `json:"process"`
	StartedAt time.Time `json:"started_at"`
	SeenAt    time.Time `json:"seen_at"`
	Cwd       string    `json:"cwd,omitempty"`
	// Invocation has its secrets masked.
	Invocation  agent.Invocation  `json:"invocation"`
	Environment spawn.Environment `json:"environment,omitzero"`
	Shown       shown             `json:"shown,omitzero"`
	Executable  string            `json:"executable,omitempty"`
	Pane        tmux.Pane         `json:"pane,omitzero"`
	// PaneRoot tells the pane from a later one with the same id, on a restarted server.
	PaneRoot int `json:"pane_root,omitempty"`
	// RemainOnExit is the pane's own setting, while reins has it turned on.
	RemainOnExit *string `json:"remain_on_exit,omitempty"`
	// Pinned says that the operator, or a launch by reins, tied the process to the session.
	Pinned bool `json:"pinned,omitempty"`
	// Stopped says that reins ended the process, and Left that it went on to another session.
	Stopped bool `json:"stopped,omitempty"`
	Left    bool `json:"left,omitempty"`
	// Busy says that it was in a turn when it was last seen.
	Busy bool `json:"busy,omitempty"`
	// RestedAt is when the operator was seen to end a turn that the log leaves open.
	RestedAt time.Time `json:"rested_at,omitzero"`
}

// excused reports whether someone chose to end the session's last turn.
func (r record) excused(session event.Session) bool {
	return r.Stopped || r.Left || r.RestedAt.After(session.UpdatedAt)
}

// noteRest journals that a turn which the log leaves open was over by then.
func (o *observer) noteRest(ctx context.Context, key event.SessionKey, since time.Time, over func(event.Session) bool) error {
	session, err := sessionOrBlank(ctx, o.store, key)
	if err != nil || !session.Turn.Unfinished() || !since.After(session.UpdatedAt) {
		return err
	}
	r := o.records[key]
	if r.Process.IsZero() || r.excused(session) || !over(session) {
		return nil
	}
	return o.amend(ctx, key, func(r *record) { r.RestedAt = since })
}

// noteBusy journals whether a turn is under way, which is all that tells an interrupt by the
// operator from one that a dying agent logs.
func (o *observer) noteBusy(ctx context.Context, key event.SessionKey, seen sighting) error {
	const dying = time.Second
	r := o.records[key]
	if r.Process.IsZero() || r.Process != seen.Process || r.Busy == seen.busy() || seen.State == event.StateUnknown {
		return nil
	}
	session, err := sessionOrBlank(ctx, o.store, key)
	if err != nil || r.Busy && session.Turn == event.TurnAborted && time.Since(session.UpdatedAt) < dying {
		return err
	}
	return o.amend(ctx, key, func(r *record) { r.Busy = seen.busy() })
}

// amend changes a record as it is now, since another reins may have changed it after this look began.
func (o *observer) amend(ctx context.Context, key event.SessionKey, change func(*record)) error {
	if err := o.loadRecords(ctx); err != nil {
		return err
	}
	r := o.records[key]
	change(&r)
	return errors.Join(o.save(ctx, key, r), o.loadRecords(ctx))
}

// Stopping journals that reins is about to end a session's process, so that it does not count as a crash.
func (s *Service) Stopping(ctx context.Context, key event.SessionKey) error {
	snapshot, err := s.Observe(ctx)
	if err != nil {
		return err
	}
	r := snapshot.records[key]
	r.Stopped = true
	return s.observer.save(ctx, key, r)
}

func (o *observer) loadRecords(ctx context.Context) error {
	saved, err := o.store.Journal.Processes(ctx, o.lastRecord)
	if err != nil || len(saved) == 0 {
		return err
	}
	records := map[event.SessionKey]record{}
	maps.Copy(records, o.records)
	for _, p := range saved {
		var r record
		if err := json.Unmarshal(p.Facts, &r); err != nil {
			return fmt.Errorf("the journalled process of session %s: %w", p.Session.ID, err)
		}
		records[p.Session] = r
		if r.Pinned && !slices.Contains(o.pinned, p.Session) {
			o.pinned = append(o.pinned, p.Session)
		}
	}
	o.records, o.lastRecord = records, saved[len(saved)-1].ID
	return nil
}

func (o *observer) save(ctx context.Context, key event.SessionKey, r record) error {
	facts, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return o.store.Journal.SaveProcess(ctx, key, facts)
}

// pins returns the session that each of an agent's pinned processes has. The latest pin wins.
func (o *observer) pins(name event.Agent) map[proc.ID]string {
	o.pinned = slices.DeleteFunc(o.pinned, func(key event.SessionKey) bool {
		return !o.records[key].Pinned || !o.records[key].Process.Alive()
	})
	slices.SortFunc(o.pinned, func(a, b event.SessionKey) int { return o.records[a].SeenAt.Compare(o.records[b].SeenAt) })
	pins := map[proc.ID]string{}
	for _, key := range o.pinned {
		if key.Agent == name {
			pins[o.records[key].Process] = key.ID
		}
	}
	return pins
}

// journal records a process the first time that it is seen with a session.
func (o *observer) journal(ctx context.Context, key event.SessionKey, seen sighting) error {
	last := o.records[key]
	// Its tmux server may not have answered the first time.
	known := last.Process == seen.Process && !last.Left && (last.Stopped || !last.Pane.IsZero() || seen.pane.IsZero())
	if seen.Process.IsZero() || seen.Doubt != "" || known {
		return nil
	}
	for previous, r := range o.records {
		if r.Process != seen.Process || r.Left || previous == key {
			continue
		}
		if !seen.logged {
			return nil // only the log will tell a fresh session from a fork or an old one
		}
		if err := o.follow(ctx, previous, r, key); err != nil {
			return err
		}
	}
	r, err := o.describe(ctx, key, seen)
	if err != nil {
		return err
	}
	if err := o.save(ctx, key, r); err != nil {
		return err
	}
	return o.loadRecords(ctx)
}

// follow notes that a process went from one session to the next, as on /clear.
func (o *observer) follow(ctx context.Context, previous event.SessionKey, r record, next event.SessionKey) error {
	before, err := sessionOrBlank(ctx, o.store, previous)
	if err != nil {
		return err
	}
	after, err := sessionOrBlank(ctx, o.store, next)
	if err != nil {
		return err
	}
	if before.LastSeq > 0 && after.Parent == "" && after.StartedAt.After(before.StartedAt) && !after.StartedAt.Before(r.StartedAt) {
		if err := o.store.Sessions.Link(ctx, next, previous.ID, event.RelationContinuation); err != nil {
			return err
		}
	}
	r.Left, r.Pinned = true, false
	return o.save(ctx, previous, r)
}

func (o *observer) describe(ctx context.Context, key event.SessionKey, seen sighting) (record, error) {
	control := o.agents[key.Agent].Controller
	r := record{Process: seen.Process, StartedAt: seen.Process.StartedAt(), SeenAt: time.Now(), Cwd: seen.Cwd, Pane: seen.pane, Busy: seen.busy()}
	if r.Cwd == "" {
		r.Cwd, _ = seen.Process.Cwd()
	}
	r.Executable, _ = seen.Process.Executable()
	if launcher := control.Launcher; launcher != nil {
		origin, err := seen.Origin()
		if err != nil {
			return r, err
		}
		r.Invocation = launcher.Replayable(origin.Args)
		r.Environment = spawn.Remember(control.Inheritance, origin.Env)
		r.Invocation.Flags = spawn.MaskFlags(r.Invocation.Flags)
	}
	if !seen.pane.IsZero() {
		screen, err := seen.pane.Read(ctx)
		if err != nil {
			return r, err
		}
		r.PaneRoot = screen.RootPID
		session, err := sessionOrBlank(ctx, o.store, key)
		if err != nil {
			return r, err
		}
		r.Shown.update(control.Inheritance, screen, session)
	}
	return r, nil
}

// Pin ties a session to the agent in a tmux pane, such as "%3" or "work:1.0", for the life of that
// process. It is for sessions that reins cannot tie to one process by itself.
func (s *Service) Pin(ctx context.Context, key event.SessionKey, target string) error {
	if s.options.ReadOnly {
		return errReadOnly
	}
	pane, err := tmux.Server("").Resolve(ctx, target)
	if err != nil {
		return fmt.Errorf("%w: pane %q: %w", ErrInvalid, target, err)
	}
	return s.pin(ctx, key, pane)
}

func (s *Service) pin(ctx context.Context, key event.SessionKey, pane tmux.Pane) error {
	screen, err := pane.Read(ctx)
	if err != nil {
		return err
	}
	front, err := screen.Foreground()
	if err != nil || pane.Free(ctx) == nil {
		return &Impossible{"pane " + pane.ID + " runs no agent", "name the pane that shows the agent"}
	}
	seen := sighting{Instance: agent.Instance{Process: front.ID}, pane: pane}
	if finder := s.observer.agents[key.Agent].Controller.Finder; finder != nil {
		instances, err := finder.Find(ctx, agentLogs{s.store, key.Agent})
		if err != nil {
			return err
		}
		at := slices.IndexFunc(instances, func(i agent.Instance) bool { return !i.Headless && screen.Reaches(i.Process) == nil })
		if at < 0 {
			return &Impossible{fmt.Sprintf("pane %s runs %s, not %s", pane.ID, front.Name, key.Agent), "name the pane that shows the agent"}
		}
		if seen.Instance = pinnedInstance(instances, instances[at].Process, key.ID); seen.Session != key.ID {
			return &Impossible{fmt.Sprintf("pane %s has session %s", pane.ID, seen.Session), "name that session, or another pane"}
		}
	}
	r, err := s.observer.describe(ctx, key, seen)
	if err != nil {
		return err
	}
	r.Pinned = true
	return s.observer.save(ctx, key, r)
}
