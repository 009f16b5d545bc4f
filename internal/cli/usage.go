package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/price"
	"reins/internal/wire"
	"reins/store"
)

// grouping is what usage can be summed by.
type grouping string

const (
	byDay     grouping = "day"
	byMonth   grouping = "month"
	bySession grouping = "session"
	byModel   grouping = "model"
	byProject grouping = "project"
	byAgent   grouping = "agent"
)

func (g grouping) key(slice store.UsageSlice) string {
	switch g {
	case byDay, byMonth:
		return store.Period(g).Key(slice.Start.Local())
	case bySession:
		return slice.Session.ID
	case byModel:
		return slice.Model.Name
	case byProject:
		return slice.Cwd
	case byAgent:
		return string(slice.Session.Agent)
	}
	return ""
}

type usageGroup struct {
	Key string `json:"key"`
	wire.Usage
}

func (c *cli) usageCommand() *cobra.Command {
	var agentName string
	var since, until moment
	by := oneOf(byDay, byMonth, bySession, byModel, byProject, byAgent)
	command := &cobra.Command{
		Use:     "usage",
		GroupID: groupRead,
		Short:   "Sum tokens and cost",
		Long:    "Sums every model call once, however many logs hold it. Days are those of the local time zone.",
		Args:    cobra.NoArgs,
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			agent, err := agentNamed(a.Agents, agentName)
			if err != nil {
				return err
			}
			if !until.end.IsZero() && !since.start.Before(until.end) {
				c.warn("--since %s is not before --until %s, so nothing is counted", since.text, until.text)
			}
			spent, err := a.Store.Spending.Usage(ctx, store.UsageFilter{Agent: agent, Since: since.start, Until: until.end})
			if err != nil {
				return err
			}
			var total event.Usage
			groups := map[string]event.Usage{}
			for _, slice := range spent {
				key := by.value.key(slice)
				group := groups[key]
				group.AddModel(slice.Model, slice.Spend)
				total.AddModel(slice.Model, slice.Spend)
				groups[key] = group
			}
			return c.printUsage(a.Prices, by.value, groups, total)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&agentName, "agent", "", "only this `AGENT`")
	flags.Var(by, "by", "one line for each")
	flags.Var(&since, "since", "only from this date, or age such as 7d")
	flags.Var(&until, "until", "only up to this date or age")
	return command
}

func (c *cli) printUsage(prices *price.Table, by grouping, groups map[string]event.Usage, total event.Usage) error {
	var keys []string
	if by != "" {
		keys = slices.Sorted(maps.Keys(groups))
	}
	switch {
	case c.json && by == "":
		return wire.WriteLine(c.stdout, wire.NewUsage(total, prices))
	case c.json:
		for _, key := range keys {
			if err := wire.WriteLine(c.stdout, usageGroup{key, wire.NewUsage(groups[key], prices)}); err != nil {
				return err
			}
		}
		return nil
	}
	list := newTable(strings.ToUpper(string(by)), ">CALLS", ">INPUT", ">OUTPUT", ">CACHE READ", ">CACHE WRITE", ">COST")
	add := func(name string, usage event.Usage) {
		spend := usage.Total()
		list.add(name, fmt.Sprint(spend.Calls), human.Count(spend.Tokens.Input), human.Count(spend.Tokens.Output),
			human.Count(spend.Tokens.CacheRead), human.Count(spend.Tokens.CacheWrite), prices.Cost(usage).String())
	}
	for _, key := range keys {
		add(cmp.Or(human.Path(key, c.options.Env.Home), "(none)"), groups[key])
	}
	add("total", total)
	cost := prices.Cost(total)
	if len(cost.Unpriced) > 0 {
		defer c.warn("no price is known for %q; set one under [models] in the config", cost.Unpriced)
	}
	if cost.UnloggedUSD >= 0.005 {
		defer c.warn("$%.2f of the cost is for calls that the agent counted but did not log, such as compactions", cost.UnloggedUSD)
	}
	return list.write(c.stdout)
}
