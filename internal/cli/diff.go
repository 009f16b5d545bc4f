package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"reins/actions/checkpoint"
	"reins/internal/app"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/internal/wire"
	"reins/internal/worktree"
)

func (c *cli) diffCommand() *cobra.Command {
	var turn count
	var stat bool
	command := &cobra.Command{
		Use:     "diff SESSION",
		GroupID: groupRead,
		Short:   "Show what a session, or one turn, changed in the files",
		Long: `Compares a session's checkpoints, so that what shell commands and subagents wrote is included.
Without checkpoints it compares the files with the commit that was checked out when the session
began, and without a repository it shows the edits in the log. It says so in either case.`,
		Example: "  reins diff . --stat\n  reins diff 3f2a --turn 2",
		Args:    cobra.ExactArgs(1),
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		if turn == 0 && command.Flags().Changed("turn") {
			return wrongCall("--turn counts from 1")
		}
		session, err := a.Resolve(ctx, args[0])
		if err != nil {
			return err
		}
		diff, err := a.Relay.AllDiffs().Diff(ctx, session, int(turn))
		if err != nil {
			return fmt.Errorf("no diff of %s: %w", human.ShortID(session.Key.ID), err)
		}
		defer c.warnEach(diff.Notes)
		return c.printDiff(diff, stat)
	})
	command.Flags().Var(&turn, "turn", "only this turn, counted from 1")
	command.Flags().BoolVar(&stat, "stat", false, "list the files without their hunks")
	return command
}

func (c *cli) printDiff(diff checkpoint.Diff, stat bool) error {
	if !c.json && len(diff.Files) == 0 && len(diff.Notes) > 0 {
		return c.printf("No change to show.\n")
	}
	if !c.json && len(diff.Files) == 0 {
		return c.printf("No file changed.\n")
	}
	if !c.json && !stat {
		var err error
		for _, file := range diff.Files {
			err = cmp.Or(err, c.printPatch(file))
		}
		return err
	}
	line := func(f checkpoint.File) wire.FileDiff {
		line := wire.FileDiff{Path: f.Path, Status: string(f.Status), Added: f.Added, Removed: f.Removed, OldPath: f.OldPath,
			Binary: f.Binary, Huge: f.Huge, Remark: f.Remark(), Source: string(diff.Source)}
		if !stat {
			line.Patch = &f.Patch
		}
		return line
	}
	return printList(c, diff.Files, line, newTable("STATUS", ">ADDED", ">REMOVED", "PATH"), func(f checkpoint.File) []string {
		return []string{string(f.Status), strconv.Itoa(f.Added), strconv.Itoa(f.Removed), withRemark(f)}
	})
}

func withRemark(f checkpoint.File) string {
	if remark := f.Remark(); remark != "" {
		return f.Path + " (" + remark + ")"
	}
	return f.Path
}

func (c *cli) printPatch(f checkpoint.File) error {
	heading := c.printf("%s %s\n", f.Status, safetext.Line(withRemark(f)))
	if f.Patch == "" {
		return heading
	}
	before, after := "a/"+cmp.Or(f.OldPath, f.Path), "b/"+f.Path
	switch f.Status {
	case worktree.Added:
		before = "/dev/null"
	case worktree.Deleted:
		after = "/dev/null"
	}
	return errors.Join(heading, c.printf("--- %s\n+++ %s\n%s", safetext.Line(before), safetext.Line(after), f.Patch))
}
