package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/config"
	"reins/tui"
	"reins/tui/terminal"
)

// openScreen is reins with no command.
func (c *cli) openScreen(root *cobra.Command, paths []string) error {
	if c.json {
		return wrongCall("--json needs a command, such as `reins sessions --json`")
	}
	if _, _, err := c.screen(); err != nil {
		return err
	}
	var outcome tui.Outcome
	err := c.withArchive(func(ctx context.Context, a *app.App, paths []string) (err error) {
		_, err = a.Tailer.Remember(ctx, paths...)
		if err == nil {
			outcome, err = c.runScreen(ctx, a, a.Cwd)
		}
		return err
	})(root, paths)
	if err != nil || !outcome.Demo {
		return err
	}
	return c.runDemo(root.Context(), false)
}

// screen checks that the UI can run, and changes nothing.
func (c *cli) screen() (*terminal.Terminal, tui.Options, error) {
	screen, err := terminal.Open(os.Stdin, os.Stdout)
	if err != nil || c.options.Env.Getenv("TERM") == "dumb" {
		return nil, tui.Options{}, wrongCall("the UI needs a terminal; without one, use a command such as `reins sessions` (see `reins --help`)")
	}
	options, err := tui.OptionsFor(os.Stdout, c.options.Env.Getenv)
	if err != nil {
		return nil, options, wrongCall("%w", err)
	}
	return screen, options, nil
}

// runScreen shows the UI, which also does the app's background work, until the operator quits.
func (c *cli) runScreen(ctx context.Context, a *app.App, startIn string) (tui.Outcome, error) {
	screen, options, err := c.screen()
	if err != nil {
		return tui.Outcome{}, err
	}
	services, err := screenServices(ctx, a)
	if err != nil {
		return tui.Outcome{}, err
	}
	services.StartIn = startIn
	return tui.Run(ctx, services, screen, options)
}

// screenServices also checks the config's keys, whose names only the UI knows.
func screenServices(ctx context.Context, a *app.App) (services tui.Services, err error) {
	services = tui.Services{
		Env: a.Env, Cwd: a.Cwd, ReadOnly: a.ReadOnly, Agents: a.Agents, Roots: app.Roots, Prices: a.Prices, Store: a.Store,
		Insights: a.Insights, Actions: a.Actions, Guards: a.Relay.AllGuards(), Notifier: a.Notifier, Runs: a.Runs, Names: a, Work: a.Run,
		Checkpoints: a.Relay.AllDiffs(), Blame: a.Blame(), Here: a.Fleet.Host, Fleet: a.FleetStatus,
	}
	services.Keys, err = a.Config.Keys.Strokes()
	if err == nil && len(services.Keys) > 0 {
		err = tui.CheckKeys(ctx, services)
	}
	if err != nil {
		return services, fmt.Errorf("%s: %w", config.Path(a.Env), err)
	}
	return services, nil
}
