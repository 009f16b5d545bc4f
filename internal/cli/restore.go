package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
)

// restoredFile is a line of `reins restore`.
type restoredFile struct {
	Session string `json:"session"`
	Path    string `json:"path"`
	// Status is "restored" or "present".
	Status string `json:"status"`
}

func (c *cli) restoreCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:     "restore SESSION",
		GroupID: groupKeep,
		Short:   "Put a deleted log back where its agent expects it",
		Long: `Writes the session's log, its subagents' logs and its oversized tool results back to where they were read
from, or to the same place in a home folder that has moved. A file that exists is never touched. "reins resume" does this by itself.
Another machine's session needs --dir, which becomes its directory here. It must have ended there.`,
		Args: cobra.ExactArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if a.ReadOnly {
				return actions.ErrReadOnly
			}
			session, err := a.Resolve(ctx, args[0])
			if err != nil {
				return err
			}
			files, err := c.restore(ctx, a, session, dir)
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
	command.Flags().StringVar(&dir, "dir", "", "put it where the agent looks for the sessions of `DIR`, so that it can be resumed there")
	return command
}

func (c *cli) restore(ctx context.Context, a *app.App, session event.Session, dir string) ([]app.Restoration, error) {
	switch {
	case dir == "" && session.Host == "":
		return a.Restore(ctx, session.Key)
	case dir == "":
		return nil, wrongCall("session %s ran on %s: name the directory that it should go on in here, with --dir", session.Key.ID, session.Host)
	}
	warnings, err := a.Actions.CheckMove(ctx, session.Key, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot restore %s: %w", human.ShortID(session.Key.ID), err)
	}
	c.warnEach(warnings)
	gaps, err := a.Store.Fleet.Gaps(ctx)
	if err != nil {
		return nil, err
	}
	for _, gap := range gaps {
		if gap.Session == session.Key && gap.Stream != "" {
			c.warn("bytes %d to %d of its log have not arrived from %s, and are left out", gap.From, gap.To, gap.Host)
		}
	}
	return a.RestoreInto(ctx, session.Key, dir)
}

func (c *cli) printRestored(file app.Restoration) error {
	line := restoredFile{file.Session.ID, file.Path, "present"}
	if file.Written {
		line.Status = "restored"
	}
	return printResult(c, line, "%-8s  %s\n", line.Status, line.Path)
}
