package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
)

// finish records how the last step's agent ended.
func (d *Driver) finish(ctx context.Context) (err error) {
	if _, err := d.tailer.Poll(ctx); err != nil {
		return err
	}
	if err := errors.Join(d.readOrders(ctx), d.listen(ctx)); err != nil {
		return err
	}
	step := *d.step()
	if err := d.readOutcome(ctx, &step); err != nil {
		return err
	}
	step.After, err = d.fingerprint(ctx)
	if err != nil {
		return err
	}
	// An agent that did not even start is tried again, as the same iteration, once that is repaired.
	unstarted := d.unstarted(step)
	if unstarted != nil {
		step.Cut = CutAfresh
	}
	step.EndedAt = d.store.Clock().Now()
	*d.step() = step
	if step.Cut == CutLimit || step.Cut == CutOutage {
		err = d.waitOut(ctx, step)
	} else {
		err = d.record(ctx)
	}
	if err != nil {
		return err
	}
	d.run.agent().Forget()
	if unstarted != nil {
		return unstarted
	}
	return d.tellOutcome(ctx, step)
}

func (d *Driver) readOutcome(ctx context.Context, step *Step) error {
	exit, known := d.run.agent().ExitStatus()
	last, err := d.logged(ctx, 1, event.KindPrompt, event.KindReply, event.KindToolCall, event.KindLimit, event.KindError)
	if err != nil {
		return err
	}
	step.Exit = exit
	switch {
	case step.Cut != "":
	case len(last) > 0 && last[0].Kind == event.KindLimit:
		step.Cut = CutLimit
	case len(last) > 0 && last[0].Kind == event.KindError && exit != 0 && d.run.mayBeOutage():
		step.Cut = CutOutage
	case !known:
		step.Cut = CutCrash
	case step.Resumed && !step.Heard:
		step.Cut = CutAfresh // its session could not be resumed
	case exit != 0:
		const keep = 400
		words, _ := excerpt(d.run.Output(), step.Offset, 0, keep) // the status says enough without them
		step.LastWords = safetext.Line(words)
	}
	calls, err := d.logged(ctx, 0, event.KindToolCall)
	if err != nil {
		return err
	}
	for _, call := range calls {
		if call.Outcome != nil && call.Outcome.Tag == event.TagDenied {
			step.Denials = append(step.Denials, strings.TrimSpace(fmt.Sprintf("%s %.100s", call.Tool, call.Summary)))
		}
	}
	if step.Role == RoleEvaluate && step.Cut == "" && exit == 0 {
		step.Verdict, err = d.readVerdict(ctx)
	}
	return err
}

// unstarted returns the ending for an agent that another iteration would not help.
func (d *Driver) unstarted(step Step) error {
	switch {
	case step.Cut != "":
	case step.Exit != 0 && !step.Heard, (step.Exit == cannotRun || step.Exit == notFound) && step.After == step.Before:
		return end(Failed, "iteration %d did not start%s", step.Iteration, step.failure())
	case !step.Heard && d.run.Spec.Budget > 0:
		return end(Failed, "the budget cannot be kept, since the agent left no log that reins can find; `reins doctor --all` says where it looks")
	}
	return nil
}

func (d *Driver) tellOutcome(ctx context.Context, step Step) error {
	switch {
	case step.Verdict != nil && step.Verdict.Pass:
		return d.tell(ctx, "the evaluator passes the work", strings.Join(step.Verdict.Objections, "\n"))
	case step.Verdict != nil:
		return d.tell(ctx, "the evaluator rejects the work: "+strings.Join(step.Verdict.Objections, "; "), "")
	case step.Cut == CutTimeout:
		return d.tell(ctx, "the agent was ended after "+human.Duration(d.run.Spec.IterationTimeout), "")
	case step.Cut == CutBudget:
		return d.tell(ctx, "the agent was ended for the budget's sake", "")
	case step.Cut == CutCrash:
		return d.tell(ctx, fmt.Sprintf("the agent was killed in the middle of iteration %d", step.Iteration), "")
	case step.Role == RoleEvaluate && step.Cut == "":
		return d.tell(ctx, "the evaluator gave no verdict"+step.failure(), "")
	case step.failure() != "":
		return d.tell(ctx, strings.TrimPrefix(step.failure(), "; "), "")
	case len(step.Denials) > 0:
		return d.tell(ctx, fmt.Sprintf("the agent was refused %s: %s", human.Plural(len(step.Denials), "call"), distinct(step.Denials)), "")
	}
	return nil
}

// mayBeOutage tells an error that may pass from one, such as a missing login, that was there from
// the start or has lasted half an hour.
func (r Run) mayBeOutage() bool {
	const mostWaits = 6
	earlier := r
	earlier.Steps = r.Steps[:len(r.Steps)-1]
	return slices.ContainsFunc(earlier.Steps, func(s Step) bool { return s.Cut == "" && s.Exit == 0 }) &&
		earlier.trailing(func(s Step) bool { return s.Cut == CutOutage }) < mostWaits
}

// waitOut waits until the time that the log gives for a limit, or else twice as long as the last time.
func (d *Driver) waitOut(ctx context.Context, step Step) error {
	const margin, firstWait, doublings = 2 * time.Second, 30 * time.Second, 6
	session, err := d.store.Sessions.Get(ctx, step.Session)
	if err != nil {
		return err
	}
	// Without its monotonic reading, the time also passes while the machine sleeps.
	now := d.store.Clock().Now().Round(0)
	again := max(d.run.trailing(func(s Step) bool { return s.Cut == step.Cut })-1, 0)
	d.run.Until = now.Add(firstWait << min(again, doublings))
	cause := "an error of the model's API"
	if step.Cut == CutLimit {
		cause = "a usage limit"
		if resets := session.LimitResets; !resets.IsZero() && (again == 0 || resets.After(now.Add(firstWait))) {
			d.run.Until = resets.Add(margin)
		}
	}
	return d.become(ctx, Waiting, cause+" holds it until "+d.run.Until.Local().Format(time.DateTime))
}
