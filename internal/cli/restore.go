package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/app"
)

// restoredFile is a line of `reins restore`.
type restoredFile struct {
	Session string `json:"session"`
	Path    string `json:"path"`
	// Status is "restored" or "present".
	Status string `json:"status"`
}

func (c *cli) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "restore SESSION",
		GroupID: groupKeep,
		Short:   "Put a deleted log back where its agent expects it",
		Long: `Writes the session's log, its subagents' logs and its oversized tool results back to where they were read
from, or to the same place in a home folder that has moved. A file that exists is never touched. "reins resume" does this by itself.`,
		Args: cobra.ExactArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if a.ReadOnly {
				return actions.ErrReadOnly
			}
			session, err := a.Resolve(ctx, args[0])
			if err != nil {
				return err
			}
			files, err := a.Restore(ctx, session.Key)
			if err == nil && len(files) == 0 {
				return fmt.Errorf("session %s was read from a database, an API or a file of many sessions, which reins never writes to; "+
					"`reins export` prints it", session.Key.ID)
			}
			for _, file := range files {
				err = errors.Join(err, c.printRestored(file))
			}
			return err
		}),
	}
}

func (c *cli) printRestored(file app.Restoration) error {
	line := restoredFile{file.Session.ID, file.Path, "present"}
	if file.Written {
		line.Status = "restored"
	}
	return printResult(c, line, "%-8s  %s\n", line.Status, line.Path)
}
