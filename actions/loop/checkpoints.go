package loop

import (
	"context"
	"slices"

	"reins/internal/event"
)

// CheckpointsOf returns the refs of the files before and after the iteration that a session worked
// in, or "" for one that was not made.
func (s *Service) CheckpointsOf(ctx context.Context, session event.SessionKey) (before, after string) {
	run, _, _ := s.Of(ctx, session) // a run that cannot be read has none
	first := slices.IndexFunc(run.Steps, func(step Step) bool { return step.Session == session })
	if first < 0 {
		return "", ""
	}
	iteration := run.Steps[first].Iteration
	if iteration == 1 {
		before = run.FirstCheckpoint
	}
	for i, step := range run.Steps {
		switch made := step.Review != nil && step.Review.Checkpoint != ""; {
		case made && i < first && step.Iteration >= iteration-1:
			before = step.Review.Checkpoint
		case made && i >= first && step.Iteration == iteration:
			after = run.Checkpoint(iteration)
		}
	}
	if after == before || run.Steps[first].Role == RoleEvaluate {
		return "", ""
	}
	return before, after
}
