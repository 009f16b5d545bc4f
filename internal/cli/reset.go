package cli

import (
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/event"
)

func (c *cli) resetCommand() *cobra.Command {
	request := actions.Request{Verb: event.VerbReset}
	var fromLog, afterTurn bool
	var x *actor
	command, x := c.actCommand(&cobra.Command{
		Use:   "reset SESSION",
		Short: "Have an agent write a handoff, then start a fresh context from it",
		Long: `Asks the agent for a handoff file, waits until it is written, and starts a fresh context that reads it first.
If the agent writes none, reins offers one built from the log; --yes accepts that too.`,
	}, 10*time.Minute, func([]string) (actions.Request, error) {
		if fromLog {
			request.Source = actions.FromLog
		} else if x.yes {
			request.Source = actions.FromAgentOrLog
		}
		if afterTurn {
			request.Timing = actions.AfterTurn
		}
		return request, nil
	})
	x.asksFirst(command)
	command.Flags().StringVar(&request.Handoff, "handoff", "", "start from this `FILE`, without asking the agent")
	command.Flags().BoolVar(&fromLog, "from-log", false, "build the handoff from the log, without asking the agent")
	command.Flags().BoolVar(&afterTurn, "after-turn", false, "ask for the handoff only once the agent is idle")
	command.MarkFlagsMutuallyExclusive("handoff", "from-log", "after-turn")
	return command
}
