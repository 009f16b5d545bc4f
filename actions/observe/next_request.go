package observe

import (
	"context"
	"fmt"
	"slices"

	"reins/internal/event"
	"reins/store"
)

// noticeNextRequest gives a request an id of its own where the finder still reports the last one's. Claude Code
// knows a request only by when it began to wait, and keeps that time if one dialog follows another quickly.
// Calls that were all made after that time cannot be what it waited on then.
func (o *Observer) noticeNextRequest(ctx context.Context, key event.SessionKey, seen *Sighting) error {
	if seen.State != event.StateBlocked || seen.Since.IsZero() || seen.Ask.ID == "" || seen.Ask.Text != "" {
		return nil
	}
	calls, err := o.OpenCalls(ctx, key)
	if len(calls) > 0 && !slices.ContainsFunc(calls, func(call store.Event) bool { return !call.Time.After(seen.Since) }) {
		seen.Ask.ID += fmt.Sprintf("-%d", calls[0].Seq)
	}
	return err
}
