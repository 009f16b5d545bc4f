package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reins/actions"
	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/price"
	"reins/store"
)

// flaw is a reason for which a rule could not do its work.
type flaw struct {
	// keys are the settings that make up the rule.
	keys []Key
	actions.Impossible
}

// Check says whether a change can be armed, and changes nothing. A bad value gives an error that
// wraps actions.ErrInvalid, and a rule that could not do its work an *actions.Impossible. For all
// sessions, what would keep it from working in those that run now is only a warning.
func (s *Service) Check(ctx context.Context, key event.SessionKey, changes Settings) (warnings []string, err error) {
	if err := changes.Validate(); err != nil {
		return nil, err
	}
	if s.actions.ReadOnly() {
		return nil, &actions.Impossible{Why: "reins is read-only", Remedy: "run it without --read-only"}
	}
	snapshot, err := s.actions.Observe(ctx)
	if err != nil {
		return nil, err
	}
	if key.IsZero() {
		return s.checkAll(ctx, snapshot, changes)
	}
	f, g, err := s.load(ctx, key, proposal{FromSession: changes})
	if err != nil {
		return nil, err
	}
	if host := snapshot.HostOf(f.session()); host != "" {
		return nil, &actions.Impossible{Why: fmt.Sprintf("the session is on %s, and a guard runs only where its agent does", host), Remedy: "set it there"}
	}
	if session := f.session(); !session.TopLevel() {
		return nil, &actions.Impossible{Why: "it is a subagent", Remedy: "guard its parent, " + session.Parent}
	}
	// The rules act on whichever session of the chain runs.
	if at := slices.IndexFunc(f.chain(), func(k event.SessionKey) bool { return slices.Contains(snapshot.Running(), k) }); at >= 0 && !snapshot.Status(f.session()).State.Live() {
		f.key = f.chain()[at]
	}
	status := snapshot.Status(f.session())
	flaws, err := s.flaws(ctx, f, g.Rules, status)
	for _, flaw := range flaws {
		if flaw.armedBy(changes) {
			return nil, &flaw.Impossible
		}
		warnings = append(warnings, flaw.Error())
	}
	return append(warnings, s.warnings(f, g.Rules, status.State)...), err
}

func (f flaw) armedBy(changes Settings) bool {
	return slices.ContainsFunc(f.keys, func(key Key) bool { return changes[key] != "" && changes[key] != Off })
}

func (s *Service) checkAll(ctx context.Context, snapshot *observe.Snapshot, changes Settings) (warnings []string, err error) {
	for _, key := range snapshot.Running() {
		f, g, err := s.load(ctx, key, proposal{FromAll: changes})
		if err != nil {
			return nil, err
		}
		flaws, err := s.flaws(ctx, f, g.Rules, snapshot.Status(f.session()))
		if err != nil {
			return nil, err
		}
		for _, flaw := range flaws {
			if flaw.armedBy(changes) {
				warnings = append(warnings, fmt.Sprintf("in session %s, %s", human.ShortID(key.ID), flaw.Error()))
			}
		}
	}
	return warnings, nil
}

// onLimit has a budget stop a background session that cannot be interrupted. An agent can go there
// after its budget was armed, and nobody is at its screen.
func (s *Service) onLimit(ctx context.Context, key event.SessionKey, rules Rules, status observe.Status) Response {
	if status.Background && rules.OnLimit == Interrupt && len(rules.Meters(Spent{})) > 0 {
		_, err := s.actions.CheckWhenWorking(ctx, actions.Request{Session: key, Verb: event.VerbInterrupt})
		if _, refused := errors.AsType[*actions.Impossible](err); refused {
			return Stop
		}
	}
	return rules.OnLimit
}

func ended(state event.State) bool { return state == event.StateExited || state == event.StateCrashed }

// warnings says what the operator may not expect of rules that can be armed.
func (s *Service) warnings(f family, rules Rules, state event.State) []string {
	var warnings []string
	session := f.session()
	if ended(state) {
		warnings = append(warnings, fmt.Sprintf("the session has %s, so the responses are checked when it runs again", state))
	}
	if session.Model == "" && (rules.Dollars > 0 || rules.RotateAt > 0) {
		warnings = append(warnings, "the log names no model yet, so its price and window are checked when it does")
	}
	cost := s.prices.Cost(f.usage())
	if session.Model != "" && !s.prices.Priced(session.Model) && f.usage().Total().Calls == 0 {
		cost.Unpriced = append(cost.Unpriced, session.Model)
	}
	for _, model := range rules.estimated(Spent{Cost: cost, Today: cost}) {
		warnings = append(warnings, price.EstimateNotice(model))
	}
	if window := s.prices.Window(session.Facts); rules.RotateAt > 0 && state == event.StateIdle && session.ContextTokens > 0 &&
		float64(session.ContextTokens) >= rules.RotateAt*float64(window.Tokens) {
		warnings = append(warnings, "the context is "+window.Percent(session.ContextTokens)+" full already, so it rotates at the agent's next step")
	}
	return warnings
}

// flaws returns what keeps each of the rules from working in a session.
func (s *Service) flaws(ctx context.Context, f family, rules Rules, status observe.Status) ([]flaw, error) {
	flaws, err := s.unmeasurable(ctx, f, rules)
	if err != nil || ended(status.State) {
		return flaws, err
	}
	rules.OnLimit = s.onLimit(ctx, f.key, rules, status)
	for _, rule := range rules.all() {
		if !rule.armed || rule.verb == event.VerbNotice {
			continue
		}
		request := actions.Request{Session: f.key, Verb: rule.verb, Origin: event.OriginGuard, InPlace: true, DropFlags: rules.DropFlags}
		if f.session().LastSeq == 0 && (rule.verb == event.VerbReset || rule.verb == event.VerbResume) {
			request.Verb = event.VerbRestart // which asks the same of the process, and needs no log
		}
		_, err := s.actions.CheckWhenWorking(ctx, request)
		refusal, refused := errors.AsType[*actions.Impossible](err)
		if err != nil && !refused {
			return nil, err
		} else if !refused {
			continue
		}
		found := flaw{rule.keys, actions.Impossible{Why: fmt.Sprintf("%s would not be able to %s the agent: %s", rule.name, rule.verb, refusal.Why), Remedy: refusal.Remedy}}
		if slices.Contains(rule.keys, KeyOnLimit) {
			other := Notify
			if _, err := s.actions.CheckWhenWorking(ctx, actions.Request{Session: f.key, Verb: event.VerbStop}); err == nil {
				other = Stop
			}
			found.Remedy = strings.TrimPrefix(fmt.Sprintf("%s; or use --on-limit %s", found.Remedy, other), "; or ")
		}
		flaws = append(flaws, found)
	}
	return flaws, nil
}

// unmeasurable returns what the rules would have to measure and cannot.
func (s *Service) unmeasurable(ctx context.Context, f family, rules Rules) ([]flaw, error) {
	var flaws []flaw
	add := func(why, remedy string, keys ...Key) {
		flaws = append(flaws, flaw{keys, actions.Impossible{Why: why, Remedy: remedy}})
	}
	session, usage := f.session(), f.usage()
	if window := s.prices.Window(session.Facts); rules.RotateAt > 0 && window.Guessed {
		add(fmt.Sprintf("rotation needs the context window of %q, which reins could only guess", session.Model),
			fmt.Sprintf("set context_window under [models.%q] in the config", session.Model), KeyRotateAt)
	}
	if usage.Total().Tokens.Total() > 0 || rules.Dollars+rules.DailyDollars+rules.RotateAt == 0 && rules.Tokens == 0 {
		return flaws, nil
	}
	// Some agents log a call's usage after its reply, so one answer without any proves nothing.
	answers, err := s.store.Events.List(ctx, f.key, store.EventFilter{Own: true, Limit: 3, Kinds: []event.Kind{event.KindReply, event.KindToolResult, event.KindOther}})
	if len(answers) == 3 && session.Model == "" {
		add("the session's log tells nothing of its tokens", "use --time-budget", KeyBudget, KeyDailyBudget, KeyTokenBudget, KeyRotateAt)
	}
	return flaws, err
}
