package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"reins/actions"
	"reins/actions/checkpoint"
	"reins/actions/loop/features"
	"reins/actions/loop/ratchet"
	"reins/internal/event"
	"reins/internal/lease"
	"reins/internal/poll"
)

// hungAfter is how long the driver may take over a look at its agent, or over a line to a terminal
// that is held by Ctrl+S, before the run counts as abandoned.
const hungAfter = 10 * time.Second

// Driver holds a run's working tree, and is the only writer of its state.
type Driver struct {
	*Service
	run  Run
	hold *treeHold
	// flags are the agent's, with their secrets.
	flags []string
	// stale says that the operator may have changed files since the last review.
	stale bool

	say     func(line string)
	quit    context.Context
	changes <-chan struct{}
	exits   chan struct{}
	// orders are the open actions on the run's sessions, as last read.
	orders []actions.Order
}

// ending is an error that ends the run in a state of its own.
type ending struct {
	state  State
	reason string
}

func (e ending) Error() string { return e.reason }

func end(state State, format string, args ...any) error {
	return ending{state, fmt.Sprintf(format, args...)}
}

// Run returns the run as the driver has it. It is not for use during Drive.
func (d *Driver) Run() Run { return d.run }

// Drive carries the run on until it ends, and then releases it. If ctx ends first, the agent is
// ended and the run is Stopped. The caller follows the logs meanwhile. Say gets a line for each
// move. A driver that wakes to find the run taken over waits for its end, or takes it back. An error
// means that the end could not be recorded.
func (d *Driver) Drive(ctx context.Context, say func(line string)) (Run, error) {
	d.say, d.quit, d.exits = say, ctx, make(chan struct{}, 1)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	d.changes = d.store.Changes(ctx)
	for {
		held := d.hold.Context(ctx)
		err := d.drive(held)
		lost := err != nil && lease.Check(held) != nil
		d.Release()
		if !lost {
			return d.run, err
		}
		say(lease.ErrLost.Error())
		if taken, err := d.retake(ctx); !taken || err != nil {
			return d.run, err
		}
	}
}

func (d *Driver) drive(ctx context.Context) error {
	err := d.begin(ctx)
	for err == nil {
		err = d.move(ctx)
	}
	if err := lease.Check(ctx); err != nil {
		return err
	}
	outcome, ok := errors.AsType[ending](err)
	if !ok {
		outcome = ending{Failed, err.Error()}
	}
	return d.conclude(ctx, outcome)
}

func (d *Driver) begin(ctx context.Context) error {
	// A check that outlived the last driver is run again.
	if err := d.haltCheck(ctx, d.run); err != nil {
		return err
	}
	switch last := d.run.last(); {
	case last.Number == 0:
		return d.checkpointStart(ctx)
	case d.run.agent().Running():
		return d.tell(ctx, fmt.Sprintf("resumed; adopted the agent of iteration %d, which is still running", last.Iteration), "")
	}
	return d.tell(ctx, fmt.Sprintf("resumed at iteration %d", d.run.Iteration()), "")
}

// move does the one thing that the recorded state calls for.
func (d *Driver) move(ctx context.Context) error {
	last := d.run.last()
	if last.Number > 0 && last.EndedAt.IsZero() {
		return d.watch(ctx)
	}
	if err := d.heed(ctx); err != nil {
		return err
	}
	switch {
	case d.run.State == Waiting && !d.store.Clock().Now().Before(d.run.Until):
		return d.become(ctx, Running, "trying again")
	case d.run.State != Running:
		return d.rest(ctx)
	case last.finished() && (last.Review == nil || d.stale):
		return d.review(ctx)
	}
	spend, err := d.Spend(ctx, d.run)
	if err != nil {
		return err
	}
	next, err := d.run.next(spend, d.steered())
	if err != nil {
		return err
	}
	return d.launch(ctx, next)
}

// rest waits until something may have changed, and fails if the run was taken over meanwhile.
func (d *Driver) rest(ctx context.Context) error {
	poll.Loop{Changes: d.changes, Urgent: d.exits, Gap: 100 * time.Millisecond}.Wait(d.quit, 600*time.Millisecond)
	if err := lease.Check(ctx); err != nil || !d.hold.lockFolder() || d.run.Locker == d.hold.locker {
		return err
	}
	d.run.Locker = d.hold.locker
	return d.record(ctx)
}

// step is the last step, which record saves.
func (d *Driver) step() *Step { return &d.run.Steps[len(d.run.Steps)-1] }

func (d *Driver) record(ctx context.Context) error { return d.save(ctx, &d.run, nil) }

// tell says a line, and puts it in the timeline.
func (d *Driver) tell(ctx context.Context, text, evidence string) error {
	done := lease.Watchdog(ctx, hungAfter)
	d.say(text)
	done()
	return d.notice(ctx, d.run, event.OriginRun, text, evidence)
}

func (d *Driver) become(ctx context.Context, state State, reason string) error {
	d.run.State, d.run.Reason = state, reason
	if err := d.record(ctx); err != nil {
		return err
	}
	return d.tell(ctx, reason, "")
}

// conclude leaves no process running and no action open.
func (d *Driver) conclude(ctx context.Context, outcome ending) error {
	err := d.haltAll(ctx, &d.run, CutStop)
	if d.run.Spec.Command != "" {
		_, dropErr := d.store.Ingest.DropPath(ctx, d.run.Output())
		err = errors.Join(err, dropErr)
	}
	d.run.State, d.run.Reason = outcome.state, outcome.reason
	return errors.Join(err, d.notice(ctx, d.run, event.OriginRun, d.run.Summary(), ""), d.record(ctx), d.closeOrders(ctx))
}

// Summary says in a sentence how the run stands.
func (r Run) Summary() string {
	switch standing := r.Standing(); standing {
	case Abandoned:
		return errAbandoned(r).Error()
	case Done, Running, Paused, Waiting:
		return fmt.Sprintf("run %d is %s: %s", r.ID, standing, r.Reason)
	}
	return fmt.Sprintf("run %d is not done: %s", r.ID, r.Reason)
}

func (d *Driver) ratchet() ratchet.Ratchet {
	r := ratchet.Ratchet{Tree: d.run.Tree, Done: d.run.Spec.Done, Dir: d.run.Spec.Dir, Protect: d.run.Spec.Protect, Accepted: d.run.Accepted}
	if spec := d.run.Spec; spec.Features != "" && !spec.Init {
		r.Features = d.run.Tree.Name(spec.Features)
	}
	return r
}

// countFeatures keeps the last good count while the list is half written, and reports a change.
func (d *Driver) countFeatures() bool {
	list, err := features.Read(d.run.Spec.featureList())
	if err != nil || features.CountOf(list) == d.run.Features {
		return false
	}
	d.run.Features = features.CountOf(list)
	return true
}

// fingerprint leaves out the progress file, which a stuck agent writes to as well.
func (d *Driver) fingerprint(ctx context.Context) (string, error) {
	notes, archive := d.run.Spec.progressFile(), d.store.Path()
	return d.run.Tree.Fingerprint(ctx, func(name string) bool {
		path := d.run.Tree.Path(name)
		return path == notes || strings.HasPrefix(path, archive)
	})
}

// checkpointStart keeps the files as the run found them, with the operator's uncommitted work.
func (d *Driver) checkpointStart(ctx context.Context) (err error) {
	d.run.FirstCheckpoint, err = d.checkpoint(ctx, 0, d.run.Checkpoint(0))
	return err
}

// checkpoint returns ref if it made one. It does not end the run if git fails: the work matters more
// than its copy.
func (d *Driver) checkpoint(ctx context.Context, iteration int, ref string) (made string, _ error) {
	if every := d.run.Spec.CheckpointEvery; every == 0 || iteration%every != 0 || !d.run.Tree.HasGit(ctx) {
		return "", nil
	}
	if err := checkpoint.Keep(ctx, d.run.Tree, ref, fmt.Sprintf("Run %d after iteration %d", d.run.ID, iteration)); err != nil {
		return "", d.tell(ctx, "no checkpoint: "+err.Error(), "")
	}
	return ref, d.tell(ctx, "checkpoint "+ref, "")
}
