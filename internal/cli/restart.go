package cli

import (
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/event"
)

func (c *cli) restartCommand() *cobra.Command {
	var prompt string
	command, x := c.actCommand(&cobra.Command{
		Use:   "restart SESSION",
		Short: "Start an agent again with a fresh context and a better first prompt",
		Long: `Stops the agent and its tools, and starts it again in the same pane and directory, with its flags and environment.
Without --prompt it gets its first prompt, followed by what you have told it since.`,
	}, 3*time.Minute, func([]string) (actions.Request, error) {
		text, err := c.textOrStdin(prompt)
		return actions.Request{Verb: event.VerbRestart, Text: text}, err
	})
	x.asksFirst(command)
	command.Flags().StringVar(&prompt, "prompt", "", "the new first prompt; - reads it from stdin")
	return command
}
