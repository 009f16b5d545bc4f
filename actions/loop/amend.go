package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"reins/actions"
	"reins/actions/loop/ratchet"
	"reins/internal/event"
	"reins/store"
)

func (s *Service) loadAmendments(ctx context.Context, run *Run) error {
	amendments, err := s.store.Runs.Amendments(ctx, run.ID)
	run.Pins, run.Accepted = nil, nil
	for _, amendment := range amendments {
		switch amendment.Kind {
		case store.AmendmentPin:
			run.Pins = append(run.Pins, Pin{amendment.ID, amendment.Text})
		case store.AmendmentAccept:
			run.Accepted = append(run.Accepted, amendment.Text)
		}
	}
	return err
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
	pin.ID, err = s.store.Runs.Amend(ctx, id, store.AmendmentPin, text)
	if err != nil {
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
	if err := s.store.Runs.DropAmendment(ctx, pin); err != nil {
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
		return nil, &actions.Impossible{Why: fmt.Sprintf("run %d has no open flag", id), Remedy: "`reins runs show` says how it stands"}
	}
	flags = slices.DeleteFunc(flags, func(f ratchet.Flag) bool { return len(flagIDs) > 0 && !slices.Contains(flagIDs, f.ID) })
	for _, flag := range flags {
		if _, err := s.store.Runs.Amend(ctx, id, store.AmendmentAccept, flag.ID); err != nil {
			return nil, err
		}
		if err := s.notice(ctx, run, event.OriginOperator, "accepted: "+flag.String(), ""); err != nil {
			return nil, err
		}
	}
	return flags, nil
}
