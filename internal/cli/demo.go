package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"reins/internal/demo"
	"reins/tail"
)

func (c *cli) demoCommand() *cobra.Command {
	var fast bool
	command := &cobra.Command{
		Use:     "demo",
		GroupID: groupSetUp,
		Short:   "Try reins out on scripted agents",
		Long: `Opens the terminal UI on an invented history and on scripted agents that can be started, answered, steered,
reviewed, reset and guarded. It all happens in a scratch folder that is removed afterwards: your own logs,
archive and agents are not touched. To try the commands on it, run "reins demo shell" in a second terminal.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if c.json {
				return wrongCall("the demo is a screen, so it has no --json; `reins demo shell` lets you try commands on it")
			}
			if _, _, err := c.screen(); err != nil {
				return err
			}
			return c.runDemo(cmd.Context(), fast)
		},
	}
	command.PersistentFlags().BoolVar(&fast, "fast", false, "let the agents that you start take no time to think")
	command.AddCommand(&cobra.Command{
		Use:   "shell",
		Short: "Open a shell in which every reins command works on the demo",
		Long: `Opens your shell in the demo's project, a small git repository. There, every reins command works on the demo
instead of your own agents. It joins the demo that you have open in another terminal; if there is none, it
begins one, which ends when you leave the shell.`,
		Example: "  reins demo shell\n  reins start 'Add tax to the receipt'",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.runDemoShell(cmd.Context(), fast) },
	}, &cobra.Command{
		Use:    demo.AgentCommand + " SESSION",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			prompt, err := c.textOrStdin("-")
			if err != nil {
				return err
			}
			return demo.Work(cmd.Context(), os.Getenv(demo.Variable), args[0], c.options.Cwd, prompt)
		},
	})
	return command
}

func (c *cli) runDemo(ctx context.Context, fast bool) error {
	d, err := demo.Start(ctx, c.options, fast)
	if err != nil {
		return err
	}
	_, err = c.runScreen(ctx, d.App, demo.Project(d.App.Env.Home))
	return errors.Join(err, d.Close())
}

// joinDemo turns this reins to the demo, if it runs in the demo's shell.
func (c *cli) joinDemo(ctx context.Context) (err error) {
	if home := c.options.Env.Getenv(demo.Variable); home != "" {
		c.options, err = demo.Join(ctx, home, c.options)
	}
	return err
}

func (c *cli) runDemoShell(ctx context.Context, fast bool) error {
	if home := demo.Running(ctx); home != "" {
		return c.shellIn(ctx, home)
	}
	d, err := demo.Start(ctx, c.options, fast)
	if err != nil {
		return err
	}
	home, err := d.Folder()
	if err == nil {
		working, stop := context.WithCancel(ctx)
		var background sync.WaitGroup
		background.Go(func() { d.App.Run(working, func(tail.Status) {}, func(err error) { c.warn("%s", err) }) })
		err = c.shellIn(ctx, home)
		stop()
		background.Wait()
	}
	return errors.Join(err, d.Close())
}

func (c *cli) shellIn(ctx context.Context, home string) error {
	// This very reins must be the one that the shell finds, whether or not it is installed.
	programs := filepath.Join(home, ".bin")
	self, err := os.Executable()
	if err := errors.Join(err, os.MkdirAll(programs, 0o700)); err != nil {
		return err
	}
	if err := os.Symlink(self, filepath.Join(programs, "reins")); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	shell := exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"))
	shell.Dir, shell.Stdin, shell.Stdout, shell.Stderr = demo.Project(home), c.stdin, c.stdout, c.stderr
	shell.Env = append(shell.Environ(), demo.Variable+"="+home, "PATH="+programs+string(filepath.ListSeparator)+os.Getenv("PATH"))
	shell.Cancel = func() error { return shell.Process.Signal(syscall.SIGHUP) }
	c.warn("in this shell, reins works on the demo, until you type `exit`.\nTry `reins sessions`, or `reins start 'Add tax to the receipt'`.")
	err = shell.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitError{code: max(exit.ExitCode(), exitFailure)}
	}
	return err
}
