package guard

import (
	"fmt"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/price"
)

func (r Rules) judgeBudgets(s Situation) (verdicts []Verdict) {
	// An agent at rest has no turn to interrupt, but can be stopped.
	if s.subagentWorksOn() && (r.OnLimit == Stop || r.OnLimit == Interrupt && s.State == event.StateBlocked) {
		s.State = event.StateWorking
	}
	if !s.working() && !s.fresh(s.Active) {
		return nil
	}
	for _, model := range r.estimated(s.Spent) {
		verdicts = append(verdicts, s.once(time.Time{}, notice(KeyBudget, "budget estimates "+model, price.EstimateNotice(model)))...)
	}
	for _, meter := range r.Meters(s.Spent) {
		// The label holds the limit, so that a raised budget starts afresh.
		label := fmt.Sprintf("%s %.10g", meter.Key, meter.Limit)
		if meter.Key == KeyDailyBudget {
			label += " on " + s.Now.Format(time.DateOnly)
		}
		switch {
		case meter.Over():
			verdicts = append(verdicts, r.atLimit(s, notice(meter.Key, label, "the budget is spent, at "+meter.String()))...)
		case meter.Warning():
			verdicts = append(verdicts, s.once(time.Time{}, notice(meter.Key, label+" warning", "80% of the budget is spent, at "+meter.String()))...)
		}
		if meter.Over() && r.OnLimit.halts() {
			break
		}
	}
	return verdicts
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
		return r.afterCooldown(s, s.Now, v.respond(r.OnLimit, "Wrap up: "+v.Finding+". Save your work, say where it stands, and end your turn."))
	case s.worksDespiteHalt(v.Label):
		// No cool-down and no cap: either would let the agent spend on.
		return []Verdict{v.respond(r.OnLimit, "")}
	}
	return nil
}

// worksDespiteHalt tells an agent that works on from one that the last halt has yet to reach.
func (s Situation) worksDespiteHalt(label string) bool {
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

// subagentWorksOn reports whether a subagent has gone on since its agent came to a dialog or to rest.
func (s Situation) subagentWorksOn() bool {
	return s.State.Live() && s.Delegated.After(s.Since) && s.Now.Sub(s.Delegated) < freshFor
}

// halted reports whether a spent budget holds the agent.
func (r Rules) halted(spent Spent) bool {
	return r.OnLimit.halts() && slices.ContainsFunc(r.Meters(spent), Meter.Over)
}

// wakesAgent reports whether an entry is a guard's action that has yet to set the agent to work.
func wakesAgent(e event.Entry) bool {
	return e.Origin == event.OriginGuard && e.Status.Open() && e.Verb != event.VerbInterrupt && e.Verb != event.VerbStop
}
