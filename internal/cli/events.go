package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/poll"
	"reins/internal/safetext"
	"reins/internal/wire"
	"reins/store"
	"reins/store/query"
	"reins/tail"
)

// aroundEach is how many events --around shows on each side.
const aroundEach = 10

type eventsFlags struct {
	from, to, around, last, limit count
	kinds                         []string
	follow, full                  bool
}

func (c *cli) eventsCommand() *cobra.Command {
	var f eventsFlags
	command := &cobra.Command{
		Use:     "events SESSION",
		GroupID: groupRead,
		Short:   "Print a session's events in order",
		Example: "  reins events . --last 20 --follow\n  reins events 3f2a --around 412 --full",
		Args:    cobra.ExactArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			filter, err := f.filter()
			if err != nil {
				return err
			}
			session, err := a.Resolve(ctx, args[0])
			if err != nil {
				return err
			}
			printer := eventPrinter{cli: c, key: session.Key, full: f.full, events: a.Store.Events, sessions: a.Store.Sessions, journal: a.Actions}
			if f.follow {
				return printer.follow(ctx, filter, a.Tailer.Watch, a.Store.Changes(ctx))
			}
			_, err = printer.print(ctx, filter)
			return err
		}),
	}
	flags := command.Flags()
	flags.Var(&f.from, "from", "start at this event")
	flags.Var(&f.to, "to", "end at this event")
	flags.Var(&f.around, "around", fmt.Sprintf("this event and %d on each side", aroundEach))
	flags.Var(&f.last, "last", "only the last so many")
	flags.Var(&f.limit, "limit", "only the first so many; 0 is all")
	flags.StringSliceVar(&f.kinds, "kind", nil, "only these `KINDS`: "+join(event.Kinds(), ", "))
	flags.BoolVarP(&f.follow, "follow", "f", false, "go on printing events as they are logged")
	flags.BoolVar(&f.full, "full", false, "print each event's whole text, as --json always does")
	for _, pair := range [][]string{{"around", "from"}, {"around", "to"}, {"around", "follow"}, {"limit", "follow"}} {
		command.MarkFlagsMutuallyExclusive(pair...)
	}
	return command
}

func (f eventsFlags) filter() (store.EventFilter, error) {
	filter := store.EventFilter{From: int(f.from), To: int(f.to), Limit: int(cmp.Or(f.last, f.limit)), Last: f.last > 0}
	if f.around > 0 {
		filter.From, filter.To = int(f.around)-aroundEach, int(f.around)+aroundEach
	}
	kinds, err := query.ParseKinds(f.kinds, event.Kinds())
	if err != nil {
		return filter, wrongCall("%w", err)
	}
	filter.Kinds = kinds
	if f.to > 0 && f.from > f.to {
		return filter, wrongCall("--from %d is after --to %d", f.from, f.to)
	}
	return filter, nil
}

// eventPrinter prints one session's events, with the journal's entries between them.
type eventPrinter struct {
	*cli
	key    event.SessionKey
	full   bool
	events interface {
		Each(context.Context, event.SessionKey, store.EventFilter, func(store.Event) error) error
		Body(context.Context, store.Event) (event.Body, error)
	}
	sessions interface {
		Get(context.Context, event.SessionKey) (event.Session, error)
	}
	journal interface {
		Entries(context.Context, event.SessionKey) ([]event.Entry, error)
	}
}

// print returns the seq of the last event that it printed, or zero.
func (p eventPrinter) print(ctx context.Context, filter store.EventFilter) (last int, _ error) {
	out := bufio.NewWriter(p.stdout)
	var entries []event.Entry
	if !p.json && len(filter.Kinds) == 0 {
		var err error
		entries, err = p.journal.Entries(ctx, p.key)
		if err != nil {
			return 0, err
		}
	}
	err := p.events.Each(ctx, p.key, filter, func(e store.Event) error {
		last = e.Seq
		if last == 1 {
			writeEntries(out, entries, 0)
		}
		defer writeEntries(out, entries, e.Seq)
		if !p.json && !p.full {
			return writeEvent(out, e, e.Summary)
		}
		body, err := p.events.Body(ctx, e)
		if err != nil {
			return err
		}
		if p.json {
			return wire.WriteLine(out, wire.NewEvent(e, body.Text))
		}
		return writeEvent(out, e, strings.ReplaceAll("\n"+strings.TrimRight(safetext.Block(body.Text), "\n"), "\n", "\n    "))
	})
	return last, cmp.Or(err, out.Flush())
}

func writeEvent(out io.Writer, e store.Event, text string) error {
	_, err := fmt.Fprintf(out, "%5d  %s  %-16s  %s\n", e.Seq, e.Time.Local().Format(time.DateTime), eventLabel(e), text)
	return err
}

func eventLabel(e store.Event) string {
	switch tool := safetext.Line(e.Tool); {
	case e.Kind == event.KindToolCall && tool != "":
		return tool
	case e.Tag == event.TagDenied:
		return strings.TrimSpace(tool + " denied")
	case e.Kind == event.KindToolResult && e.Error:
		return strings.TrimSpace(tool + " failed")
	case e.Kind == event.KindToolResult:
		return strings.TrimSpace(tool + " result")
	}
	return string(e.Kind)
}

func (p eventPrinter) follow(ctx context.Context, filter store.EventFilter, watch func(context.Context, func(tail.Status)), changes <-chan struct{}) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { watch(ctx, nil) })
	err := poll.Loop{Changes: changes}.Run(ctx, func(time.Duration) (time.Duration, error) {
		session, err := p.sessions.Get(ctx, p.key)
		last := 0
		if err == nil {
			last, err = p.print(ctx, filter)
		}
		if err == nil && filter.To > 0 && session.LastSeq >= filter.To {
			err = poll.ErrDone
		}
		filter.From, filter.Limit, filter.Last = max(filter.From, last+1, session.LastSeq+1), 0, false
		return poll.Never, err
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
