package actions

import (
	"context"
	"time"

	"reins/internal/event"
)

func stopVerb() Verb {
	return Verb{
		Name:       event.VerbStop,
		Summary:    "End an agent's process and its tools, so that it can be resumed",
		Timeout:    time.Minute,
		Fits:       isLive,
		RespondsTo: Budgets,
		plan:       planStop,
		steps:      map[step]stepFunc{stepNone: stop, stepStopping: stop},
	}
}

func planStop(_ context.Context, _ *Service, v *view, _ Request) (Plan, error) {
	return Plan{Channel: v.stopChannel(), Why: "the process and its tools end; the session can be resumed"}, v.stoppable()
}

func stop(ctx context.Context, j *job) error { return j.stop(ctx) }

// stoppable returns an error unless the session has exactly one process of its own.
func (v *view) stoppable() error {
	switch _, revivable := v.route(canStop); {
	case revivable && v.seen.Doubt == "":
		return nil
	case v.ended():
		return v.notRunning()
	case v.seen.Doubt != "":
		return v.doubt()
	case v.seen.Process.IsZero():
		return &Impossible{"no process is known to belong to this session alone", "name its tmux pane with --pane"}
	}
	return nil
}
