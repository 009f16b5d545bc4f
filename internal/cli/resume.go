package cli

import (
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/event"
)

func (c *cli) resumeCommand() *cobra.Command {
	var prompt string
	command, x := c.actCommand(&cobra.Command{
		Use:   "resume SESSION",
		Short: "Bring back a session that crashed or exited",
		Long: `Starts a new process on the same session, in its old pane and directory and with its flags,
in the permission mode that it last had. If the variables that chose its provider are missing, it says so,
and in a terminal asks first.
What is left of the old process and its tools is stopped first. Without --prompt the agent then waits.`,
	}, 3*time.Minute, func([]string) (actions.Request, error) {
		text, err := c.textOrStdin(prompt)
		return actions.Request{Verb: event.VerbResume, Text: text}, err
	})
	command.Flags().StringVar(&prompt, "prompt", "", "what to tell the agent once it is back; - reads it from stdin")
	x.asksFirst(command)
	return command
}
