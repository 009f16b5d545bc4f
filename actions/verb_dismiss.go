package actions

import (
	"context"
	"fmt"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
)

func dismissVerb() Verb {
	return Verb{
		Name:    event.VerbDismiss,
		Summary: "Let a crashed session go, so that it no longer asks for you",
		Help: `The session then counts as exited, and neither resume --all nor a guard brings it back.
Its history stays, and you can still resume it by name.`,
		Timeout: time.Minute,
		Fits:    func(_ event.Session, status observe.Status) bool { return status.State == event.StateCrashed },
		plan:    planDismiss,
		steps:   map[step]stepFunc{stepNone: dismiss},
	}
}

func planDismiss(_ context.Context, _ *Service, v *view, _ Request) (Plan, error) {
	if v.status.State != event.StateCrashed && (!v.ended() || !v.record.WentDown()) {
		return Plan{}, &Impossible{Why: fmt.Sprintf("it has not crashed; it is %s", v.status.State), Remedy: "`reins stop` ends one that runs"}
	}
	return Plan{Why: "it will count as exited"}, nil
}

func dismiss(ctx context.Context, j *job) error {
	j.now.record.DismissedAt = time.Now()
	if err := j.SaveRecord(ctx, j.entry.Session, j.now.record); err != nil {
		return err
	}
	return j.finish(ctx, event.StatusDelivered, "it counts as exited")
}
