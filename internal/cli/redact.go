package cli

import (
	"context"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/store"
)

// redactFlag gives --redact to a command that prints only what it reads from the store.
func (c *cli) redactFlag(command *cobra.Command) {
	command.Flags().BoolVar(&c.redact, "redact", false, "mask keys, tokens and passwords")
}

// redacted applies --redact to a command's own reads. Catching up needs the real text, as proof.
func (c *cli) redacted(run appRun) appRun {
	return func(ctx context.Context, a *app.App, args []string) error {
		return run(store.WithRedaction(ctx, c.redact), a, args)
	}
}
