package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/event"
	"reins/store"
	"reins/tui/catalog"
	"reins/tui/look"
	"reins/tui/topbar"
)

type statusLine struct {
	catalog.Counts
	TodayUSD *float64      `json:"today_usd"`
	Limits   []statusLimit `json:"limits"`
	// Current says that the archive has all that the logs have.
	Current bool `json:"current"`
}

type statusLimit struct {
	Agent       event.Agent `json:"agent"`
	Name        string      `json:"name"`
	UsedPercent float64     `json:"used_percent"`
	ResetsAt    time.Time   `json:"resets_at"`
	AsOf        time.Time   `json:"as_of"`
	Stale       bool        `json:"stale"`
}

func (c *cli) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		GroupID: groupRead,
		Short:   "Print one short line, for a status bar or a prompt",
		Long: `Prints how many agents need you, work and are idle, how much of each plan is used, and what today has cost.
To stay quick, it reads the logs only while the archive is small. Beyond that, "reins" or "reins watch" keeps
the cost current; when neither runs, the cost is marked with ≥.`,
		Example: "  tmux set -g status-right '#(reins status)'",
		Args:    cobra.NoArgs,
		RunE:    c.withArchive(func(ctx context.Context, a *app.App, _ []string) error { return c.status(ctx, a) }),
	}
}

func (c *cli) status(ctx context.Context, a *app.App) error {
	line := statusLine{Limits: []statusLimit{}, Current: a.Tailer.Watched() || !c.cached && catchUpIfQuick(ctx, a)}
	if !c.cached {
		a.HearOthers(ctx)
	}
	sessions, err := activeSessions(ctx, a)
	if err != nil {
		return err
	}
	now := time.Now()
	figures, err := topbar.Read(ctx, a.Store.Spending, a.Prices, now)
	if err != nil {
		return err
	}
	line.Counts, line.TodayUSD = sessions.Counts(now), figures.Today.JSON()
	needYou, working, idle := line.Words()
	parts := []string{cmp.Or(look.Join(" · ", needYou, working, idle), "no agents")}
	for _, plan := range figures.Plans {
		parts = append(parts, topbar.PlanText(plan, now))
		for _, limit := range plan.Current(now) {
			line.Limits = append(line.Limits, statusLimit{plan.Agent, limit.Name, limit.UsedPercent, limit.Resets, plan.At, plan.Stale(now)})
		}
	}
	if today := figures.Today.String(); figures.Today.USD > 0 && line.Current {
		parts = append(parts, "today "+today)
	} else if figures.Today.USD > 0 {
		parts = append(parts, "today ≥"+today)
	}
	return printResult(c, line, "%s\n", look.Join(" · ", parts...))
}

// catchUpIfQuick reports whether it has read all the logs. A first index must not hold up a prompt, so
// it is cut short, and the next call carries it on.
func catchUpIfQuick(ctx context.Context, a *app.App) bool {
	const mostSessions, longest = 300, time.Second
	if count, err := a.Store.Sessions.Count(ctx); err != nil || count > mostSessions {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	_, err := a.Tailer.Poll(ctx)
	return err == nil && ctx.Err() == nil
}

// activeSessions reads the sessions that run, and those that may have crashed, as any of the latest may.
func activeSessions(ctx context.Context, a *app.App) (*catalog.Catalog, error) {
	const latest = 64
	now, err := a.Actions.Peek(ctx)
	if err != nil {
		return nil, err
	}
	sessions, err := a.Store.Sessions.List(ctx, store.SessionFilter{Limit: latest})
	if err != nil {
		return nil, err
	}
	active := catalog.New()
	active.Observe(now)
	for _, s := range sessions {
		active.Put(s)
	}
	for _, key := range append(now.RunningAnywhere(), now.MayHaveCrashed()...) {
		if active.All[key] != nil {
			continue
		}
		s, err := a.Store.Sessions.GetOrBlank(ctx, key)
		if err != nil {
			return nil, err
		}
		active.Put(s)
	}
	return active, nil
}
