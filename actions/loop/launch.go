package loop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"reins/actions"
	"reins/actions/spawn"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
)

// launch starts the agent of a step that has its iteration and role.
func (d *Driver) launch(ctx context.Context, step Step) (err error) {
	last := d.run.last()
	step.Number, step.Process.Token = last.Number+1, newToken()
	if step.Before == "" {
		step.Before, err = d.fingerprint(ctx)
		if err != nil {
			return err
		}
	}
	if d.resumable(last) && !last.finished() && last.Cut != CutAfresh && !slices.ContainsFunc(d.orders, d.wantsAfresh) {
		step.Resumed, step.Session = true, last.Session
		step.HandsOff = last.HandsOff || slices.ContainsFunc(d.orders, d.wantsHandoff)
	}
	orders, err := d.takeOrders(ctx, &step)
	if err != nil {
		return err
	}
	next, err := d.prepare(&step, d.run.prompt(step, orders))
	if err != nil {
		return err
	}
	next.Program.Set = []string{"REINS_RUN=" + strconv.FormatInt(d.run.ID, 10), "REINS_ITERATION=" + strconv.Itoa(step.Iteration), "REINS_ROLE=" + string(step.Role)}
	output, err := d.openOutput(ctx, &step)
	if err != nil {
		return err
	}
	defer output.Close()
	session, err := d.store.Sessions.Get(ctx, step.Session)
	if err := unlessNotFound(err); err != nil {
		return err
	}
	step.AfterSeq = session.LastSeq
	return d.run.keeper(step.Process).Start(next, output, d.exits, func(keeper proc.ID) error {
		step.Process.ID, step.StartedAt = keeper, d.store.Clock().Now()
		d.run.Steps, d.stale = append(d.run.Steps, step), false
		return d.become(ctx, Running, step.title())
	})
}

func (s Step) title() string {
	title := fmt.Sprintf("iteration %d", s.Iteration)
	switch {
	case s.Role == RoleEvaluate:
		return title + ": evaluating"
	case s.HandsOff:
		return title + ": handing off"
	case s.Resumed:
		return title + ": carrying on"
	case s.Role == RoleInit:
		return title + ": setting up"
	}
	return title
}

// resumable reports whether a new process could carry the step's context on. An evaluator always starts afresh.
func (d *Driver) resumable(step Step) bool {
	return d.run.Spec.Command == "" && step.Role != RoleEvaluate && (step.Heard || step.Resumed)
}

// prepare works out a step's command. It sets the step's session, if the agent lets reins choose it.
func (d *Driver) prepare(step *Step, prompt string) (spawn.Agent, error) {
	spec := d.run.Spec
	if spec.Command != "" {
		return spawn.Script(spec.Dir, spec.Command, prompt+"\n"), nil
	}
	launch := agent.Launch{Invocation: agent.Invocation{Flags: d.flags}, Prompt: prompt + "\n\n" + step.mark(), Headless: true, Resume: step.Session.ID}
	if !step.Resumed {
		launch.NewID = uuid.NewString()
	}
	next, err := spawn.Prepare(d.launcher(spec.Agent), spawn.Request{Launch: launch, Dir: spec.Dir})
	if errors.Is(err, spawn.ErrNotFound) {
		return next, &actions.Impossible{Why: err.Error(), Remedy: "install it, or choose another with --agent"}
	}
	if next.Session != "" {
		step.Session = event.SessionKey{Agent: spec.Agent, ID: next.Session}
	}
	return next, err
}

// mark ends a prompt, so that the log can show which session got it.
func (s Step) mark() string { return event.Mark(s.Process.Token) }

// openOutput begins the step's part of the run's output. For a command, which has no log of its
// own, that file is archived as the run's one session.
func (d *Driver) openOutput(ctx context.Context, step *Step) (*os.File, error) {
	file, err := os.OpenFile(d.run.Output(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(file, "\n%s run %d, %s\n", time.Now().Format(time.RFC3339), d.run.ID, step.title())
	if err == nil {
		step.Offset, err = file.Seek(0, io.SeekEnd)
	}
	if err == nil && d.run.Spec.Command != "" {
		step.Session, err = d.archiveOutput(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (d *Driver) archiveOutput(ctx context.Context) (event.SessionKey, error) {
	// Output that is not text cannot be archived, which is no reason to end the run.
	_, _ = d.tailer.Remember(ctx, d.run.Output())
	if _, err := d.tailer.Poll(ctx); err != nil {
		return event.SessionKey{}, err
	}
	stream, _, err := d.store.Ingest.LastStream(ctx, d.run.Output(), "")
	return stream.Session, err
}
