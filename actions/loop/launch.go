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
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
)

// launch starts the agent of a step that has its iteration and role.
func (d *Driver) launch(ctx context.Context, step Step) (err error) {
	last := d.run.last()
	step.Number, step.Process.Token = last.Number+1, newToken()
	if step.Before == "" {
		if step.Before, err = d.fingerprint(ctx); err != nil {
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
	command, err := d.command(&step, d.run.prompt(step, orders))
	if err != nil {
		return err
	}
	p := program{token: step.Process.Token, args: command.Args, env: append(proc.Environ(os.Environ()).Without(command.Unset...),
		"REINS_RUN="+strconv.FormatInt(d.run.ID, 10), "REINS_ITERATION="+strconv.Itoa(step.Iteration), "REINS_ROLE="+string(step.Role))}
	if p.stdin, err = d.input(command.Stdin); err != nil {
		return err
	}
	defer p.stdin.Close()
	if p.output, err = d.openOutput(ctx, &step); err != nil {
		return err
	}
	defer p.output.Close()
	session, err := d.store.Sessions.Get(ctx, step.Session)
	if err = unlessNotFound(err); err != nil {
		return err
	}
	step.AfterSeq = session.LastSeq
	return d.start(p, func(kept process) error {
		step.Process, step.StartedAt = kept, time.Now()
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

// command sets the step's session, if the agent lets reins choose it.
func (d *Driver) command(step *Step, prompt string) (agent.Command, error) {
	spec := d.run.Spec
	if spec.Command != "" {
		return agent.Command{Args: []string{"/bin/sh", "-c", spec.Command}, Stdin: prompt + "\n"}, nil
	}
	launch := agent.Launch{Invocation: agent.Invocation{Flags: d.flags}, Prompt: prompt + "\n\n" + step.mark(), Headless: true}
	if launch.Resume = step.Session.ID; !step.Resumed {
		launch.NewID = uuid.NewString()
	}
	command, err := d.launcher(spec.Agent).Command(launch)
	if command.Session != "" {
		step.Session = event.SessionKey{Agent: spec.Agent, ID: command.Session}
	}
	return command, err
}

// mark ends a prompt, so that the log can show which session got it.
func (s Step) mark() string { return actions.Mark(s.Process.Token) }

// input returns a file without a name. A pipe would break if reins were killed before the agent had read it.
func (d *Driver) input(text string) (*os.File, error) {
	file, err := os.CreateTemp(d.Folder(d.run), "prompt")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteAt([]byte(text), 0)
	if err = errors.Join(err, os.Remove(file.Name())); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// openOutput begins the step's part of the run's output. For a command, which has no log of its
// own, that file is archived as the run's one session.
func (d *Driver) openOutput(ctx context.Context, step *Step) (*os.File, error) {
	file, err := os.OpenFile(d.Output(d.run), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if _, err = fmt.Fprintf(file, "\n%s run %d, %s\n", time.Now().Format(time.RFC3339), d.run.ID, step.title()); err == nil {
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
	_, _ = d.tailer.Remember(ctx, d.Output(d.run))
	if _, err := d.tailer.Poll(ctx); err != nil {
		return event.SessionKey{}, err
	}
	stream, _, err := d.store.Ingest.LastStream(ctx, d.Output(d.run), "")
	return stream.Session, err
}
