package cli

import (
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/event"
)

func (c *cli) interruptCommand() *cobra.Command {
	command, _ := c.actCommand(&cobra.Command{
		Use:   "interrupt SESSION",
		Short: "End an agent's turn, keeping its process and context",
	}, time.Minute, func([]string) (actions.Request, error) { return actions.Request{Verb: event.VerbInterrupt}, nil })
	return command
}
