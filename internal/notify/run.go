package notify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"reins/actions/loop"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/internal/wire"
)

// RunEnded runs the command from the config, and tells the phone, for a run that this process drove to its end.
func (n *Notifier) RunEnded(ctx context.Context, run loop.Run) error {
	key := run.Session()
	notice := Notice{Kind: Finished, Session: key.ID, Agent: key.Agent, Host: wire.OrNull(n.Here), Title: fmt.Sprintf("run %d", run.ID), Cwd: run.Spec.Dir,
		State: event.StateExited, Time: run.UpdatedAt.UTC().Truncate(time.Millisecond), Text: run.Summary(), Message: safetext.Line(run.Summary()),
		Questions: []wire.Question{}, occasion: fmt.Sprint("run ", run.ID, " ", run.UpdatedAt.UnixMilli())}
	var failures []error
	if err := n.runOnce(ctx, notice); err != nil {
		failures = append(failures, fmt.Errorf("notify.command: %w", err))
	}
	if err := errors.Join(n.tellPhone(ctx, notice), n.phone.Flush(ctx)); err != nil {
		failures = append(failures, fmt.Errorf("notify.ntfy: %w", err))
	}
	return errors.Join(failures...)
}
