// Package cli is the command line: one file a command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/internal/session"
	"reins/store"
)

// Exit codes.
const (
	exitFailure = 1 // also: no match
	exitUsage   = 2
)

// The groups of `reins help`.
const (
	groupRead  = "read"
	groupAct   = "act"
	groupKeep  = "keep"
	groupFleet = "fleet"
	groupSetUp = "setup"
)

// cli is one run of the program: its streams and its global flags.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	options        app.Options
	json, cached   bool
	redact         bool
	debug          string
	// reading says that the command takes no action.
	reading bool
	// here is this machine's name in its fleet, once the archive is open.
	here event.Host
	// showsStates says that it shows what the sessions of all machines do now.
	showsStates bool
}

// exitError ends the program with a code, and says why unless err is nil.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }
func (e exitError) Unwrap() error { return e.err }

// wrongCall is an error in how the command was called.
func wrongCall(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

func newCLI() *cli {
	home, _ := os.UserHomeDir() // an archive can still be named without one: see open
	cwd, _ := os.Getwd()
	return &cli{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr,
		options: app.Options{Env: agent.Env{Home: home, Getenv: os.Getenv}, Cwd: cwd, DetachStandBy: detachStandBy}}
}

// Commands returns the tree of commands, for writing their manual.
func Commands() *cobra.Command { return newCLI().rootCommand() }

// Run runs the command that args name, and returns the exit code.
func Run(ctx context.Context, args []string) int {
	c := newCLI()
	c.hideFleetAddress()
	root := c.rootCommand()
	root.SetArgs(args)
	started := false
	markStart(root, &started)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !started {
		err = wrongCall("%w\nSee `%s --help`.", err, command.CommandPath())
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitFailure, err}
	}
	if _, ambiguous := errors.AsType[*session.Ambiguous](err); ambiguous || errors.Is(err, actions.ErrInvalid) {
		exit.code = exitUsage
	}
	if exit.err != nil && !errors.Is(err, context.Canceled) {
		c.warn("%s", err)
	}
	if advice := adviceFor(command, err); advice != "" {
		c.warn("%s", advice)
	}
	return exit.code
}

// markStart tells a command's own errors from those of parsing its call, which come before it starts.
func markStart(command *cobra.Command, started *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range command.Commands() {
		markStart(child, started)
	}
}

// warn writes a line to stderr. Its values may come from a log.
func (c *cli) warn(format string, args ...any) {
	_, _ = fmt.Fprintln(c.stderr, "reins:", safetext.Block(fmt.Sprintf(format, args...)))
}

// appRun is the body of a command that needs the archive.
type appRun func(ctx context.Context, a *app.App, args []string) error

// withApp opens the archive and, unless --cached says not to, first catches up with the logs.
func (c *cli) withApp(run appRun) func(*cobra.Command, []string) error {
	return c.withArchive(c.caughtUp(c.redacted(run)))
}

func (c *cli) caughtUp(run appRun) appRun {
	return func(ctx context.Context, a *app.App, args []string) error {
		if !c.cached {
			read := a.Tailer.ReadNew // an action does not wait for history
			if c.reading {
				read = a.Tailer.CatchUp
			}
			report, upToDate, err := c.tryCatchUp(ctx, read)
			if err != nil {
				return err
			}
			if !upToDate {
				return run(ctx, a, args)
			}
			if failures := len(report.Failures); failures > 0 {
				c.warn("%d of the logs could not be read; `reins doctor` says which", failures)
			}
			c.catchUpWithFleet(ctx, a)
			// A process tells its flags only while it lives, so every command takes the chance.
			if _, err := a.Actions.Observe(ctx); err != nil {
				return err
			}
			if err := a.Actions.Confirm(ctx); err != nil {
				c.warn("actions could not be confirmed: %s", err)
			}
		}
		if err := c.warnOfOutdated(ctx, a.Store.Ingest); err != nil {
			return err
		}
		return run(ctx, a, args)
	}
}

// withArchive only opens the archive.
func (c *cli) withArchive(run appRun) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		c.reading, c.showsStates = onlyReads(cmd), slices.Contains([]string{"sessions", "asks", "morning", "hosts", "doctor"}, cmd.Name())
		if c.reading {
			ctx = store.ForReading(ctx)
		}
		a, err := c.open(ctx)
		if err != nil {
			return err
		}
		defer suspendBetweenWrites(a.Store)()
		err = run(ctx, a, args)
		if closing := a.Close(); err == nil {
			err = closing
		}
		return err
	}
}

// onlyReads reports whether a command writes to the archive only to catch up with the logs.
func onlyReads(cmd *cobra.Command) bool {
	return cmd.GroupID == groupRead || slices.Contains([]string{"export", "restore", "actions", "runs", "doctor"}, cmd.Name())
}

func (c *cli) open(ctx context.Context) (*app.App, error) {
	env := c.options.Env
	if env.Home == "" && c.options.Archive+env.Getenv("REINS_DB")+env.Getenv("XDG_DATA_HOME") == "" {
		return nil, errors.New("HOME is not set, so there is no place for the archive: name one with --db")
	}
	a, err := app.Open(ctx, c.options)
	if err == nil {
		c.here = a.Fleet.Host
	}
	return a, err
}
