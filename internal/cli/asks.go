package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/internal/wire"
	"reins/store"
)

func (c *cli) asksCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "asks [SESSION]",
		GroupID: groupRead,
		Short:   "Show what agents wait on, the oldest first",
		Long: `Shows every open permission, plan, question and folder-trust dialog, whole and with its options.
A dialog that reins does not know is shown as it is on the agent's screen.`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			asks, err := openAsks(ctx, a, args)
			if err == nil && len(asks) == 0 && !c.json {
				c.warn("nothing waits for an answer")
			}
			for i, ask := range asks {
				if c.json {
					err = cmp.Or(err, wire.WriteLine(c.stdout, ask))
				} else {
					err = cmp.Or(err, c.printf("%s%s", strings.Repeat("\n", min(i, 1)), describeAsk(ask, c.options.Env.Home)))
				}
				err = cmp.Or(err, c.warnOfOpenAnswers(ctx, a, ask))
			}
			return err
		}),
	}
}

// openAsks returns what the named session waits on, or with no name what all do.
func openAsks(ctx context.Context, a *app.App, names []string) (asks []wire.Ask, _ error) {
	now, err := a.Actions.Observe(ctx)
	if err != nil {
		return nil, err
	}
	keys := now.RunningAnywhere()
	if len(names) > 0 {
		session, err := a.ResolveLive(ctx, names[0])
		if err != nil {
			return nil, err
		}
		keys = []event.SessionKey{session.Key}
	}
	for _, key := range keys {
		session, err := a.Store.Sessions.GetOrBlank(ctx, key)
		if err != nil {
			return nil, err
		}
		session = now.Complete(session)
		if status := now.Status(session); status.State == event.StateBlocked {
			asks = append(asks, wire.NewAsk(session, status.Ask, status.Since, a.Fleet.Host))
		}
	}
	slices.SortStableFunc(asks, func(a, b wire.Ask) int { return a.Since.Compare(b.Since) })
	return asks, nil
}

// warnOfOpenAnswers names an answer that is under way, or whose sender was killed.
func (c *cli) warnOfOpenAnswers(ctx context.Context, a *app.App, ask wire.Ask) error {
	open, err := a.Store.Journal.List(ctx, store.EntryFilter{Session: event.SessionKey{Agent: ask.Agent, ID: ask.Session}, Open: true, Anywhere: true})
	for _, entry := range open {
		if actions.RequestOf(entry).Ask == ask.Request {
			c.warn("action %d (%s) has begun to answer request %s; `reins actions --wait %[1]d` finishes it", entry.ID, entry.Verb, ask.Request)
		}
	}
	return err
}

func describeAsk(ask wire.Ask, home string) string {
	id := human.ShortID(ask.Session)
	about := slices.DeleteFunc([]string{id, ask.Title, string(ask.Agent), hostName(ask.Host), human.Path(ask.Cwd, home)}, func(s string) bool { return s == "" })
	heading := fmt.Sprintf("%s: %s, waiting %s", strings.Join(about, " · "), ask.Kind, human.Age(time.Since(ask.Since)))
	var lines []string
	if len(ask.Questions) == 0 {
		if ask.Tool != nil && ask.Kind == agent.AskPermission {
			lines = append(lines, *ask.Tool+":")
		}
		lines = append(lines, strings.TrimRight(ask.Text, "\n"))
	}
	for _, option := range ask.Options {
		lines = append(lines, "  - "+option)
	}
	for _, question := range ask.Questions {
		if question.Multiple {
			question.Text += " (any number of these)"
		}
		lines = append(lines, question.Text)
		for i, label := range question.Options {
			lines = append(lines, strings.TrimRight(fmt.Sprintf("  %d  %-12s  %s", i+1, label, question.Descriptions[i]), " "))
		}
	}
	switch {
	case len(ask.Questions) > 0:
		lines = append(lines, fmt.Sprintf("→ reins answer %s%s --request %s", id, strings.Repeat(" ANSWER", len(ask.Questions)), ask.Request))
	case ask.Kind.Approvable():
		lines = append(lines, fmt.Sprintf("→ reins approve (or deny) %s --request %s", id, ask.Request))
	default:
		lines = append(lines, "→ reins does not know this dialog; answer it in the agent's terminal")
	}
	return safetext.Line(heading) + "\n  " + strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ") + "\n"
}
