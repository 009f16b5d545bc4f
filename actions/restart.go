package actions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"reins/actions/spawn"
	"reins/actions/spawn/envpipe"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// restart replaces the process, for a restart, a resume, or a reset that has its handoff.
func (j *job) restart(ctx context.Context) error {
	switch j.Step {
	case stepNone:
		if route, ok := j.now.route(canRestart); ok && j.entry.Verb == event.VerbRestart {
			return j.send(ctx, route, func(ctx context.Context) error { return route.Restart(ctx, j.firstPrompt()) })
		}
	case stepSent, stepStarted:
		if j.Step == stepSent || j.Handed || j.Launched.Alive() {
			return j.confirmSuccessor(ctx)
		}
	}
	return j.relaunch(ctx)
}

func (j *job) firstPrompt() string {
	if j.entry.Text == "" {
		return ""
	}
	return j.wording(j.entry.Text, true)
}

// relaunch may be repeated after a kill at any point: a launcher that is not handed its program exits.
func (j *job) relaunch(ctx context.Context) error {
	if current := j.now.status.Process; !current.IsZero() && current != j.Process {
		return failed(fmt.Errorf("process %d has taken the session up meanwhile", current.PID))
	}
	terminal, hasTerminal := j.terminals.Load(j.entry.ID)
	where := findPlace(ctx, j.now, hasTerminal)
	if where.pane.IsZero() && j.Process.Alive() && !j.now.seen.running() { // it has gone on to a blank session
		if pane, err := tmux.PaneOf(ctx, j.Process); err == nil {
			where = place{Plan{Channel: ChannelTmux}, pane}
		}
	}
	if where.NeedsTerminal && !hasTerminal {
		if j.Step == stepNone || j.Step == stepHandedOff && time.Since(j.StepAt) < j.patience.reaction {
			return nil // the process that has the terminal carries on
		}
		return failed(&Impossible{"the terminal that it was to start in is gone", "run the command again"})
	}
	if j.Request.InPlace && where.Moves && j.Step != stepStopping {
		return failed(errors.New("that would move the agent out of its terminal"))
	}
	next, err := j.prepareSuccessor(ctx)
	if err != nil {
		return failed(err)
	}
	if next.Program.Env == nil && where.pane.IsZero() {
		// A tmux server that was started long ago may lack the keys and folders that the operator has now.
		next.Program.Defaults = os.Environ()
	}
	offer, err := envpipe.Listen()
	if err != nil {
		return failed(err)
	}
	defer offer.Close()
	if err := j.begin(ctx, stepStopping, where.Channel, "the old process is being stopped"); err != nil {
		return err
	}
	if err := j.stopProcess(ctx, where.pane); err != nil {
		return failed(err)
	}
	if where.Channel == ChannelBackground {
		limited, cancel := context.WithTimeout(ctx, j.patience.startUp)
		defer cancel()
		return failed(spawn.InBackground(limited, offer.Args(), func() error { return j.sendProgram(ctx, offer, next) }))
	}
	if where.NeedsTerminal {
		err = terminal.(func([]string) error)(offer.Args())
	} else {
		err = j.startInTmux(ctx, where.pane, next.Program.Dir, offer.Args())
	}
	if err != nil {
		return failed(err)
	}
	return j.sendProgram(ctx, offer, next)
}

func (j *job) prepareSuccessor(ctx context.Context) (spawn.Agent, error) {
	prompt := j.firstPrompt()
	switch j.entry.Verb {
	case event.VerbReset:
		opening, err := j.openingPrompt(ctx)
		if err != nil {
			return spawn.Agent{}, err
		}
		if len(opening) > MaxText {
			return spawn.Agent{}, &Impossible{"the corrections are too long for a prompt", "reset without --handoff"}
		}
		prompt = j.wording(opening, true)
	case event.VerbResume:
		if restore := j.options.Restore; restore != nil {
			if err := restore(ctx, j.entry.Session); err != nil {
				return spawn.Agent{}, err
			}
		}
		if err := j.requireLog(ctx, j.entry.Session); err != nil {
			return spawn.Agent{}, err
		}
	}
	return j.prepareLaunch(ctx, prompt)
}

func (j *job) startInTmux(ctx context.Context, pane tmux.Pane, dir string, args []string) (err error) {
	if j.Pane = pane; !pane.IsZero() && pane.Start(ctx, dir, args) == nil {
		j.now.record.Pane, j.RemainOnExit = pane, *j.now.record.RemainOnExit
		if screen, err := pane.Read(ctx); err == nil {
			j.now.record.PaneRoot = screen.RootPID
		}
		return j.observer.save(ctx, j.entry.Session, j.now.record)
	}
	name := fmt.Sprintf("%s-%s", j.entry.Session.Agent, j.Token)
	if j.Pane, err = spawn.NewTmuxSession(ctx, j.now.record.Pane.Server, name, dir, args); err != nil {
		return err
	}
	j.entry.Attach = tmux.Quote(j.Pane.AttachCommand())
	return nil
}

func (j *job) sendProgram(ctx context.Context, offer *envpipe.Offer, next spawn.Agent) error {
	var lacks []string
	err := offer.Hand(next.Program, j.patience.reaction, func(process proc.ID) error {
		j.Launched, j.Handed, j.Unsaid = process, false, next.PromptOmitted
		if terminal, err := process.Environ(); err == nil && next.Program.Env == nil {
			lacks = j.now.record.Environment.Lacking(terminal)
		}
		if j.entry.Verb != event.VerbResume {
			j.entry.Successor = next.Session
		}
		return j.begin(ctx, stepStarted, j.entry.Channel, "the new process is starting")
	})
	if err != nil {
		return failed(err)
	}
	j.Handed = true
	if err := j.save(ctx); err != nil || len(lacks) == 0 {
		return err
	}
	_, err = j.Notice(ctx, j.entry.Session, j.entry.Origin, "The new process lacks "+strings.Join(lacks, ", ")+", which its predecessor had.", "")
	return err
}

func (j *job) stop(ctx context.Context) error {
	if j.Step == stepNone {
		if err := j.now.stoppable(); err != nil {
			return failed(err)
		}
		if err := j.begin(ctx, stepStopping, j.now.stopChannel(), "the process is being stopped"); err != nil {
			return err
		}
	}
	if err := j.stopProcess(ctx, j.now.seen.pane); err != nil {
		return failed(err)
	}
	if j.Process.IsZero() {
		return j.finish(ctx, event.StatusDelivered, "its daemon will not start it again")
	}
	return j.finish(ctx, event.StatusDelivered, fmt.Sprintf("process %d has ended", j.Process.PID))
}

// stopProcess ends the action's process and the session's tools, and keeps the pane open.
func (j *job) stopProcess(ctx context.Context, pane tmux.Pane) error {
	j.now.lookAtSettings(ctx)
	r := &j.now.record
	daemon, revivable := j.now.route(canStop)
	r.Stopped = r.Stopped || revivable || j.Process.Alive()
	if !pane.IsZero() && r.RemainOnExit == nil {
		own, err := pane.RemainOnExit(ctx)
		if err != nil {
			return err
		}
		r.RemainOnExit = &own
	}
	if err := j.observer.save(ctx, j.entry.Session, *r); err != nil {
		return err
	}
	if !pane.IsZero() {
		if err := pane.SetRemainOnExit(ctx, "on"); err != nil {
			return err
		}
	}
	if len(j.now.seen.Shared) > 0 && j.now.seen.busy() {
		route, err := j.now.interruptRoute()
		if err == nil {
			err = route.Interrupt(ctx)
		}
		if err != nil {
			return fmt.Errorf("its turn runs in a shared daemon, and could not be interrupted: %w", err)
		}
	}
	var untold error
	if revivable {
		if err := daemon.Stop(ctx); err != nil {
			untold = fmt.Errorf("its daemon may start it again: %w", err)
		}
	}
	processes := spawn.Processes{Agent: j.Process, Launcher: j.now.agent.Controller.Launcher, Session: j.entry.Session.ID,
		Daemons: func() []proc.ID { return j.now.seen.Shared }}
	return errors.Join(untold, processes.End(ctx, j.patience.stop))
}
