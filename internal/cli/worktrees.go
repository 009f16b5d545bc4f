package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/human"
	"reins/internal/wire"
)

type worktreeLine struct {
	Name               string  `json:"name"`
	Path               string  `json:"path"`
	Branch             *string `json:"branch"`
	Running            *string `json:"running"`
	UncommittedFiles   int     `json:"uncommitted_files"`
	IgnoredFiles       int     `json:"ignored_files"`
	UnmergedCommits    int     `json:"unmerged_commits"`
	UnpushedSubmodules int     `json:"unpushed_submodules"`
	Problem            *string `json:"problem"`
}

func newWorktreeLine(w actions.Worktree) worktreeLine {
	return worktreeLine{w.Name(), string(w.Root), wire.OrNull(w.Branch), wire.OrNull(w.Running.ID),
		len(w.Unsaved.Files), len(w.Unsaved.Ignored), w.Unsaved.Commits, len(w.Unsaved.Submodules), wire.OrNull(problemOf(w))}
}

func problemOf(w actions.Worktree) string {
	if w.Unreadable == nil {
		return ""
	}
	return w.Unreadable.Error()
}

func (c *cli) worktreesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "worktrees",
		GroupID: groupKeep,
		Short:   "List this repository's worktrees, or remove one",
		Args:    cobra.NoArgs,
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			all, err := a.Actions.Worktrees(ctx, a.Cwd)
			if err != nil {
				return err
			}
			if !c.json && len(all) == 0 {
				c.warn("no worktrees; `reins start --worktree` makes one")
				return nil
			}
			return printList(c, all, newWorktreeLine, newTable("NAME", "BRANCH", "RUNNING", "ONLY THERE"), func(w actions.Worktree) []string {
				return []string{w.Name(), w.Branch, human.ShortID(w.Running.ID), cmp.Or(problemOf(w), w.Unsaved.String())}
			})
		}),
	}
	x := &actor{cli: c}
	remove := &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a worktree, after asking if it holds any work",
		Long: `NAME is the worktree's name, branch or path. It asks first if there are uncommitted files, ignored files
that the main tree lacks, commits that no other branch has, or commits in a submodule that were never pushed.
A branch with commits of its own is always kept.`,
		Args: cobra.ExactArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error { return x.removeWorktree(ctx, a, args[0]) }),
	}
	x.asksFirst(remove)
	command.AddCommand(remove)
	return command
}

func (x *actor) removeWorktree(ctx context.Context, a *app.App, name string) error {
	all, err := a.Actions.Worktrees(ctx, a.Cwd)
	if err != nil {
		return err
	}
	path, _ := filepath.Abs(name)
	path, _ = filepath.EvalSymlinks(path) // it need not be a path
	all = slices.DeleteFunc(all, func(w actions.Worktree) bool {
		return name == "" || name != w.Name() && name != w.Branch && path != string(w.Root)
	})
	if len(all) == 0 {
		return fmt.Errorf("there is no worktree %q; `reins worktrees` lists those that there are", name)
	} else if len(all) > 1 {
		return wrongCall("%q could be %s or %s; give its path", name, all[0].Root, all[1].Root)
	}
	w := all[0]
	if err := w.Removable(); err != nil {
		return err
	}
	if question := w.Question(); question != "" {
		if err := x.confirm(ctx, question); err != nil {
			return err
		}
	}
	done, err := a.Actions.RemoveWorktree(ctx, w)
	if err != nil {
		return err
	}
	return printResult(x.cli, newWorktreeLine(w), "%s\n", done)
}
