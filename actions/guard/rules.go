package guard

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/price"
)

const day = 24 * time.Hour

// Response is what a rule does when it fires.
type Response string

// The responses. Only a budget may stop the process.
const (
	Notify    Response = "notify"
	Steer     Response = "steer"
	Interrupt Response = "interrupt"
	Reset     Response = "reset"
	Stop      Response = "stop"
)

func (r Response) verb() event.Verb {
	if r == Notify {
		return event.VerbNotice
	}
	return event.Verb(r)
}

// halts reports whether the response keeps an agent from spending.
func (r Response) halts() bool { return r == Interrupt || r == Stop }

// Rules are parsed Settings. A zero limit is off.
type Rules struct {
	Dollars, DailyDollars float64
	Tokens                int64
	Time                  time.Duration
	OnLimit               Response

	// RotateAt is a share of the context window, below one.
	RotateAt float64

	Repeats, Cycles, Circles, Errors                  int
	Stall                                             time.Duration
	OnRepeats, OnCycles, OnCircles, OnErrors, OnStall Response

	Cooldown         time.Duration
	Cap              int
	Resume, Continue bool
	Checkpoints      bool
	DropFlags        bool
}

// rule is one of the Rules, with the action that it responds by.
type rule struct {
	name  string
	armed bool
	verb  event.Verb
	// keys are the settings that make it up.
	keys []Key
}

func (r Rules) all() []rule {
	return []rule{
		{"the budget", len(r.Meters(Spent{})) > 0, r.OnLimit.verb(), append(budgetKeys(), KeyOnLimit)},
		{"rotation", r.RotateAt > 0, event.VerbReset, []Key{KeyRotateAt}},
		{"the repeats breaker", r.Repeats > 0, r.OnRepeats.verb(), []Key{KeyRepeats, KeyOnRepeats}},
		{"the cycles breaker", r.Cycles > 0, r.OnCycles.verb(), []Key{KeyCycles, KeyOnCycles}},
		{"the circles breaker", r.Circles > 0, r.OnCircles.verb(), []Key{KeyCircles, KeyOnCircles}},
		{"the errors breaker", r.Errors > 0, r.OnErrors.verb(), []Key{KeyErrors, KeyOnErrors}},
		{"the stall breaker", r.Stall > 0, r.OnStall.verb(), []Key{KeyStall, KeyOnStall}},
		{string(KeyResume), r.Resume, event.VerbResume, []Key{KeyResume}},
		{string(KeyContinue), r.Continue, event.VerbSteer, []Key{KeyContinue}},
	}
}

// Spent is what counts toward the budgets.
type Spent struct {
	Cost    price.Cost
	Tokens  int64
	Elapsed time.Duration
	// Today covers all sessions. It is only worked out under a daily budget.
	Today price.Cost
}

// Meter is how far one budget is used.
type Meter struct {
	Key Key
	// Used and Limit are dollars, tokens or seconds.
	Used, Limit float64
	// UsedText and LimitText are the same for people.
	UsedText, LimitText string
}

// warnAt is the share of a budget at which the operator is warned.
const warnAt = 0.8

// reached allows for sums of prices that fall short of a round figure by a rounding error.
func (m Meter) reached(share float64) bool { return m.Used >= m.Limit*share*(1-1e-9) }

// Warning reports whether 80% of the budget is used.
func (m Meter) Warning() bool { return m.reached(warnAt) }

// Over reports whether all of the budget is used.
func (m Meter) Over() bool { return m.reached(1) }

// String gives "$9.81 of $25", "1.2M of 50M tokens", "3h12m of 8h" or "$14.20 of $50 today".
func (m Meter) String() string {
	return m.UsedText + " of " + m.LimitText + map[Key]string{KeyTokenBudget: " tokens", KeyDailyBudget: " today"}[m.Key]
}

// Meters returns a meter for each budget that is set: dollars, tokens, time, dollars a day.
func (r Rules) Meters(spent Spent) []Meter {
	var meters []Meter
	cost, today := spent.Cost.ForBudget(), spent.Today.ForBudget()
	for _, meter := range []Meter{
		{KeyBudget, cost.USD, r.Dollars, cost.String(), dollars(r.Dollars)},
		{KeyTokenBudget, float64(spent.Tokens), float64(r.Tokens), human.Count(spent.Tokens), human.Count(r.Tokens)},
		{KeyTimeBudget, spent.Elapsed.Seconds(), r.Time.Seconds(), human.Duration(spent.Elapsed), roundDuration(r.Time)},
		{KeyDailyBudget, today.USD, r.DailyDollars, today.String(), dollars(r.DailyDollars)},
	} {
		if meter.Limit > 0 {
			meters = append(meters, meter)
		}
	}
	return meters
}

// dollars gives $25, $2.50 or $0.005.
func dollars(amount float64) string {
	if cents := amount * 100; amount != math.Trunc(amount) && math.Abs(cents-math.Round(cents)) < 1e-6 {
		return fmt.Sprintf("$%.2f", amount)
	}
	return "$" + strconv.FormatFloat(amount, 'f', -1, 64)
}

// roundDuration gives 8h for 8h0m0s.
func roundDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
