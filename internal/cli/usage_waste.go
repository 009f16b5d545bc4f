package cli

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"reins/internal/human"
	"reins/internal/price"
	"reins/internal/spending"
	"reins/internal/wire"
)

type wasteLine struct {
	usageLine
	spending.Wasted
	Sessions []spending.SessionWaste `json:"sessions,omitzero"`
}

func (c *cli) printWaste(prices *price.Table, by []spending.Key, waste spending.Waste) error {
	groups, total := waste.Sum(by...)
	line := func(g spending.Group) wasteLine {
		return wasteLine{usageLine: newUsageLine(prices, by, g), Wasted: g.Wasted}
	}
	switch {
	case c.json && len(by) == 0:
		all := line(total)
		all.Sessions = waste.Sessions
		return wire.WriteLine(c.stdout, all)
	case c.json:
		return printList(c, groups, line, nil, nil)
	}
	defer c.explainCost(prices.Cost(total.Usage))
	if len(by) == 0 {
		return c.printWasteBySession(prices.Cost(total.Usage), total.Wasted, waste.Sessions)
	}
	return c.printGroups(by, groups, total, []string{">COST", ">WASTE", ">EXPIRED CACHE", ">FAILURES", ">OUTPUT"}, func(g spending.Group) []string {
		w := g.Wasted
		return []string{prices.Cost(g.Usage).String(), dollars(w.USD), dollars(w.ExpiredCacheUSD), dollars(w.RepeatedFailuresUSD), dollars(w.OversizedOutputUSD)}
	})
}

func dollars(usd float64) string { return price.Cost{USD: usd}.String() }

func (c *cli) printWasteBySession(cost price.Cost, total spending.Wasted, sessions []spending.SessionWaste) error {
	const mostSessions, mostFindings, longest = 10, 3, 120
	kinds := newTable("WASTED ON", ">COST", ">OF "+cost.String())
	for _, part := range total.Parts() {
		kinds.add(part.Name, dollars(part.USD), fmt.Sprintf("%.1f%%", 100*part.USD/max(cost.USD, 1e-9)))
	}
	if err := kinds.write(c.stdout); err != nil || len(sessions) == 0 {
		return err
	}
	list := newTable("SESSION", "?HOST", ">WASTE", "WHERE")
	for _, s := range sessions[:min(len(sessions), mostSessions)] {
		list.add(human.ShortID(s.ID), hostName(s.Host), dollars(s.USD), ansi.Truncate(s.Title, longest, "…"))
		for _, f := range s.Findings[:min(len(s.Findings), mostFindings)] {
			list.add("", "", dollars(f.USD), ansi.Truncate(fmt.Sprintf("#%d %s", f.Seq, f.Text), longest, "…"))
		}
	}
	if more := len(sessions) - mostSessions; more > 0 {
		defer c.warn("%s wasted less; --by session lists them all, and --json has every finding", human.Plural(more, "more session"))
	}
	if err := c.printf("\n"); err != nil {
		return err
	}
	return list.write(c.stdout)
}
