package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/event"
)

func (c *cli) steerCommand() *cobra.Command {
	var now, afterTurn bool
	command, x := c.actCommand(&cobra.Command{
		Use:   "steer SESSION TEXT",
		Short: "Send text to a running agent, keeping its context",
		Long: fmt.Sprintf(`Sends text to a running agent, and waits until its log shows that it arrived.
An open dialog and a half-typed draft are left alone. TEXT is "-" for stdin, and at most %d bytes.`, actions.MaxText),
		Example: "  reins steer . 'Use the idempotency key from the order'\n  git diff | reins steer 3f2a --after-turn -",
		Args:    cobra.MinimumNArgs(2),
	}, time.Minute, func(args []string) (actions.Request, error) {
		text, err := c.textOrStdin(strings.Join(args, " "))
		request := actions.Request{Verb: event.VerbSteer, Text: text}
		if now {
			request.Timing = actions.Now
		} else if afterTurn {
			request.Timing = actions.AfterTurn
		}
		return request, err
	})
	command.Flags().BoolVar(&now, "now", false, "interrupt the turn, then speak as the user")
	command.Flags().BoolVar(&afterTurn, "after-turn", false, "wait until the agent is idle")
	command.Flags().BoolVar(&x.pin, "pin", false, "in a run, also give it to every later iteration")
	command.MarkFlagsMutuallyExclusive("now", "after-turn")
	return command
}
