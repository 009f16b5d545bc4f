package cli

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/insight"
	"reins/internal/wire"
)

const defaultReportLines = 20

func (c *cli) reportCommand() *cobra.Command {
	var since string
	var alone bool
	limit := count(defaultReportLines)
	command := &cobra.Command{
		Use:     "report [SESSION]",
		GroupID: groupRead,
		Short:   "Say what a session did, or what all did since you last looked",
		Long: `Prints the verdict, prompts, actions, notes, commits, test runs, changed files, errors, limits,
compactions and cost of a session, each with its event number, as Markdown or as one JSON object. The
resets and continuations before and after the session are part of it, and so is its subagents' work.

With no SESSION it sums up every session since you last looked, by repository, with those that need
attention first.`,
		Example: "  reins report\n  reins report . --since seen\n  reins report 3f2a --since 8h\n  reins report 3f2a --since 412 --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if len(args) == 0 && alone {
				return wrongCall("--alone needs a SESSION")
			} else if len(args) == 0 {
				return c.reportMorning(ctx, a, since, int(limit))
			}
			session, err := a.Resolve(ctx, args[0])
			history := []event.Session{session}
			if err == nil && !alone {
				history, err = a.Relatives.Chain(ctx, session.Key)
			}
			if err != nil {
				return err
			}
			start, err := a.Insights.ParseSince(ctx, since, session, history)
			if errors.Is(err, insight.ErrBadSince) {
				return wrongCall("--since %w", err)
			} else if err != nil {
				return err
			}
			digest, err := a.Insights.Digest(ctx, history, start)
			switch {
			case err != nil:
				return err
			case c.json:
				return wire.WriteLine(c.stdout, digest)
			}
			_, err = io.WriteString(c.stdout, digest.Markdown(time.Local, int(limit)))
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(&since, "since", "", "start at `WHEN`: an event number, a date, an age such as 8h, or \"seen\" for where you left the terminal UI")
	flags.BoolVar(&alone, "alone", false, "leave out the session's predecessors and successors")
	flags.Var(&limit, "limit", "the most lines of each list in Markdown, the latest ones; 0 is all, which JSON always has")
	c.redactFlag(command)
	return command
}
