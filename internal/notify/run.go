package notify

import (
	"context"
	"fmt"
	"time"

	"reins/actions/loop"
	"reins/internal/event"
	"reins/internal/safetext"
)

// RunEnded runs the command from the config for a run that this process drove to its end.
func (n *Notifier) RunEnded(ctx context.Context, run loop.Run) error {
	key := run.Session()
	return n.runOnce(ctx, Notice{Kind: Finished, Session: key.ID, Agent: key.Agent, Title: fmt.Sprintf("run %d", run.ID), Cwd: run.Spec.Dir,
		State: event.StateExited, Time: run.UpdatedAt.UTC().Truncate(time.Millisecond), Text: run.Summary(), Message: safetext.Line(run.Summary()),
		occasion: fmt.Sprint("run ", run.ID, " ", run.UpdatedAt.UnixMilli())})
}
