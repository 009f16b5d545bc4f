package actions

import (
	"context"
	"errors"
	"fmt"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/tmux"
)

// Pin matches a session to the agent in a tmux pane, such as "%3" or "work:1.0", for the life of that
// process. It is for sessions that reins cannot match to one process by itself.
func (s *Service) Pin(ctx context.Context, key event.SessionKey, target string) error {
	if s.options.ReadOnly {
		return ErrReadOnly
	}
	if v, err := s.view(ctx, key); err != nil {
		return err
	} else if v.elsewhere() {
		return onlyThere(v.status.Host, "--pane")
	}
	pane, err := tmux.Server("").Resolve(ctx, target)
	if err != nil {
		return fmt.Errorf("%w: pane %q: %w", ErrInvalid, target, err)
	}
	err = s.PinPane(ctx, key, pane)
	if wrong, ok := errors.AsType[*observe.WrongPane](err); ok {
		return (*Impossible)(wrong)
	}
	return err
}
