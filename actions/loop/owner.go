package loop

import (
	"context"
	"errors"
	"fmt"

	"reins/actions"
	"reins/internal/event"
)

// owner takes on the actions that would start or end a process of a run.
type owner struct{ *Service }

// Plan implements actions.Owner.
func (o owner) Plan(ctx context.Context, request actions.Request, direct bool) (actions.Plan, error) {
	run, found, err := o.Of(ctx, request.Session)
	if !found || err != nil {
		return actions.Plan{}, err
	}
	byGuard := request.Origin == event.OriginGuard
	if byGuard && request.Verb == event.VerbResume {
		return actions.Plan{}, &actions.Impossible{Why: fmt.Sprintf("run %d brings its own agent back", run.ID), Remedy: "`reins runs show` says how it stands"}
	}
	whole := request.Session == run.key()
	if run.State.Ended() && whole {
		return actions.Plan{}, &actions.Impossible{Why: fmt.Sprintf("run %d has ended (%s)", run.ID, run.State), Remedy: resumeRemedy}
	} else if run.State.Ended() {
		return actions.Plan{}, nil
	}
	plan := actions.Plan{Channel: actions.ChannelRun, AsUser: true}
	switch request.Verb {
	case event.VerbInterrupt:
		plan.Why = "the agent ends and the run pauses"
		return plan, nil
	case event.VerbStop:
		plan.Why = "the agent and the run end; the run can be resumed"
		return plan, nil
	case event.VerbSteer:
		if direct && request.Timing == actions.NextStep && run.last().Role != RoleEvaluate {
			return actions.Plan{}, nil
		}
		plan.Waits, plan.Why = run.planSteer(request.Timing, byGuard)
	case event.VerbReset:
		plan.Why = "the agent writes its progress down, and the next iteration starts from that"
		if run.Spec.Command != "" || request.Handoff != "" || request.Source == actions.FromLog {
			plan.Why = "the iteration starts again from the files"
		}
	case event.VerbRestart:
		plan.Why = "the iteration starts again; a new prompt replaces the run's task"
	case event.VerbResume:
		if run.Standing() == Abandoned {
			return plan, errAbandoned(run)
		}
		plan.Why = "the run carries on"
		if run.State == Running && !whole {
			return plan, &actions.Impossible{Why: fmt.Sprintf("run %d is not paused", run.ID), Remedy: "`reins runs show` says how it stands"}
		}
	case event.VerbUndo:
		if run.State != Paused {
			return plan, &actions.Impossible{Why: fmt.Sprintf("run %d is working on these files", run.ID), Remedy: "pause it with `reins runs pause`"}
		}
		return actions.Plan{}, nil
	default:
		return actions.Plan{}, nil
	}
	if run.Standing() == Abandoned {
		plan.Waits, plan.Why = true, "it waits, because "+errAbandoned(run).Error()
	}
	return plan, nil
}

func (r Run) planSteer(timing actions.Timing, byGuard bool) (waits bool, why string) {
	last := r.last()
	switch {
	case r.State == Paused && !byGuard:
		return false, "the run carries on with it"
	case r.State != Running || !last.EndedAt.IsZero() || last.Role == RoleEvaluate || timing == actions.AfterTurn:
	case timing == actions.Now:
		return false, "the agent is ended, and started again with it"
	case r.Spec.Command == "":
		return false, "between two tools, the agent is ended and resumed with it"
	}
	return true, "it waits for the run's next agent"
}

// Attend implements actions.Owner. An agent that has outlived its driver must still be stoppable.
func (o owner) Attend(ctx context.Context, order actions.Order) (actions.Report, error) {
	run, found, err := o.Of(ctx, order.Session)
	switch {
	case err != nil:
		return actions.Report{}, err
	case !found:
		return actions.Report{Status: event.StatusFailed, Reason: "its run was forgotten"}, nil
	case run.State.Ended():
		return run.closing(order), nil
	case run.Standing() == Abandoned && order.Session == run.key() && order.Verb == event.VerbResume:
		return actions.Report{Status: event.StatusFailed, Reason: errAbandoned(run).Error()}, nil
	case run.Standing() != Abandoned || order.Verb != event.VerbInterrupt && order.Verb != event.VerbStop:
		return actions.Report{}, nil
	}
	if err := o.haltAbandoned(ctx, run, order.Verb); errors.Is(err, errTreeHeld) {
		return actions.Report{}, nil // a new driver will see to it
	} else if err != nil {
		return actions.Report{}, err
	}
	return actions.Report{Status: event.StatusDelivered, Reason: "the agent has ended; " + resumeRemedy}, nil
}

// haltAbandoned interrupts or stops a run that has no driver.
func (s *Service) haltAbandoned(ctx context.Context, run Run, verb event.Verb) error {
	return s.withTree(ctx, run, func(ctx context.Context, run *Run) error {
		if err := s.haltAll(ctx, run, CutStop); err != nil {
			return err
		}
		run.State, run.Reason = Paused, "it was interrupted; "+resumeRemedy
		if verb == event.VerbStop {
			run.State, run.Reason = Stopped, "it was stopped; "+resumeRemedy
		}
		return s.save(ctx, run, nil)
	})
}
