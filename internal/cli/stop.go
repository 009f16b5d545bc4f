package cli

import (
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/event"
)

func (c *cli) stopCommand() *cobra.Command {
	command, _ := c.actCommand(&cobra.Command{
		Use:   "stop SESSION",
		Short: "End an agent's process and its tools, so that it can be resumed",
	}, time.Minute, func([]string) (actions.Request, error) { return actions.Request{Verb: event.VerbStop}, nil })
	return command
}
