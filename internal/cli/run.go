package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/actions/loop"
	"reins/internal/app"
	"reins/internal/human"
	"reins/internal/proc"
	"reins/internal/wire"
	"reins/tail"
)

// runExitCode gives each way of stopping its own status. Only a run that is done gives 0.
func runExitCode(state loop.State) int {
	code, ok := map[loop.State]int{loop.Done: 0, loop.OutOfBudget: 3, loop.OutOfIterations: 4, loop.Stalled: 5, loop.Denied: 6,
		loop.Flagged: 7, loop.Stopped: 8, loop.Running: 9, loop.Paused: 9, loop.Waiting: 9}[state]
	if !ok {
		return exitFailure
	}
	return code
}

func (c *cli) runCommand() *cobra.Command {
	f := &runFlags{cli: c}
	command := &cobra.Command{
		Use:     "run --prompt-file FILE --done COMMAND [-- AGENT FLAGS]",
		GroupID: groupAct,
		Short:   "Run fresh agents on a task until a check passes",
		Long: `Starts a fresh headless agent in this directory again and again, and runs the check after each.
The run is done when the check passes, every feature passes, and no test, feature or protected
path was tampered with. reins adds no flag that loosens the agent's permissions: give yours after --.

Exit status: 0 done, 1 failed, 2 wrong call, 3 budget spent, 4 iteration limit, 5 no progress,
6 repeated denials, 7 flagged changes, 8 stopped, 9 still going on (as after --detach).`,
		Example: "  reins run --prompt-file TASK.md --done 'make test' --budget 25 -- --permission-mode acceptEdits\n  reins run --resume --max-iterations 80",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				if runs, rest, err := cmd.Root().Find([]string{"runs", args[0]}); err == nil && len(rest) == 0 {
					return fmt.Errorf("`reins run` starts a run; did you mean `%s`?", runs.CommandPath())
				}
				return fmt.Errorf("unexpected argument %q; the agent's flags go after --", args[0])
			}
			return nil
		},
		RunE: c.withApp(func(ctx context.Context, a *app.App, agentFlags []string) error {
			return runError(f.run(ctx, a, agentFlags))
		}),
	}
	f.define(command)
	return command
}

// runError makes a wrong call of a request that is invalid.
func runError(err error) error {
	if errors.Is(err, actions.ErrInvalid) {
		return wrongCall("%s", strings.TrimPrefix(err.Error(), actions.ErrInvalid.Error()+": "))
	}
	return err
}

func (f *runFlags) run(ctx context.Context, a *app.App, agentFlags []string) error {
	spec, err := f.spec(a, agentFlags)
	if err != nil {
		return err
	}
	if f.resume {
		return f.resumeRun(ctx, a, spec)
	}
	driver, err := a.Runs.Start(ctx, spec)
	if err != nil {
		return err
	}
	run := driver.Run()
	f.warn("run %d is done when `%s` succeeds", run.ID, run.Spec.Done)
	if missing := run.Spec.MissingCheck(); missing != "" {
		f.warn("%s is not found, so the check fails until an agent provides it; if that is a mistake, end the run now", missing)
	}
	if list := run.Spec.Features; list != "" && !run.Spec.Init {
		f.warn("and every feature in %s passes; %s do now", run.Tree.Name(list), run.Features)
	}
	for _, path := range run.Spec.Protect {
		f.warn("protecting %s", run.Tree.Name(path))
	}
	return f.drive(ctx, a, driver, spec.Flags)
}

func (f *runFlags) resumeRun(ctx context.Context, a *app.App, given loop.Spec) error {
	run, err := a.Runs.In(ctx, a.Cwd)
	if err != nil {
		return err
	}
	limits, err := f.amend(run.Spec, given)
	if err != nil {
		return err
	}
	switch standing := run.Standing(); {
	case standing == loop.Done && !a.ReadOnly && a.Runs.StillDone(ctx, run):
		return f.reportRun(ctx, a, run)
	case standing != loop.Paused && standing != loop.Waiting:
	case limits != run.Spec.Limits || given.Flags != nil:
		return fmt.Errorf("process %d still drives run %d; to change its limits or flags, first end it with `reins runs stop`", run.Driver.PID, run.ID)
	default:
		run, err = a.Runs.Continue(ctx, run.ID)
		if err != nil {
			return err
		}
		return f.reportRun(ctx, a, run)
	}
	driver, err := a.Runs.Resume(ctx, run.ID, limits, given.Flags)
	if err != nil {
		return err
	}
	return f.drive(ctx, a, driver, given.Flags)
}

func (f *runFlags) drive(ctx context.Context, a *app.App, driver *loop.Driver, agentFlags []string) error {
	if f.detach {
		return f.driveDetached(ctx, a, driver, agentFlags)
	}
	// A reader of the output that goes away must not end reins and leave the agent unwatched.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stopStandby, err := startStandby(a, driver.Run())
	if err != nil {
		f.warn("the run's limits will not hold while this reins is suspended: %s", err)
	}
	defer stopStandby()
	steady, stop := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	background.Go(func() { a.Run(steady, func(tail.Status) {}, func(err error) { f.warn("%s", err) }) })
	run, err := driver.Drive(ctx, func(line string) { f.warn("%s %s", time.Now().Format(time.TimeOnly), line) })
	stop()
	background.Wait()
	if err != nil {
		return fmt.Errorf("%s: %w", run.Summary(), err)
	}
	ctx = context.WithoutCancel(ctx)
	if run.State.Ended() {
		if err := a.Notifier.RunEnded(ctx, run); err != nil {
			f.warn("%s", err)
		}
	}
	return f.reportRun(ctx, a, run)
}

// driveDetached has a reins in a session of its own resume the run, and waits until it has.
func (f *runFlags) driveDetached(ctx context.Context, a *app.App, driver *loop.Driver, agentFlags []string) error {
	run := driver.Run()
	driver.Release()
	cmd := proc.Detached(append([]string{"run", "--db", a.Store.Path(), "--cached", "--resume", "--"}, agentFlags...)...)
	if err := startForRun(run, cmd); err != nil {
		return err
	}
	alive, exited := context.WithCancel(ctx)
	defer exited()
	go func() {
		_ = cmd.Wait() // the run's state tells
		exited()
	}()
	for ; run.Driver.PID != cmd.Process.Pid; time.Sleep(20 * time.Millisecond) {
		gone := alive.Err() != nil
		latest, err := a.Runs.Get(ctx, run.ID)
		if err != nil {
			return err
		}
		if gone && latest.Driver.PID != cmd.Process.Pid {
			return fmt.Errorf("the detached reins did not take run %d over; %s says why", run.ID, runMessages(run))
		}
		run = latest
	}
	f.warn("process %d drives it; `reins runs wait` waits for its end, and %s has its messages", cmd.Process.Pid, human.Path(runMessages(run), a.Env.Home))
	return f.reportRun(ctx, a, run)
}

// reportRun prints how a run stands, and gives its exit status.
func (c *cli) reportRun(ctx context.Context, a *app.App, run loop.Run) error {
	if err := c.printRun(ctx, a, run); err != nil {
		return err
	}
	if code := runExitCode(run.Standing()); code != 0 {
		return exitError{code: code}
	}
	return nil
}

func (c *cli) printRun(ctx context.Context, a *app.App, run loop.Run) error {
	if !c.json {
		return c.printf("%s\n", run.Summary())
	}
	spend, err := a.Runs.Spend(ctx, run)
	if err != nil {
		return err
	}
	return wire.WriteLine(c.stdout, wire.NewRun(run, spend))
}
