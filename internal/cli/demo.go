package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"reins/internal/demo"
)

func (c *cli) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		GroupID: groupSetUp,
		Short:   "Try reins out on scripted agents",
		Long: `Opens the terminal UI on an invented history and on scripted agents that can be steered, interrupted,
approved, denied, reset and restarted. It all happens in a scratch folder that is removed afterwards:
your own logs, archive, config and agents are not touched.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if c.json {
				return wrongCall("the demo is a screen, so it has no --json")
			}
			if _, _, err := c.screen(); err != nil {
				return err
			}
			return c.runDemo(cmd.Context())
		},
	}
}

func (c *cli) runDemo(ctx context.Context) error {
	d, err := demo.Start(ctx, c.options)
	if err != nil {
		return err
	}
	_, err = c.runScreen(ctx, d.App)
	return errors.Join(err, d.Close())
}
