package loop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/actions"
	"reins/actions/loop/ratchet"
	"reins/actions/spawn"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/worktree"
	"reins/store"
)

// Start records a run, with the baseline of its ratchet. No agent starts before Drive.
func (s *Service) Start(ctx context.Context, spec Spec) (_ *Driver, err error) {
	if s.actions.ReadOnly() {
		return nil, actions.ErrReadOnly
	}
	if err := spec.validate(); err != nil {
		return nil, err
	}
	if !filepath.IsAbs(worktree.Tree(spec.Dir).Name(s.store.Path())) {
		return nil, &actions.Impossible{Why: "the archive, which records the done-condition, is inside the agent's workspace",
			Remedy: "start the run in the project's own folder, or name an archive elsewhere with --db"}
	}
	if s.store.Privacy.Excludes(spec.Dir) {
		return nil, &actions.Impossible{Why: "the config excludes this project from the archive, and a run is watched through its logs",
			Remedy: "take the folder out of `exclude`"}
	}
	d := &Driver{Service: s, run: Run{Tree: worktree.Of(ctx, spec.Dir), Token: newToken(), StartedAt: time.Now(), archive: s.store.Path()}}
	if err := spec.settle(d.run.Tree); err != nil {
		return nil, err
	}
	if err := d.setSpec(spec); err != nil {
		return nil, err
	}
	d.hold, err = s.holdTree(ctx, d.run.Tree)
	if err != nil {
		return nil, err
	}
	defer d.releaseOn(&err)
	ctx = d.hold.Context(ctx)
	if last, found, err := s.newest(ctx, store.RunFilter{Tree: string(d.run.Tree)}); err != nil {
		return nil, err
	} else if found && !last.State.Ended() {
		return nil, &actions.Impossible{Why: fmt.Sprintf("run %d in this working tree has not ended", last.ID),
			Remedy: "carry it on with `reins run --resume`, or end it with `reins runs stop`"}
	}
	baseline, err := d.ratchet().Record(ctx)
	if err != nil {
		return nil, err
	}
	d.countFeatures()
	return d, d.takeOver(ctx, baseline)
}

// Resume takes up a run that was abandoned or has ended. Flags, unless nil, replace the agent's.
func (s *Service) Resume(ctx context.Context, id int64, limits Limits, flags []string) (_ *Driver, err error) {
	d := &Driver{Service: s}
	d.run, err = s.forOperator(ctx, id)
	if err != nil {
		return nil, err
	}
	d.hold, err = s.holdTree(ctx, d.run.Tree)
	if err != nil {
		return nil, err
	}
	defer d.releaseOn(&err)
	ctx = d.hold.Context(ctx)
	d.run, _, err = s.newest(ctx, store.RunFilter{Tree: string(d.run.Tree)})
	if err != nil {
		return nil, err
	}
	spec := d.run.Spec
	switch {
	case d.run.ID != id || d.run.State == Done:
		return nil, &actions.Impossible{Why: fmt.Sprintf("run %d is over, and the latest in its working tree is run %d", id, d.run.ID)}
	case flags != nil:
		spec.Flags = flags
	case spec.Masked:
		return nil, invalid("the agent's flags held a secret, which reins does not keep; give them again: -- %s", strings.Join(spec.Flags, " "))
	}
	spec.Limits = limits
	if err := errors.Join(spec.validate(), d.setSpec(spec)); err != nil {
		return nil, err
	}
	if d.run.State.Ended() {
		d.run.Forgiven = len(d.run.Steps)
	}
	if err := d.withdrawStale(ctx); err != nil {
		return nil, err
	}
	d.stale = true
	return d, d.takeOver(ctx, nil)
}

func newToken() string { return strings.ToLower(rand.Text()[:6]) }

// setSpec fails unless the spec's agent can be started.
func (d *Driver) setSpec(spec Spec) error {
	d.flags, spec.Flags = spec.Flags, spawn.MaskFlags(spec.Flags)
	spec.Masked = !slices.Equal(d.flags, spec.Flags)
	d.run.Spec = spec
	if spec.Command == "" && d.launcher(spec.Agent) == nil {
		return invalid("reins does not know how to start %s without a terminal; give its command with --agent-command", spec.Agent)
	}
	_, err := d.prepare(&Step{}, spec.Task)
	return err
}

// launcher is nil for a run whose agent is a command.
func (s *Service) launcher(name event.Agent) agent.Launcher {
	at := slices.IndexFunc(s.agents, func(a agent.Agent) bool { return a.Name == name })
	if at < 0 {
		return nil
	}
	control := s.agents[at].Controller
	for _, router := range control.Routers {
		if launcher, ok := router.(agent.Launcher); ok { // it has processes only for runs, as the demo does
			return launcher
		}
	}
	return control.Launcher
}

func (d *Driver) claim() {
	d.run.Driver, d.run.Locker, d.run.undriven = proc.Self(), d.hold.locker, false
}

func (d *Driver) takeOver(ctx context.Context, baseline ratchet.Baseline) error {
	d.claim()
	if d.run.State != Waiting {
		d.run.State, d.run.Reason = Running, "starting"
	}
	if err := d.save(ctx, &d.run, baseline); err != nil {
		return err
	}
	return os.MkdirAll(d.run.Folder(), 0o700)
}

// retake waits while another reins has the run, and takes it back as it stands if none does. It
// reports false if the run has ended, or the operator has ended the wait.
func (d *Driver) retake(ctx context.Context) (taken bool, _ error) {
	for {
		_, _ = d.Await(d.quit, d.run.ID) // it is read again below
		run, err := d.Get(ctx, d.run.ID)
		if err != nil {
			return false, err
		}
		d.run = run
		if run.State.Ended() || run.Standing() != Abandoned && d.quit.Err() != nil {
			return false, nil
		}
		hold, err := d.holdTree(ctx, run.Tree)
		if errors.Is(err, errTreeHeld) {
			continue
		} else if err != nil {
			return false, err
		}
		if latest, err := d.Get(ctx, run.ID); err != nil || !latest.UpdatedAt.Equal(run.UpdatedAt) {
			hold.Release()
			continue
		}
		if !run.Spec.Masked {
			d.flags = run.Spec.Flags
		}
		d.hold, d.stale = hold, true
		d.claim()
		return true, d.record(hold.Context(ctx))
	}
}

func (d *Driver) releaseOn(err *error) {
	if *err != nil {
		d.Release()
	}
}

// Release lets go of the working tree without driving, so that another process can resume the run.
func (d *Driver) Release() { d.hold.Release() }

// StillDone reports whether a run is done and its files are as they were then.
func (s *Service) StillDone(ctx context.Context, run Run) bool {
	files, err := (&Driver{Service: s, run: run}).fingerprint(ctx)
	return err == nil && run.State == Done && files == run.review().Files
}
