package loop

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"reins/actions"
	"reins/actions/loop/ratchet"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/worktree"
	"reins/store"
)

// Start records a run, with the baseline of its ratchet. No agent starts before Drive.
func (s *Service) Start(ctx context.Context, spec Spec) (_ *Driver, err error) {
	if s.actions.ReadOnly() {
		return nil, errReadOnly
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
	d := &Driver{Service: s, run: Run{Tree: worktree.Of(ctx, spec.Dir), Token: newToken(), StartedAt: time.Now()}}
	if err := spec.settle(d.run.Tree); err != nil {
		return nil, err
	}
	if err := d.setSpec(spec); err != nil {
		return nil, err
	}
	if d.lock, err = s.holdTree(ctx, d.run.Tree); err != nil {
		return nil, err
	}
	defer d.releaseOn(&err)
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
	if d.run, err = s.forOperator(ctx, id); err != nil {
		return nil, err
	}
	if d.lock, err = s.holdTree(ctx, d.run.Tree); err != nil {
		return nil, err
	}
	defer d.releaseOn(&err)
	if d.run, _, err = s.newest(ctx, store.RunFilter{Tree: string(d.run.Tree)}); err != nil {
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
	for _, stale := range d.run.requests {
		if err := s.store.Runs.DropWish(ctx, stale.id); err != nil {
			return nil, err
		}
	}
	d.stale = true
	return d, d.takeOver(ctx, nil)
}

func newToken() string { return strings.ToLower(rand.Text()[:6]) }

// setSpec fails unless the spec's agent can be started.
func (d *Driver) setSpec(spec Spec) error {
	d.flags, spec.Flags = spec.Flags, actions.MaskSecrets(spec.Flags)
	spec.Masked = !slices.Equal(d.flags, spec.Flags)
	d.run.Spec = spec
	if spec.Command != "" {
		return nil
	}
	launcher := d.launcher(spec.Agent)
	if launcher == nil {
		return invalid("reins does not know how to start %s without a terminal; give its command with --agent-command", spec.Agent)
	}
	command, err := launcher.Command(agent.Launch{Invocation: agent.Invocation{Flags: d.flags}, NewID: uuid.NewString(), Prompt: spec.Task, Headless: true})
	if err != nil {
		return invalid("%s: %w", spec.Agent, err)
	}
	if _, err := exec.LookPath(command.Args[0]); err != nil {
		return &actions.Impossible{Why: fmt.Sprintf("the program %q cannot be found", command.Args[0]), Remedy: "install it, or choose another with --agent"}
	}
	return nil
}

// launcher is nil for a run whose agent is a command.
func (s *Service) launcher(name event.Agent) agent.Launcher {
	if at := slices.IndexFunc(s.agents, func(a agent.Agent) bool { return a.Name == name }); at >= 0 {
		return s.agents[at].Controller.Launcher
	}
	return nil
}

func (d *Driver) takeOver(ctx context.Context, baseline ratchet.Baseline) error {
	self, err := proc.Find(os.Getpid())
	if err != nil {
		return err
	}
	d.run.Driver = self.ID
	if d.run.State != Waiting {
		d.run.State, d.run.Reason = Running, "starting"
	}
	if err := d.save(ctx, &d.run, baseline); err != nil {
		return err
	}
	return os.MkdirAll(d.Folder(d.run), 0o700)
}

var errTreeHeld = errors.New("a run is going on in this working tree")

// holdTree locks the folder itself, which writes nothing there and holds across archives.
func (s *Service) holdTree(ctx context.Context, tree worktree.Tree) (*flock.Flock, error) {
	lock := flock.New(string(tree), flock.SetFlag(os.O_RDONLY))
	held, err := lockSoon(ctx, lock)
	if err != nil { // NFS locks only what is open for writing
		lock = s.store.Lock(fmt.Sprintf("run-%.8x", sha256.Sum256([]byte(tree))))
		held, err = lockSoon(ctx, lock)
	}
	if held || err != nil {
		return lock, err
	}
	if run, found, _ := s.newest(ctx, store.RunFilter{Tree: string(tree)}); found && !run.State.Ended() {
		return nil, fmt.Errorf("%w: run %d, driven by process %d; `reins runs show` says how it stands", errTreeHeld, run.ID, run.Driver.PID)
	}
	return nil, errTreeHeld
}

func (d *Driver) releaseOn(err *error) {
	if *err != nil {
		_ = d.Release()
	}
}

// Release lets go of the working tree without driving, so that another process can resume the run.
func (d *Driver) Release() error { return d.lock.Close() }

// StillDone reports whether a run is done and its files are as they were then.
func (s *Service) StillDone(ctx context.Context, run Run) bool {
	files, err := (&Driver{Service: s, run: run}).fingerprint(ctx)
	return err == nil && run.State == Done && files == run.review().Files
}

// lockSoon waits a moment: a child that a killed driver had just forked shares its lock until it execs.
func lockSoon(ctx context.Context, lock *flock.Flock) (held bool, _ error) {
	soon, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	held, err := lock.TryLockContext(soon, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return false, ctx.Err()
	}
	return held, err
}
