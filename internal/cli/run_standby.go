package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"reins/actions/loop"
	"reins/actions/spawn/keeper"
	"reins/internal/app"
	"reins/internal/proc"
	"reins/tail"
)

// keepCommand is what a run starts its agents and checks through.
func keepCommand() *cobra.Command {
	return &cobra.Command{
		Use:                keeper.Command + " STATUS PROGRAM...",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(2),
		RunE:               func(cmd *cobra.Command, args []string) error { return keeper.Keep(cmd.Context(), args[0], args[1:]) },
	}
}

// standbyCommand is what a driver starts beside itself, to keep its run's limits when it cannot.
func (c *cli) standbyCommand() *cobra.Command {
	var id int64
	var driver proc.ID
	command := &cobra.Command{
		Use:    "standby",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: c.withArchive(func(ctx context.Context, a *app.App, _ []string) error {
			report := func(err error) { c.warn("%s", err) }
			return a.Runs.StandBy(ctx, id, driver, func(ctx context.Context) { a.Run(ctx, func(tail.Status) {}, report) }, report)
		}),
	}
	command.Flags().Int64Var(&id, "run", 0, "the run")
	command.Flags().IntVar(&driver.PID, "driver", 0, "its driver's process")
	command.Flags().Int64Var(&driver.Start, "started", 0, "when that started")
	return command
}

func startStandby(a *app.App, run loop.Run) (stop func(), _ error) {
	cmd := proc.Detached("runs", "standby", "--db", a.Store.Path(), "--run", fmt.Sprint(run.ID),
		"--driver", fmt.Sprint(run.Driver.PID), "--started", fmt.Sprint(run.Driver.Start))
	err := startForRun(run, cmd)
	return func() {
		if err == nil {
			_, _ = cmd.Process.Kill(), cmd.Wait() // like any reins, it may be killed at any moment
		}
	}, err
}

// runMessages is the file for the messages of a run's detached processes.
func runMessages(run loop.Run) string {
	return filepath.Join(run.Folder(), "reins.out")
}

func startForRun(run loop.Run, cmd *exec.Cmd) error {
	log, err := os.OpenFile(runMessages(run), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = run.Spec.Dir, log, log
	return cmd.Start()
}
