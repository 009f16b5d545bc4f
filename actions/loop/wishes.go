package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"reins/actions"
	"reins/actions/loop/ratchet"
	"reins/actions/spawn"
	"reins/internal/event"
	"reins/internal/poll"
	"reins/store"
)

// The kinds of wish. A pin and an acceptance stay; a request goes once the driver has heeded it.
const (
	wishPin     = "pin"
	wishAccept  = "accept"
	wishRequest = "request"
)

// request is an interrupt, resume or stop for a run as a whole, which may have no session yet.
type request struct {
	id   int64
	verb event.Verb
}

func (s *Service) loadWishes(ctx context.Context, run *Run) error {
	wishes, err := s.store.Runs.Wishes(ctx, run.ID)
	run.Pins, run.Accepted, run.requests = nil, nil, nil
	for _, wish := range wishes {
		switch wish.Kind {
		case wishPin:
			run.Pins = append(run.Pins, Pin{wish.ID, wish.Text})
		case wishAccept:
			run.Accepted = append(run.Accepted, wish.Text)
		case wishRequest:
			run.requests = append(run.requests, request{wish.ID, event.Verb(wish.Text)})
		}
	}
	return err
}

var errReadOnly = &actions.Impossible{Why: "reins is read-only", Remedy: "run it without --read-only"}

// forOperator returns a run that the caller may speak to.
func (s *Service) forOperator(ctx context.Context, id int64) (Run, error) {
	run, err := s.Get(ctx, id)
	switch {
	case err != nil:
		return run, err
	case s.actions.ReadOnly():
		return run, errReadOnly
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

// Pin gives a steer to every later iteration. It does not reach the one that is running.
func (s *Service) Pin(ctx context.Context, id int64, text string) (Pin, error) {
	text = strings.TrimSpace(text)
	if text == "" || len(text) > actions.MaxText || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return Pin{}, invalid("a steer is UTF-8 text of 1 to %d bytes", actions.MaxText)
	}
	run, err := s.forOperator(ctx, id)
	if err != nil {
		return Pin{}, err
	}
	if at := slices.IndexFunc(run.Pins, func(p Pin) bool { return p.Text == text }); at >= 0 {
		return run.Pins[at], nil
	}
	pin := Pin{Text: text}
	if pin.ID, err = s.store.Runs.AddWish(ctx, id, wishPin, text); err != nil {
		return pin, err
	}
	return pin, s.notice(ctx, run, event.OriginOperator, "pinned for later iterations: "+text, "")
}

// Unpin withdraws a pinned steer.
func (s *Service) Unpin(ctx context.Context, id, pin int64) error {
	run, err := s.forOperator(ctx, id)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(run.Pins, func(p Pin) bool { return p.ID == pin })
	if at < 0 {
		return &actions.Impossible{Why: fmt.Sprintf("run %d has no pin %d", id, pin), Remedy: "`reins runs show` lists its pins"}
	}
	if err := s.store.Runs.DropWish(ctx, pin); err != nil {
		return err
	}
	return s.notice(ctx, run, event.OriginOperator, "unpinned: "+run.Pins[at].Text, "")
}

// Accept lets flagged changes stand, as they were when they were flagged, and returns them. With
// no IDs it accepts all of Run.Flags.
func (s *Service) Accept(ctx context.Context, id int64, flagIDs ...string) ([]ratchet.Flag, error) {
	run, err := s.forOperator(ctx, id)
	if err != nil {
		return nil, err
	}
	flags := run.Flags()
	for _, wanted := range flagIDs {
		if !slices.ContainsFunc(flags, func(f ratchet.Flag) bool { return f.ID == wanted }) {
			return nil, &actions.Impossible{Why: fmt.Sprintf("run %d has no open flag %q", id, wanted), Remedy: "`reins runs show` lists its flags"}
		}
	}
	if len(flags) == 0 {
		return nil, &actions.Impossible{Why: fmt.Sprintf("run %d has no open flag", id)}
	}
	flags = slices.DeleteFunc(flags, func(f ratchet.Flag) bool { return len(flagIDs) > 0 && !slices.Contains(flagIDs, f.ID) })
	for _, flag := range flags {
		if _, err := s.store.Runs.AddWish(ctx, id, wishAccept, flag.ID); err != nil {
			return nil, err
		}
		if err := s.notice(ctx, run, event.OriginOperator, "accepted: "+flag.String(), ""); err != nil {
			return nil, err
		}
	}
	return flags, nil
}

// Pause ends the agent's process, and returns once the run is paused.
func (s *Service) Pause(ctx context.Context, id int64) (Run, error) {
	return s.ask(ctx, id, event.VerbInterrupt)
}

// Continue has a paused or waiting run carry on.
func (s *Service) Continue(ctx context.Context, id int64) (Run, error) {
	return s.ask(ctx, id, event.VerbResume)
}

// Stop ends the agent's process, and returns once the run has ended.
func (s *Service) Stop(ctx context.Context, id int64) (Run, error) {
	return s.ask(ctx, id, event.VerbStop)
}

func (s *Service) ask(ctx context.Context, id int64, verb event.Verb) (Run, error) {
	run, err := s.forOperator(ctx, id)
	if err != nil {
		return run, err
	}
	if run.State.Ended() {
		return run, &actions.Impossible{Why: fmt.Sprintf("run %d has ended (%s)", id, run.State), Remedy: resumeRemedy}
	}
	wish, err := s.store.Runs.AddWish(ctx, id, wishRequest, string(verb))
	if err != nil {
		return run, err
	}
	run, err = s.Await(ctx, id, func(r Run) bool { return !slices.Contains(r.requests, request{wish, verb}) })
	if err = errors.Join(err, s.store.Runs.DropWish(context.WithoutCancel(ctx), wish)); err != nil || run.Standing() != Abandoned {
		return run, err
	}
	if verb == event.VerbResume {
		return run, errAbandoned(run)
	}
	if err := s.haltAbandoned(ctx, run, verb); errors.Is(err, errTreeHeld) {
		return s.ask(ctx, id, verb) // another reins is at it, or has taken the run over
	} else if err != nil {
		return run, err
	}
	return s.Get(ctx, id)
}

const resumeRemedy = "`reins run --resume` in its folder carries it on"

func errAbandoned(run Run) error {
	if run.Driver.Alive() {
		return &actions.Impossible{Why: fmt.Sprintf("process %d, which drove run %d, is suspended or hung", run.Driver.PID, run.ID),
			Remedy: "continue it, as with `fg`; or " + resumeRemedy}
	}
	return &actions.Impossible{Why: fmt.Sprintf("the reins that drove run %d is gone", run.ID), Remedy: resumeRemedy}
}

// Await returns the run once it satisfies until, has ended or is abandoned.
func (s *Service) Await(ctx context.Context, id int64, until func(Run) bool) (run Run, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err = poll.Loop{Changes: s.store.Changes(ctx)}.Run(ctx, func(time.Duration) (_ time.Duration, err error) {
		run, err = s.Get(ctx, id)
		if err == nil && run.Standing() == Abandoned {
			run, err = s.Get(ctx, id) // it may have ended just before its driver did
			return 0, cmp.Or(err, poll.ErrDone)
		}
		if err == nil && (run.State.Ended() || until(run)) {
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
