package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/price"
	"reins/internal/wire"
	"reins/store"
)

func (c *cli) sessionsCommand() *cobra.Command {
	var live bool
	var agentName string
	var limit count
	var host hostFlag
	command := &cobra.Command{
		Use:     "sessions",
		GroupID: groupRead,
		Short:   "List sessions, the most recently active first",
		Long:    "Lists sessions, subagents included. A session's numbers are its own, without its children or copied history.",
		Args:    cobra.NoArgs,
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			agent, err := agentNamed(a.Agents, agentName)
			if err := cmp.Or(err, host.resolve(ctx, a)); err != nil {
				return err
			}
			now, err := a.Actions.Observe(ctx) // first, because it may link sessions
			if err != nil {
				return err
			}
			stateOf := func(s event.Session) event.State { return now.Status(s).State }
			wanted := func(s event.Session) bool {
				return (agent == "" || s.Key.Agent == agent) && host.passes(s.Host) && (!live || stateOf(s).Live())
			}
			sessions := now.Unlogged()
			if live {
				running, err := a.Store.Sessions.Families(ctx, now.RunningAnywhere())
				if err != nil {
					return err
				}
				sessions = append(sessions, running...)
			}
			sessions = slices.DeleteFunc(sessions, func(s event.Session) bool { return !wanted(s) })
			if !live {
				sessions, err = appendRecent(ctx, sessions, a.Store.Sessions, wanted, int(limit))
			}
			if err != nil {
				return err
			}
			if limit > 0 {
				sessions = sessions[:min(len(sessions), int(limit))]
			}
			if len(sessions) == 0 && !c.json {
				c.warn("%s", whyNoSessions(live || agent != "" || host.name != ""))
				return nil
			}
			return c.printSessions(a.Prices, sessions, stateOf)
		}),
	}
	command.Flags().BoolVar(&live, "live", false, "only the sessions whose process is running")
	command.Flags().StringVar(&agentName, "agent", "", "only the sessions of this `AGENT`")
	host.addTo(command)
	command.Flags().Var(&limit, "limit", "the most sessions to list; 0 is all")
	return command
}

func whyNoSessions(filtered bool) string {
	what, advice := "no sessions", "`reins doctor --all` says where it looked"
	if filtered {
		what, advice = "no session matches", "`reins sessions` lists them all"
	}
	return what + "; " + advice
}

// appendRecent adds the latest sessions that are wanted, until there are limit in all. Zero is no limit.
func appendRecent(ctx context.Context, sessions []event.Session, archive store.Sessions, wanted func(event.Session) bool, limit int) ([]event.Session, error) {
	for s, err := range archive.Recent(ctx, nil) {
		if err != nil || limit > 0 && len(sessions) >= limit {
			return sessions, err
		}
		if wanted(s) {
			sessions = append(sessions, s)
		}
	}
	return sessions, nil
}

func (c *cli) printSessions(prices *price.Table, sessions []event.Session, stateOf func(event.Session) event.State) error {
	const projectWidth = 20
	line := func(s event.Session) wire.Session { return wire.NewSession(s, stateOf(s), prices, c.here) }
	list := newTable("SESSION", "AGENT", "?HOST", "STATE", ">AGE", ">CONTEXT", ">COST", "PROJECT", "TITLE")
	return printList(c, sessions, line, list, func(s event.Session) []string {
		title, project, age := s.Title, "", ""
		if s.Relation != "" {
			title = fmt.Sprintf("[%s] %s", s.Relation, title)
		}
		if s.Cwd != "" {
			project = ansi.Truncate(filepath.Base(s.ListedUnder()), projectWidth, "…")
		}
		if s.Worktree != "" {
			title = fmt.Sprintf("[worktree %s] %s", filepath.Base(s.Worktree), title)
		}
		if !s.UpdatedAt.IsZero() {
			age = human.Age(time.Since(s.UpdatedAt))
		}
		return []string{human.ShortID(s.Key.ID), string(s.Key.Agent), string(s.Host.Or(c.here)), string(stateOf(s)), age,
			prices.Window(s.Facts).Percent(s.ContextTokens), prices.Cost(s.Usage).String(), project, title}
	})
}
