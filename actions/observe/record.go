package observe

import (
	"context"
	"time"

	"reins/actions/spawn"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// Record is what is journalled of a process while it lives, so that it can be replaced when it is gone.
type Record struct {
	Process   proc.ID   `json:"process"`
	StartedAt time.Time `json:"started_at"`
	SeenAt    time.Time `json:"seen_at"`
	Cwd       string    `json:"cwd,omitempty"`
	// Invocation has its secrets masked.
	Invocation  agent.Invocation  `json:"invocation"`
	Environment spawn.Environment `json:"environment,omitzero"`
	Shown       Shown             `json:"shown,omitzero"`
	Executable  string            `json:"executable,omitempty"`
	Pane        tmux.Pane         `json:"pane,omitzero"`
	// PaneRoot tells the pane from a later one with the same id, on a restarted server.
	PaneRoot int `json:"pane_root,omitempty"`
	// RemainOnExit is the pane's own setting, while reins has it turned on.
	RemainOnExit *string `json:"remain_on_exit,omitempty"`
	// Pinned says that the operator, or a launch by reins, matched the process to the session.
	Pinned bool `json:"pinned,omitempty"`
	// Stopped says that reins ended the process, and Left that it went on to another session.
	Stopped bool `json:"stopped,omitempty"`
	Left    bool `json:"left,omitempty"`
	// Busy says that it was in a turn when it was last seen.
	Busy bool `json:"busy,omitempty"`
	// RestedAt is when the operator was seen to end a turn that the log leaves open.
	RestedAt time.Time `json:"rested_at,omitzero"`
	// Host provides its terminal, on the system that came up at BootedAt. Closed says that Host was seen to outlive it.
	Host     proc.ID   `json:"host,omitzero"`
	BootedAt time.Time `json:"booted_at,omitzero"`
	Closed   bool      `json:"closed,omitempty"`
	// Headless says that a script ran it, with no terminal and no daemon.
	Headless bool `json:"headless,omitempty"`
	// Offered says that the operator was asked whether to resume it, and DismissedAt is when they let it go.
	Offered     bool      `json:"offered,omitempty"`
	DismissedAt time.Time `json:"dismissed_at,omitzero"`

	// saved rises with every save of any record.
	saved int64
}

// journal records a process the first time that it is seen with a session.
func (o *Observer) journal(ctx context.Context, key event.SessionKey, seen Sighting) error {
	last := o.records[key]
	// Its tmux server may not have answered the first time.
	known := last.Process == seen.Process && !last.Left && (last.Stopped || !last.Pane.IsZero() || seen.Pane.IsZero())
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
	if err := o.SaveRecord(ctx, key, r); err != nil {
		return err
	}
	return o.loadRecords(ctx)
}

// follow notes that a process went from one session to the next, as on /clear.
func (o *Observer) follow(ctx context.Context, previous event.SessionKey, r Record, next event.SessionKey) error {
	before, err := o.store.Sessions.GetOrBlank(ctx, previous)
	if err != nil {
		return err
	}
	after, err := o.store.Sessions.GetOrBlank(ctx, next)
	if err != nil {
		return err
	}
	if before.LastSeq > 0 && after.Parent == "" && after.StartedAt.After(before.StartedAt) && !after.StartedAt.Before(r.StartedAt) {
		if err := o.store.Sessions.Link(ctx, next, previous.ID, event.RelationContinuation); err != nil {
			return err
		}
	}
	r.Left, r.Pinned = true, false
	return o.SaveRecord(ctx, previous, r)
}

func (o *Observer) describe(ctx context.Context, key event.SessionKey, seen Sighting) (Record, error) {
	control := o.agents[key.Agent].Controller
	r := Record{Process: seen.Process, StartedAt: seen.Process.StartedAt(), SeenAt: time.Now(), Cwd: seen.Cwd, Pane: seen.Pane, Busy: seen.Busy()}
	r.Host, r.BootedAt, r.Headless = hostOf(seen.Process), bootTime(), seen.Headless && seen.Job == ""
	if seen.Job != "" {
		r.Host = proc.ID{} // its terminal is the daemon's own, and ends with it
	}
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
	if !seen.Pane.IsZero() {
		screen, err := seen.Pane.Read(ctx)
		if err != nil {
			return r, err
		}
		r.PaneRoot = screen.RootPID
		session, err := o.store.Sessions.GetOrBlank(ctx, key)
		if err != nil {
			return r, err
		}
		r.Shown.Update(control.Inheritance, screen, session)
	}
	return r, nil
}
