package actions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"reins/actions/spawn"
	"reins/actions/spawn/envpipe"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// relaunch replaces the process, for a restart, a resume, or a reset that has its handoff. It may be
// repeated after a kill at any point: a launcher that is not handed its program exits.
func relaunch(ctx context.Context, j *job) error {
	if current := j.now.status.Process; !current.IsZero() && current != j.Process {
		return failed(fmt.Errorf("process %d has taken the session up meanwhile", current.PID))
	}
	terminal, hasTerminal := j.terminals.Load(j.entry.ID)
	where := findPlace(ctx, j.now, hasTerminal)
	if where.pane.IsZero() && j.Process.Alive() && !j.now.seen.Running() { // it has gone on to a blank session
		if pane, err := tmux.PaneOf(ctx, j.Process); err == nil {
			where = place{Plan{Channel: ChannelTmux}, pane}
		}
	}
	if where.NeedsTerminal && !hasTerminal {
		if j.Step == stepNone || j.Step == stepHandedOff && j.sinceStep() < j.patience.reaction {
			return nil // the process that has the terminal carries on
		}
		return failed(&Impossible{"the terminal that it was to start in is gone", "run the command again"})
	}
	if j.Request.InPlace && where.Moves && j.Step != stepStopping {
		return failed(errors.New("that would move the agent out of its terminal"))
	}
	prompt, err := j.verb.firstPrompt(ctx, j)
	if err != nil {
		return failed(err)
	}
	next, err := prepareLaunch(ctx, j, prompt)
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
	if err := stopProcess(ctx, j, where.pane); err != nil {
		return failed(err)
	}
	if where.Channel == ChannelBackground {
		limited, cancel := context.WithTimeout(ctx, j.patience.startUp)
		defer cancel()
		return failed(spawn.InBackground(limited, offer.Args(), func() error { return sendProgram(ctx, j, offer, next) }))
	}
	if where.NeedsTerminal {
		err = terminal.(func([]string) error)(offer.Args())
	} else {
		err = startInTmux(ctx, j, where.pane, next.Program.Dir, offer.Args())
	}
	if err != nil {
		return failed(err)
	}
	return sendProgram(ctx, j, offer, next)
}

func startInTmux(ctx context.Context, j *job, pane tmux.Pane, dir string, args []string) (err error) {
	j.Pane = pane
	if !pane.IsZero() && pane.Start(ctx, dir, args) == nil {
		j.now.record.Pane, j.RemainOnExit = pane, *j.now.record.RemainOnExit
		if screen, err := pane.Read(ctx); err == nil {
			j.now.record.PaneRoot = screen.RootPID
		}
		return j.SaveRecord(ctx, j.entry.Session, j.now.record)
	}
	name := fmt.Sprintf("%s-%s", j.entry.Session.Agent, j.Token)
	j.Pane, err = spawn.NewTmuxSession(ctx, j.now.record.Pane.Server, name, dir, args)
	if err != nil {
		return err
	}
	j.entry.Attach = tmux.Quote(j.Pane.AttachCommand())
	return nil
}

func sendProgram(ctx context.Context, j *job, offer *envpipe.Offer, next spawn.Agent) error {
	var lacks []string
	j.noteFlags(next)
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
