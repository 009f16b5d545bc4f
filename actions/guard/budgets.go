package guard

import (
	"fmt"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/price"
)

// judgeBudgets also reports whether a budget holds the agent.
func (r Rules) judgeBudgets(s Situation) (verdicts []Verdict, halted bool) {
	for _, model := range r.estimated(s.Spent) {
		if s.working() || s.fresh(s.Active) {
			verdicts = append(verdicts, s.once(time.Time{}, notice(KeyBudget, "budget estimates "+model, price.EstimateNotice(model)))...)
		}
	}
	for _, meter := range r.Meters(s.Spent) {
		// The label holds the limit, so that a raised budget starts afresh.
		label := fmt.Sprintf("%s %.10g", meter.Key, meter.Limit)
		if meter.Key == KeyDailyBudget {
			label += " on " + s.Now.Format(time.DateOnly)
		}
		switch {
		case halted || !s.working() && !s.fresh(s.Active):
		case meter.Over():
			verdicts = append(verdicts, r.atLimit(s, notice(meter.Key, label, "the budget is spent, at "+meter.String()))...)
		case meter.Warning():
			verdicts = append(verdicts, s.once(time.Time{}, notice(meter.Key, label+" warning", "80% of the budget is spent, at "+meter.String()))...)
		}
		halted = halted || meter.Over() && r.OnLimit.halts()
	}
	return verdicts, halted
}

// estimated returns the models that a dollar budget has no price for.
func (r Rules) estimated(spent Spent) []string {
	var models []string
	if r.Dollars > 0 {
		models = append(models, spent.Cost.Unpriced...)
	}
	if r.DailyDollars > 0 {
		models = append(models, spent.Today.Unpriced...)
	}
	slices.Sort(models)
	return slices.Compact(models)
}

func (r Rules) atLimit(s Situation, v Verdict) []Verdict {
	switch {
	case !s.working():
		if len(s.firings(v.Label, time.Time{})) > 0 {
			return nil
		}
		v.Label += " reached"
		return s.once(time.Time{}, v)
	case !r.OnLimit.halts():
		return r.paced(s, s.Now, v.respond(r.OnLimit, "Wrap up: "+v.Finding+". Save your work, say where it stands, and end your turn."))
	case s.carriesOn(v.Label):
		// No cool-down and no cap: either would let the agent spend on.
		return []Verdict{v.respond(r.OnLimit, "")}
	}
	return nil
}

// carriesOn tells an agent that works on from one that the last halt has yet to reach.
func (s Situation) carriesOn(label string) bool {
	const takesEffect = time.Second
	halts := s.firings(label, time.Time{})
	if len(halts) == 0 {
		return true
	}
	last := halts[len(halts)-1]
	settled := last.UpdatedAt.Add(takesEffect)
	switch {
	case last.Session != s.Session:
		return true
	case s.State == event.StateUnknown:
		return !last.Status.Open() && s.Active.After(settled)
	}
	return s.Since.After(last.CreatedAt) || !last.Status.Open() && s.Now.After(settled)
}

func budgetKeys() []Key { return []Key{KeyBudget, KeyTokenBudget, KeyTimeBudget, KeyDailyBudget} }
