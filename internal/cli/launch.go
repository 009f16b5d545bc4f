package cli

import (
	"github.com/spf13/cobra"

	"reins/actions/spawn/envpipe"
)

// launchCommand is what reins runs in an agent's pane to become its successor.
func launchCommand() *cobra.Command {
	return &cobra.Command{
		Use:    envpipe.Command + " SOCKET",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return envpipe.Receive(args[0]) },
	}
}
