package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
)

// startDebugLog sends slog's lines to the file that --debug or $REINS_DEBUG names. Several processes
// may append to one file, so each line has its pid. The file stays open until the process ends.
func (c *cli) startDebugLog(command *cobra.Command, _ []string) error {
	path := cmp.Or(c.debug, c.options.Env.Getenv("REINS_DEBUG"))
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("cannot write the debug log: %w", err)
	}
	handler := slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug})
	slog.SetDefault(slog.New(handler).With("pid", os.Getpid()))
	// The arguments are left out, since they may be the operator's text.
	slog.Debug("command", "name", command.CommandPath(), "version", version())
	return nil
}
