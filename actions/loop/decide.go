package loop

import (
	"fmt"
	"slices"
	"strings"

	"reins/internal/human"
	"reins/internal/price"
)

const (
	// mostDenials is how many calls may be refused in iterations that change nothing.
	mostDenials = 3
	// mostAttempts is how often in a row an evaluator may give no verdict, or an agent be killed.
	mostAttempts = 3
)

// next returns the step to start, or the ending. Steered says that the operator's words still wait for an agent.
func (r Run) next(spend price.Cost, steered bool) (Step, error) {
	last, review := r.last(), r.review()
	role := RoleWork
	if r.Spec.Init {
		role = RoleInit
	}
	switch {
	case last.Number == 0:
		return Step{Iteration: 1, Role: role}, nil
	case r.trailing(func(s Step) bool { return s.Cut == CutCrash }) >= mostAttempts:
		return Step{}, end(Failed, "the agent was killed %d times in a row", mostAttempts)
	case !last.finished():
		return Step{Iteration: last.Iteration, Role: last.Role, Before: last.Before}, r.affordable(spend)
	}
	limit := r.limit(spend)
	if !review.complete() || len(r.Flags()) > 0 || r.neverWorked() || steered && limit == nil {
		return Step{Iteration: last.Iteration + 1, Role: role}, limit
	}
	switch {
	case r.Spec.Evaluator == "" || last.Verdict != nil && last.Verdict.Pass:
		return Step{}, end(Done, "%s", r.whyDone())
	case last.Verdict != nil:
		return Step{Iteration: last.Iteration + 1, Role: role}, limit
	case r.trailing(func(s Step) bool { return s.Role == RoleEvaluate && s.finished() }) >= mostAttempts:
		return Step{}, end(Failed, "the evaluator gave no verdict %d times in a row%s", mostAttempts, last.failure())
	}
	return Step{Iteration: last.Iteration, Role: RoleEvaluate}, r.affordable(spend)
}

func (r Run) whyDone() string {
	why := fmt.Sprintf("`%s` passes after %s", r.Spec.Done, human.Plural(r.Iteration(), "iteration"))
	if r.Spec.Features != "" {
		why += fmt.Sprintf(", with %s features", r.review().Features)
	}
	if r.Spec.Evaluator != "" {
		why += ", and the evaluator agrees"
	}
	return why
}

// neverWorked keeps a check that passed all along from ending a run whose agent could do nothing.
func (r Run) neverWorked() bool {
	return !slices.ContainsFunc(r.Steps, func(s Step) bool {
		return s.Role != RoleEvaluate && s.finished() && (s.After != s.Before || s.Exit == 0 && s.Cut == "" && len(s.Denials) == 0)
	})
}

// trailing counts the steps at the end that match, since the operator last resumed the run.
func (r Run) trailing(matches func(Step) bool) (n int) {
	for _, step := range slices.Backward(r.Steps[min(r.Forgiven, len(r.Steps)):]) {
		if !matches(step) {
			break
		}
		n++
	}
	return n
}

func (r Run) affordable(spend price.Cost) error {
	if budget := r.Spec.Budget; budget > 0 && spend.ForBudget().USD >= budget {
		return end(OutOfBudget, "it has spent %s of its budget of %s; raise it with `reins run --resume --budget USD`", spend.ForBudget(), price.Cost{USD: budget})
	}
	return nil
}

// limit returns the ending that forbids another iteration, if any does.
func (r Run) limit(spend price.Cost) error {
	if err := r.affordable(spend); err != nil {
		return err
	}
	idle, denials := r.stall()
	stalled := r.Spec.MaxStalled > 0 && idle >= r.Spec.MaxStalled
	used := r.Spec.MaxIterations > 0 && r.Iteration() >= r.Spec.MaxIterations
	switch flags := r.Flags(); {
	case len(denials) >= mostDenials || stalled && len(denials) > 0:
		return end(Denied, "the agent was refused %s: %s. reins never loosens an agent's permissions: allow what it needs in its settings, "+
			"or with `reins run --resume -- FLAGS`", human.Plural(len(denials), "call"), distinct(denials))
	case (stalled || used) && len(flags) > 0 && r.review().complete():
		return end(Flagged, "the check passes, but only with %s (%s); put that back or run `reins runs accept`, then `reins run --resume`",
			human.Plural(len(flags), "flagged change"), flags[0])
	case stalled:
		return end(Stalled, "%s in a row made no progress, and %s", human.Plural(idle, "iteration"), r.obstacle())
	case used:
		return end(OutOfIterations, "it has reached its limit of %s, and %s; raise it with `reins run --resume --max-iterations N`",
			human.Plural(r.Spec.MaxIterations, "iteration"), r.obstacle())
	}
	return nil
}

// stall returns how many iterations at the end made no progress, and the calls that were refused
// in them. Progress is a state of the files that the run has not seen before, and that a check could judge.
func (r Run) stall() (iterations int, denials []string) {
	seen := map[string]bool{}
	for i, step := range r.Steps {
		if step.Role == RoleEvaluate {
			continue
		}
		seen[step.Before] = true
		denials = append(denials, step.Denials...)
		switch {
		case i < r.Forgiven || step.finished() && !seen[step.After] && step.Cut != CutDenials && !r.lacksCheck(step):
			iterations, denials = 0, nil
		case step.finished():
			iterations++
		}
		seen[step.After] = seen[step.After] || step.finished()
	}
	return iterations, denials
}

// lacksCheck reports whether a step left the check missing, though the task does not ask for it.
func (r Run) lacksCheck(step Step) bool {
	if step.Review == nil || step.Review.Check == nil {
		return false
	}
	missing := step.Review.Check.Missing
	return missing != "" && !r.Spec.mayAskFor(missing)
}

// obstacle says what keeps the run from being done.
func (r Run) obstacle() string {
	last, review := r.last(), r.review()
	var why string
	switch {
	case review.Lacks != "":
		why = review.Lacks
	case review.Check == nil:
		why = "the work has not begun"
	case !review.Check.Passed():
		why = "the check " + review.Check.Result()
	case !review.complete():
		why = fmt.Sprintf("only %s features pass", review.Features)
	case last.Verdict != nil:
		why = "the evaluator objects: " + strings.Join(last.Verdict.Objections, "; ")
	default:
		why = "the agent has done nothing"
	}
	if flags := r.Flags(); len(flags) > 0 {
		why += fmt.Sprintf(", with %s (%s)", human.Plural(len(flags), "flagged change"), flags[0])
	}
	return why + last.failure()
}

func (s Step) failure() string {
	if s.Exit == 0 || s.Cut != "" {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("; the agent exited with status %d: %s", s.Exit, s.LastWords), ": ")
}

func distinct(texts []string) string {
	const most = 5
	texts = slices.Compact(slices.Sorted(slices.Values(texts)))
	return strings.Join(texts[:min(len(texts), most)], "; ")
}
