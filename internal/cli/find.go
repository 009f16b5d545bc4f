package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/find"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/internal/wire"
	"reins/store"
)

const defaultFound = 10

func (c *cli) findCommand() *cobra.Command {
	limit := count(defaultFound)
	command := &cobra.Command{
		Use:     "find QUERY...",
		GroupID: groupRead,
		Short:   "Find the session that you half remember",
		Long: `Ranks sessions by how well they fit a description, and shows the place in each that fits best.
Other forms of a word, missing words and typos are forgiven. It takes the filters of search.
A chain of resets, with its subagents, is one result. It exits with 1 if nothing matches.`,
		Example: "  reins find why was the checkout test flaky\n  reins find 'ledger migraton project:shop since:march'",
		Args:    cobra.MinimumNArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			q, err := c.parseQuery(ctx, a, args, false)
			if err != nil {
				return err
			}
			options := store.SearchOptions{Limit: int(limit)}
			results, err := find.In(a.Store).Find(ctx, q, options)
			switch {
			case errors.Is(err, find.ErrNoWords):
				return wrongCall("%w", err)
			case err != nil:
				return err
			case len(results) == 0:
				why, err := a.Store.Index.WhyNoMatch(ctx, q, options)
				return cmp.Or(err, errors.New("no match: "+cmp.Or(why, "try other words or fewer filters; `reins sessions` lists what the archive has")))
			case c.json:
				return c.printFoundAsJSON(ctx, a, results)
			}
			return c.printFound(results)
		}),
	}
	command.Flags().Var(&limit, "limit", "the most sessions to print; 0 is all")
	c.redactFlag(command)
	return command
}

func (c *cli) printFoundAsJSON(ctx context.Context, a *app.App, results []find.Result) error {
	now, err := a.Actions.Observe(ctx)
	if err != nil {
		return err
	}
	return printList(c, results, func(r find.Result) wire.Found {
		return wire.NewFound(wire.NewSession(r.Session, now.Status(r.Session).State, a.Prices, c.here), r.Score, r.Hit)
	}, nil, nil)
}

func (c *cli) printFound(results []find.Result) error {
	var out strings.Builder
	width := terminalWidth(c.stdout)
	for _, r := range results {
		s, place := r.Session, fmt.Sprintf("#%d", r.Hit.Seq)
		if r.Hit.Session != s.Key {
			place = human.ShortID(r.Hit.Session.ID) + " " + place
		}
		folder := filepath.Base(s.Cwd)
		if host := s.Host.Or(c.here); host != "" {
			folder = string(host) + ":" + folder
		}
		heading := safetext.Line(fmt.Sprintf("%s · %s · %s · %s · %s", human.ShortID(s.Key.ID), localTime(r.Hit.Time), s.Key.Agent, folder, s.Title))
		snippet := "    " + safetext.Line(place) + "  " + r.Hit.Snippet
		if width > 0 {
			heading, snippet = ansi.Truncate(heading, width, "…"), ansi.Truncate(snippet, width, "…")
		}
		if width > 0 && c.options.Env.Getenv("NO_COLOR") == "" {
			snippet = embolden(snippet, r.Highlight.Find(snippet))
		}
		out.WriteString(heading + "\n" + snippet + "\n")
	}
	_, err := io.WriteString(c.stdout, out.String())
	return err
}
