package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/store"
)

func (c *cli) actionsCommand() *cobra.Command {
	var open bool
	var cancel, wait, limit count
	x := &actor{cli: c}
	command := &cobra.Command{
		Use:     "actions [SESSION]",
		GroupID: groupAct,
		Short:   "List the journal of actions; cancel one, or wait for one",
		Example: "  reins actions --open\n  reins actions --cancel 12",
		Args:    cobra.MaximumNArgs(1),
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		switch {
		case command.Flags().Changed("cancel"):
			entry, err := a.Actions.Cancel(ctx, int64(cancel))
			if err != nil {
				return err
			}
			return c.printEntry(entry)
		case command.Flags().Changed("wait"):
			entry, err := x.wait(ctx, a, int64(wait))
			if err != nil {
				return err
			}
			return x.report(a, entry)
		}
		filter := store.EntryFilter{Open: open, Anywhere: true, Last: int(limit)}
		if len(args) == 1 {
			session, err := a.ResolveLive(ctx, args[0])
			if err != nil {
				return err
			}
			filter.Session = session.Key
		}
		entries, err := a.Store.Journal.List(ctx, filter)
		if err != nil {
			return err
		}
		return c.printEntries(entries)
	})
	flags := command.Flags()
	flags.BoolVar(&open, "open", false, "only those that are queued or sent")
	flags.Var(&limit, "limit", "only the last so many; 0 is all")
	flags.Var(&cancel, "cancel", "withdraw the queued action with this id")
	flags.Var(&wait, "wait", "carry on the action with this id until it ends")
	flags.DurationVar(&x.timeout, "timeout", 10*time.Minute, "how long --wait waits")
	command.MarkFlagsMutuallyExclusive("cancel", "wait", "open")
	return command
}

func (c *cli) printEntries(entries []event.Entry) error {
	const textWidth = 40
	list := newTable(">ID", "TIME", "SESSION", "?HOST", "BY", "ACTION", "STATUS", "CHANNEL", "TEXT", "REASON")
	list.details = 2
	for _, e := range entries {
		if !c.json {
			list.add(strconv.FormatInt(e.ID, 10), localTime(e.CreatedAt), human.ShortID(e.Session.ID), string(e.Host.Or(c.here)),
				string(e.Origin), string(e.Verb), string(e.Status), string(e.Channel),
				ansi.Truncate(safetext.Line(cmp.Or(e.Text, e.Evidence)), textWidth, "…"), e.Reason)
		} else if err := c.printEntry(e); err != nil {
			return err
		}
	}
	if c.json || len(entries) == 0 {
		return nil
	}
	return list.write(c.stdout)
}

// writeEntries puts the journal's entries that follow an event into a list of events. Flush reports an error.
func writeEntries(out *bufio.Writer, entries []event.Entry, afterSeq int) {
	for _, e := range entries {
		if e.AfterSeq == afterSeq {
			_, _ = fmt.Fprintf(out, "%5s  %s  %-16s  [%s] %.200s\n", "-", e.CreatedAt.Local().Format(time.DateTime),
				string(e.Origin)+" "+string(e.Verb), e.Status, safetext.Line(cmp.Or(e.Text, e.Evidence)))
		}
	}
}
