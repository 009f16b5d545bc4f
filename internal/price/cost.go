package price

import (
	"fmt"
	"math"
	"slices"

	"reins/internal/event"
)

// Cost is the price of some usage.
type Cost struct {
	// USD covers the calls that have a price.
	USD float64
	// UnloggedUSD is the part of USD for calls that only an agent's running total tells of.
	UnloggedUSD float64
	// Unpriced names the models of the calls that have no price.
	Unpriced []string
	// estimate is a cautious guess at the cost of those calls. Only ForBudget uses it.
	estimate  float64
	estimated bool
}

// Cost prices usage. A model that the table lacks costs what its agent logged, if anything.
func (t *Table) Cost(usage event.Usage) Cost {
	var known, unlogged, estimate int64 // integers, so that the order of the map does not matter
	var unpriced []string
	for model, spend := range usage {
		match := t.match(model.Name)
		dollars, priced := t.dollars(match, model, spend.Tokens)
		nano := event.NanoUSD(dollars)
		switch {
		case priced:
		case spend.LoggedNanoUSD > 0:
			nano = spend.LoggedNanoUSD
		case spend.Tokens.Total() > 0:
			unpriced = append(unpriced, model.Name)
			estimate += event.NanoUSD(t.dearest(match, model, spend.Tokens))
		}
		nano += event.NanoUSD(float64(spend.WebSearches) * event.WebSearchUSD)
		known += nano
		if model.Unlogged {
			unlogged += nano
		}
	}
	slices.Sort(unpriced)
	return Cost{USD: float64(known) / 1e9, UnloggedUSD: float64(unlogged) / 1e9, Unpriced: slices.Compact(unpriced), estimate: float64(estimate) / 1e9}
}

// dearest is the most that the tokens would cost with any listed model of the same maker, or of any
// maker if that one is unknown.
func (t *Table) dearest(unknown match, terms event.BilledModel, tokens event.Tokens) float64 {
	var ofMaker, ofAll float64
	maker := family(unknown.name)
	for name := range t.catalogue() {
		dollars, _ := t.dollars(match{name: name, tier: unknown.tier, regional: unknown.regional}, terms, tokens)
		ofAll = max(ofAll, dollars)
		if family(name) == maker {
			ofMaker = max(ofMaker, dollars)
		}
	}
	if ofMaker > 0 {
		return ofMaker
	}
	return ofAll
}

// ForBudget adds a cautious estimate for the calls that have no price, so that a budget holds on a
// model that is newer than the table.
func (c Cost) ForBudget() Cost {
	if len(c.Unpriced) == 0 {
		return c
	}
	return Cost{USD: c.USD + c.estimate, estimated: true}
}

// EstimateNotice tells the operator how a budget counts a model that has no price.
func EstimateNotice(model string) string {
	if model == "" {
		return "the log names no model for some calls, so the budget counts them with a cautious estimate: the prices of the dearest known model"
	}
	return fmt.Sprintf("%s has no known price, so the budget counts it with a cautious estimate: the prices of its maker's dearest known model; "+
		"set its own under [models.%q] in the config", model, model)
}

// Known is false when there was usage and none of it has a price.
func (c Cost) Known() bool { return c.USD > 0 || len(c.Unpriced) == 0 }

// JSON returns the cost for a JSON field, in which an unknown one is null.
func (c Cost) JSON() *float64 {
	if !c.Known() {
		return nil
	}
	return new(math.Round(c.USD*1e8) / 1e8)
}

// String gives "$1.23", with a plus if some models have no price, "$?" if none has, or "~$1.23" for an estimate.
func (c Cost) String() string {
	switch {
	case c.estimated:
		return fmt.Sprintf("~$%.2f", c.USD)
	case !c.Known():
		return "$?"
	case len(c.Unpriced) > 0:
		return fmt.Sprintf("$%.2f+", c.USD)
	}
	return fmt.Sprintf("$%.2f", c.USD)
}
