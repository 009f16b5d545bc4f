package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"reins/internal/event"
	"reins/internal/proc"
)

// StandBy keeps a run's time-outs and budget while its driver is suspended, hung or dead. It ends
// processes, and starts none. It is for a process of its own, and returns once neither that driver
// nor anything that it left is running. While the run is abandoned, it runs background, which must
// follow the logs. Errors go to report, and it carries on.
func (s *Service) StandBy(ctx context.Context, id int64, driver proc.ID, background func(context.Context), report func(error)) error {
	const lookEvery = 500 * time.Millisecond
	run, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	var working sync.WaitGroup
	defer working.Wait()
	var stopWork context.CancelFunc
	for ; ctx.Err() == nil; time.Sleep(lookEvery) {
		if holder, _ := s.treeLease(run.Tree).Holder(); holder != driver {
			if latest, err := s.Get(ctx, id); err == nil {
				run = latest
			}
		} else {
			run.undriven = false
		}
		kept := run.last().Process.Alive() || run.Checker.Alive()
		abandoned := kept && run.Driver == driver && run.Standing() == Abandoned
		if abandoned && stopWork == nil {
			stopWork = runUntilStopped(ctx, &working, background)
		} else if !abandoned && stopWork != nil {
			stopWork()
			stopWork = nil
		}
		if !abandoned && !driver.Alive() && (run.Driver != driver || !kept) {
			break
		}
		if abandoned {
			if err := s.keepLimits(ctx, run); err != nil && !errors.Is(err, errTreeHeld) {
				report(err)
			}
		}
	}
	return nil
}

func runUntilStopped(ctx context.Context, running *sync.WaitGroup, work func(context.Context)) context.CancelFunc {
	ctx, stop := context.WithCancel(ctx)
	running.Go(func() { work(ctx) })
	return stop
}

// keepLimits ends the processes of an abandoned run once they are past a limit, or are only what a
// finished program left behind. The next driver carries on from there.
func (s *Service) keepLimits(ctx context.Context, run Run) error {
	d := &Driver{Service: s, run: run}
	var cut Cut
	switch limit := run.Spec.CheckTimeout; {
	case run.checker().Running():
		if limit == 0 || time.Since(run.Checker.StartedAt()) <= limit {
			return nil
		}
	case run.agent().Running():
		var err error
		if !d.step().Heard && run.Spec.Command == "" {
			_, err = d.findPrompt(ctx) // which tells the session whose spend counts
		}
		if err == nil {
			cut, err = d.pastLimit(ctx)
		}
		cut = cmp.Or(d.step().Cut, cut)
		if cut == "" {
			return err
		}
	}
	slog.Debug("ending the processes of an abandoned run", "run", run.ID, "cut", cut)
	return s.withTree(ctx, run, func(ctx context.Context, latest *Run) error {
		if !latest.UpdatedAt.Equal(run.UpdatedAt) {
			return nil // its driver has woken meanwhile
		}
		if err := s.haltAll(ctx, latest, cut); err != nil || cut == "" {
			return err
		}
		return s.notice(ctx, run, event.OriginRun, fmt.Sprintf("the agent was ended (%s), while %s", cut, errAbandoned(run)), "")
	})
}

// withTree changes a run that has no driver, as it is once the tree is held. An ended one is left alone.
func (s *Service) withTree(ctx context.Context, run Run, change func(context.Context, *Run) error) error {
	hold, err := s.holdTree(ctx, run.Tree)
	if err != nil {
		return err
	}
	defer hold.Release()
	ctx = hold.Context(ctx)
	run, err = s.Get(ctx, run.ID)
	if err != nil || run.State.Ended() {
		return err
	}
	return change(ctx, &run)
}
