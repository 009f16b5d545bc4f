package actions

import (
	"context"
	"os"
	"time"

	"reins/internal/event"
)

func resumeVerb() Verb {
	return Verb{
		Name:    event.VerbResume,
		Summary: "Bring back a session that crashed or exited",
		Help: `Starts a new process on the same session, in its old pane and directory and with its flags,
in the permission mode that it last had. If the variables that chose its provider are missing, it says so,
and in a terminal asks first.
What is left of the old process and its tools is stopped first. Without --prompt the agent then waits.`,
		Flags:   []Flag{promptFlag("what to tell the agent once it is back")},
		Timeout: 3 * time.Minute,
		Fits: func(session event.Session, status Status) bool {
			return session.TopLevel() && (status.State == event.StateExited || status.State == event.StateCrashed)
		},
		ReplacesProcess: true,
		plan:            planResume,
		steps:           map[step]stepFunc{stepNone: relaunch, stepStopping: relaunch, stepStarted: awaitSuccessor},
	}
}

func planResume(ctx context.Context, s *Service, v *view, request Request) (Plan, error) {
	if err := replaceable(v); err != nil {
		return Plan{}, err
	}
	if s.options.Restore == nil {
		if err := s.requireLog(ctx, v.session.Key); err != nil {
			return Plan{}, err
		}
	}
	return planSuccessor(ctx, v, request)
}

// requireLog keeps a resume from coming up blank.
func (s *Service) requireLog(ctx context.Context, key event.SessionKey) error {
	streams, err := s.store.Ingest.Streams(ctx, key)
	if err != nil {
		return err
	}
	for _, stream := range streams {
		if _, err := os.Stat(stream.Path); err == nil && !stream.Side {
			return nil
		}
	}
	return &Impossible{"the agent has no log of this session to resume from", "start afresh with `reins reset` or `reins restart`"}
}
