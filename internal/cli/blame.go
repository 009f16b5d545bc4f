package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/blame"
	"reins/internal/human"
	"reins/internal/safetext"
)

func (c *cli) blameCommand() *cobra.Command {
	var limit count
	command := &cobra.Command{
		Use:     "blame PATH[:LINE]",
		GroupID: groupRead,
		Short:   "List the changes to a file, and the prompt behind each",
		Long: `Lists what agents' edit tools did to a file, newest first. PATH is a file here, or the end of any path.
With :LINE it follows that line's text back to the change that brought it in, and with :FIRST-LAST each line of a range.
It exits with 1 if there is no change.`,
		Example: "  reins blame billing/charge.go\n  reins blame charge.go:42\n  reins blame charge.go:42-60",
		Args:    cobra.ExactArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			changes, err := a.Blame().Changes(ctx, args[0], int(limit))
			switch {
			case errors.Is(err, blame.ErrBadTarget):
				return wrongCall("%w", err)
			case err != nil:
				return err
			case len(changes) == 0:
				return fmt.Errorf("no agent's edit tool has changed %s; search finds shell commands that name it", args[0])
			}
			return c.printChanges(changes, a.Env.Home)
		}),
	}
	command.Flags().Var(&limit, "limit", "the most changes to print; 0 is all")
	c.redactFlag(command)
	return command
}

// printChanges names the file once, above the table, unless there are several.
func (c *cli) printChanges(changes []blame.Change, home string) error {
	const longestPrompt = 160
	several := slices.ContainsFunc(changes, func(change blame.Change) bool { return change.Path != changes[0].Path })
	if !several && !c.json {
		if err := c.printf("%s\n", safetext.Line(human.Path(changes[0].Path, home))); err != nil {
			return err
		}
	}
	withFile := func(file string, cells ...string) []string {
		if several {
			return slices.Insert(cells, len(cells)-1, file)
		}
		return cells
	}
	list := newTable(withFile("FILE", "TIME", "SESSION", "?HOST", ">EVENT", ">LINES", "PROMPT")...)
	return printList(c, changes, func(change blame.Change) blame.Change { return change }, list, func(change blame.Change) []string {
		return withFile(human.Path(change.Path, home), localTime(change.Time), human.ShortID(change.Session), hostName(change.Host),
			fmt.Sprintf("#%d", change.Seq), fmt.Sprintf("+%d −%d", change.Added, change.Removed), ansi.Truncate(safetext.Line(change.Prompt), longestPrompt, "…"))
	})
}
