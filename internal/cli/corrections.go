package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/corrections"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/store"
)

func (c *cli) correctionsCommand() *cobra.Command {
	var project string
	var since moment
	var host hostFlag
	command := &cobra.Command{
		Use:     "corrections",
		GroupID: groupRead,
		Short:   "List what you keep telling agents",
		Long: `Lists the corrections that you have given in more than one session of a project, each with its events,
so that you can move them into the agent's instructions. A repository and its worktrees are one project.`,
		Example: "  reins corrections --project . --since 30d",
		Args:    cobra.NoArgs,
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			sessions, err := a.Store.Sessions.List(ctx, store.SessionFilter{})
			if err := cmp.Or(err, host.resolve(ctx, a)); err != nil {
				return err
			}
			inProject := c.projectFilter(project)
			sessions = slices.DeleteFunc(sessions, func(s event.Session) bool { return !inProject(s) || !host.passes(s.Host) })
			found, err := corrections.In(a.Store).Repeated(ctx, sessions, since.start)
			if err != nil {
				return err
			}
			return c.printCorrections(found)
		}),
	}
	command.Flags().StringVar(&project, "project", "", "only in this `FOLDER`, or in those with this in their name")
	host.addTo(command)
	command.Flags().Var(&since, "since", "only what was said from this date, or age such as 30d")
	c.redactFlag(command)
	return command
}

func (c *cli) printCorrections(found []corrections.Correction) error {
	if c.json {
		return printList(c, found, func(line corrections.Correction) corrections.Correction { return line }, nil, nil)
	}
	if len(found) == 0 {
		c.warn("no correction was given in more than one session of a project")
	}
	for i, correction := range found {
		if i == 0 || correction.Project != found[i-1].Project {
			if err := c.printf("%s\n\n", safetext.Line(human.Path(correction.Project, c.options.Env.Home))); err != nil {
				return err
			}
		}
		lines := "  " + correction.Text + " (" + human.Plural(correction.Sessions, "session") + ")\n"
		for _, e := range correction.Events {
			lines += fmt.Sprintf("    %s  %s %-6s %s\n", localTime(e.Time), safetext.Line(human.ShortID(e.Session)), fmt.Sprint("#", e.Seq), e.Text)
		}
		if err := c.printf("%s\n", lines); err != nil {
			return err
		}
	}
	return nil
}
