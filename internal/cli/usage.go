package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/human"
	"reins/internal/price"
	"reins/internal/spending"
	"reins/internal/wire"
	"reins/store"
)

// usageLine is the total, or a group. With several keys, Key has their values with commas between them.
type usageLine struct {
	Key  *string                 `json:"key,omitempty"`
	Keys map[spending.Key]string `json:"keys,omitempty"`
	wire.Usage
}

func newUsageLine(prices *price.Table, by []spending.Key, g spending.Group) usageLine {
	line := usageLine{Usage: wire.NewUsage(g.Usage, prices), Keys: map[spending.Key]string{}}
	if len(by) > 0 {
		line.Key = new(strings.Join(g.Values, ","))
	}
	for i := 0; len(by) > 1 && i < len(by); i++ {
		line.Keys[by[i]] = g.Values[i]
	}
	return line
}

func (c *cli) usageCommand() *cobra.Command {
	var agentName string
	var since, until moment
	var waste bool
	var host hostFlag
	by := someOf(spending.Keys()...)
	command := &cobra.Command{
		Use:     "usage",
		GroupID: groupRead,
		Short:   "Sum tokens and cost",
		Long:    "Sums every model call once, however many logs hold it. Days are those of the local time zone.",
		Args:    cobra.NoArgs,
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			agent, err := agentNamed(a.Agents, agentName)
			if err := cmp.Or(err, host.resolve(ctx, a)); err != nil {
				return err
			}
			if !until.end.IsZero() && !since.start.Before(until.end) {
				c.warn("--since %s is not before --until %s, so nothing is counted", since.text, until.text)
			}
			filter := store.UsageFilter{Agent: agent, Own: host.own, Host: host.other, Since: since.start, Until: until.end}
			reader := spending.In(a.Store, a.Prices).On(c.here)
			if waste {
				wasted, err := reader.Waste(ctx, filter, nil)
				if err != nil {
					return err
				}
				return c.printWaste(a.Prices, by.values, wasted)
			}
			spent, err := reader.Usage(ctx, filter)
			if err != nil {
				return err
			}
			return c.printUsage(a.Prices, by.values, spent)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&agentName, "agent", "", "only this `AGENT`")
	host.addTo(command)
	flags.Var(by, "by", "one line for each; several keys, such as day,model, give one for each combination")
	flags.BoolVar(&waste, "waste", false, "say what went on an expired cache, repeated failures and oversized tool output")
	flags.Var(&since, "since", "only from this date, or age such as 7d")
	flags.Var(&until, "until", "only up to this date or age")
	c.redactFlag(command)
	return command
}

func (c *cli) printUsage(prices *price.Table, by []spending.Key, spent []store.UsageSlice) error {
	groups, total := spending.Sum(spent, by...)
	if c.json {
		if len(by) == 0 {
			groups = []spending.Group{total}
		}
		return printList(c, groups, func(g spending.Group) usageLine { return newUsageLine(prices, by, g) }, nil, nil)
	}
	defer c.explainCost(prices.Cost(total.Usage))
	return c.printGroups(by, groups, total, []string{">CALLS", ">INPUT", ">OUTPUT", ">CACHE READ", ">CACHE WRITE", ">COST"}, func(g spending.Group) []string {
		spend := g.Usage.Total()
		return []string{fmt.Sprint(spend.Calls), human.Count(spend.Tokens.Input), human.Count(spend.Tokens.Output),
			human.Count(spend.Tokens.CacheRead), human.Count(spend.Tokens.CacheWrite), prices.Cost(g.Usage).String()}
	})
}

// printGroups writes a table with a column for each key, then the figures, and a last row with the total.
func (c *cli) printGroups(by []spending.Key, groups []spending.Group, total spending.Group, headings []string, figures func(spending.Group) []string) error {
	keys := strings.Split(strings.ToUpper(join(by, ",")), ",")
	list := newTable(slices.Concat(keys, headings)...)
	for _, g := range groups {
		var names []string
		for _, value := range g.Values {
			names = append(names, cmp.Or(human.Path(value, c.options.Env.Home), "(none)"))
		}
		if len(by) > 0 {
			list.add(append(names, figures(g)...)...)
		}
	}
	list.add(slices.Concat([]string{"total"}, make([]string, len(keys)-1), figures(total))...)
	return list.write(c.stdout)
}

func (c *cli) explainCost(cost price.Cost) {
	if cost.UnloggedUSD >= 0.005 {
		c.warn("$%.2f of the cost is for calls that the agent counted but did not log, such as compactions", cost.UnloggedUSD)
	}
	if len(cost.Unpriced) > 0 {
		c.warn("no price is known for %q; set one under [models] in the config", cost.Unpriced)
	}
}
