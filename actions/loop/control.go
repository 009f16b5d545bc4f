package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"reins/actions"
	"reins/actions/spawn"
	"reins/internal/event"
	"reins/internal/poll"
	"reins/store"
)

// forOperator returns a run that the caller may speak to.
func (s *Service) forOperator(ctx context.Context, id int64) (Run, error) {
	run, err := s.Get(ctx, id)
	switch {
	case err != nil:
		return run, err
	case s.actions.ReadOnly():
		return run, actions.ErrReadOnly
	case run.State == Done:
		return run, &actions.Impossible{Why: fmt.Sprintf("run %d is done", id), Remedy: "start a new one"}
	case run.calledFromInside():
		return run, &actions.Impossible{Why: "that is for the operator, not for the run's own agent"}
	}
	return run, nil
}

func (r Run) calledFromInside() bool {
	return strings.HasPrefix(os.Getenv(spawn.MarkVariable), r.Token)
}

// Pause ends the agent's process, and returns once the run is paused.
func (s *Service) Pause(ctx context.Context, id int64) (Run, error) {
	return s.order(ctx, id, event.VerbInterrupt)
}

// Continue has a paused or waiting run carry on.
func (s *Service) Continue(ctx context.Context, id int64) (Run, error) {
	return s.order(ctx, id, event.VerbResume)
}

// Stop ends the agent's process, and returns once the run has ended.
func (s *Service) Stop(ctx context.Context, id int64) (Run, error) {
	return s.order(ctx, id, event.VerbStop)
}

// order journals an action on the run as a whole, and waits for its end. If ctx ends first, it is withdrawn.
func (s *Service) order(ctx context.Context, id int64, verb event.Verb) (Run, error) {
	run, err := s.forOperator(ctx, id)
	if err != nil {
		return run, err
	}
	entry, err := s.actions.Submit(ctx, actions.Request{Session: run.key(), Verb: verb})
	if err != nil {
		return run, err
	}
	entry, err = s.actions.Wait(ctx, entry.ID, nil)
	if err != nil {
		return run, err
	}
	if entry.Status.Open() {
		_, _ = s.actions.Cancel(context.WithoutCancel(ctx), entry.ID) // it may have ended meanwhile
		return run, ctx.Err()
	}
	run, err = s.Get(ctx, id)
	if err == nil && entry.Status != event.StatusDelivered && !run.State.Ended() {
		err = errors.New(entry.Reason)
	}
	return run, err
}

const resumeRemedy = "`reins run --resume` in its folder carries it on"

func errAbandoned(run Run) error {
	if run.Driver.Alive() {
		return &actions.Impossible{Why: fmt.Sprintf("process %d, which drove run %d, is suspended or hung", run.Driver.PID, run.ID),
			Remedy: "continue it, as with `fg`; or " + resumeRemedy}
	}
	return &actions.Impossible{Why: fmt.Sprintf("the reins that drove run %d is gone", run.ID), Remedy: resumeRemedy}
}

// Await returns the run once it has ended or is abandoned.
func (s *Service) Await(ctx context.Context, id int64) (run Run, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err = poll.Loop{Changes: s.store.Changes(ctx)}.Run(ctx, func(time.Duration) (_ time.Duration, err error) {
		run, err = s.Get(ctx, id)
		if err == nil && run.Standing() == Abandoned {
			run, err = s.Get(ctx, id) // it may have ended just before its driver did
			return 0, cmp.Or(err, poll.ErrDone)
		}
		if err == nil && run.State.Ended() {
			err = poll.ErrDone
		}
		return time.Second, err
	})
	return run, err
}

func unlessNotFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
