package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/internal/session"
	"reins/internal/wire"
	"reins/store"
	"reins/store/query"
)

const defaultHits = 50

type searcher interface {
	EachHit(context.Context, query.Query, store.SearchOptions, func(store.Hit) error) error
	HitTimes(context.Context, query.Query, store.SearchOptions) ([]time.Time, error)
	WhyNoMatch(context.Context, query.Query, store.SearchOptions) (string, error)
}

func (c *cli) searchCommand() *cobra.Command {
	var regex bool
	limit := count(defaultHits)
	order, countBy := oneOf("newest", "best"), oneOf(store.Periods()...)
	command := &cobra.Command{
		Use:     "search QUERY...",
		GroupID: groupRead,
		Short:   "Search all history",
		Long: `Finds the events that have all of the words, newest first. It exits with 1 if there are none.

  word  "a phrase"  prefix*  this OR that  -without
  kind:reply  tool:Bash  agent:claude  project:shop  session:3f2a  is:error
  since:2026-03-14  until:7d  host:build-1

Anything else is text. Put a query that has a -word in quotes, or after "--".`,
		Example: "  reins search '\"connection refused\" tool:Bash since:2d'\n  reins search --regex 'E[0-9]{4}'\n  reins search flaky --count-by day",
		Args:    cobra.MinimumNArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			q, err := c.parseQuery(ctx, a, args, regex)
			if err != nil {
				return err
			}
			line := c.progressLine()
			defer line.clear()
			options := store.SearchOptions{Limit: int(limit), Best: order.value == "best",
				Progress: func(done, total int) { line.show("scanning", int64(done), int64(total)) }}
			var found int
			if countBy.value != "" {
				found, err = c.printHitCounts(ctx, a.Store.Index, q, options, countBy.value, line)
			} else {
				found, err = c.printHits(ctx, a.Store.Index, session.HostsIn(a.Store.Sessions, c.here), q, options, line)
			}
			if err != nil || found > 0 {
				return err
			}
			return noMatch(ctx, a.Store.Index, q, options)
		}),
	}
	flags := command.Flags()
	flags.Var(&limit, "limit", "the most hits to print; 0 is all")
	flags.Var(order, "sort", "newest first, or the best of the newest 500 first (default newest)")
	flags.BoolVar(&regex, "regex", false, "scan the text for a regular expression; filters may stand before or after it")
	flags.Var(countBy, "count-by", "count the matches in each period instead of listing them")
	c.redactFlag(command)
	return command
}

// parseQuery reads a query from a command's arguments, and prints its warnings.
func (c *cli) parseQuery(ctx context.Context, a *app.App, args []string, regex bool) (query.Query, error) {
	text := strings.Join(args, " ")
	q, err := a.ParseQuery(ctx, text, regex)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return q, err
	case err != nil:
		return q, wrongCall("%w", err)
	case strings.TrimSpace(text) == "":
		return q, wrongCall("the query is empty")
	}
	for _, warning := range q.Warnings {
		c.warn("%s", warning)
	}
	return q, nil
}

func noMatch(ctx context.Context, index searcher, q query.Query, options store.SearchOptions) error {
	switch why, err := index.WhyNoMatch(ctx, q, options); {
	case err != nil:
		return err
	case why != "":
		return errors.New("no match: " + why)
	case q.Pattern != nil || len(q.Warnings) > 0:
		return errors.New("no match")
	}
	return errors.New("no match; --regex also finds parts of words and punctuation, and `reins find` forgives missing words and typos")
}

func (c *cli) printHits(ctx context.Context, index searcher, hosts session.Hosts, q query.Query, options store.SearchOptions,
	line *progressLine) (found int, _ error) {
	out := bufio.NewWriter(c.stdout)
	width := terminalWidth(c.stdout)
	err := index.EachHit(ctx, q, options, func(hit store.Hit) error {
		found++
		host, err := hosts.Of(ctx, hit.Session)
		if err != nil {
			return err
		}
		if c.json {
			return wire.WriteLine(out, wire.NewHit(hit, host))
		}
		when := strings.TrimSpace(localTime(hit.Time) + "  " + string(host))
		place := fmt.Sprintf("%s #%d  %s  %s", safetext.Line(human.ShortID(hit.Session.ID)), hit.Seq, when, eventLabel(hit.Event))
		if width == 0 {
			_, err := fmt.Fprintf(out, "%s  %s\n", place, hit.Snippet)
			return err
		}
		line.clear()
		snippet := ansi.Truncate("    "+hit.Snippet, width, "…")
		if c.options.Env.Getenv("NO_COLOR") == "" {
			snippet = embolden(snippet, q.Find(snippet))
		}
		_, _ = io.WriteString(out, place+"\n"+snippet+"\n")
		return out.Flush()
	})
	return found, cmp.Or(err, out.Flush())
}

func embolden(text string, spans []query.Span) string {
	for _, span := range slices.Backward(spans) {
		text = text[:span.Start] + ansi.Style{}.Bold().ForegroundColor(ansi.Yellow).Styled(text[span.Start:span.End]) + text[span.End:]
	}
	return text
}

type hitCount struct {
	Key   string `json:"key"`
	Count int    `json:"count"`
}

func (c *cli) printHitCounts(ctx context.Context, index searcher, q query.Query, options store.SearchOptions, by store.Period, line *progressLine) (int, error) {
	const barWidth = 50
	times, err := index.HitTimes(ctx, q, options)
	line.clear()
	if err != nil || len(times) == 0 {
		return 0, err
	}
	var counts []hitCount
	most := 0
	for _, t := range slices.Backward(times) {
		if key := by.Key(t.In(time.Local)); len(counts) == 0 || counts[len(counts)-1].Key != key {
			counts = append(counts, hitCount{Key: key})
		}
		counts[len(counts)-1].Count++
		most = max(most, counts[len(counts)-1].Count)
	}
	chart := newTable(strings.ToUpper(string(by)), ">MATCHES", "")
	return len(times), printList(c, counts, func(n hitCount) hitCount { return n }, chart, func(n hitCount) []string {
		return []string{n.Key, fmt.Sprint(n.Count), strings.Repeat("█", (n.Count*barWidth+most-1)/most)}
	})
}
