package actions

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
)

func resumeVerb() Verb {
	return Verb{
		Name:    event.VerbResume,
		Summary: "Bring back a session that crashed or exited",
		Help: `Starts a new process on the same session, in its old pane and directory and with its flags,
in the permission mode that it last had. If the variables that chose its provider are missing, it says so,
and in a terminal asks first. If reins cannot know its flags, a script must give --yes.
What is left of the old process and its tools is stopped first. Without --prompt the agent then waits.`,
		Flags: []Flag{promptFlag("what to tell the agent once it is back"),
			{Name: "dir", Help: "go on in this `DIRECTORY` of this machine, wherever the session ran", Field: func(r *Request) *string { return &r.Dir }}},
		Timeout: 3 * time.Minute,
		Fits: func(session event.Session, status observe.Status) bool {
			return session.TopLevel() && (status.State == event.StateExited || status.State == event.StateCrashed)
		},
		ReplacesProcess: true,
		plan:            planResume,
		prepare:         guardAgain,
		steps:           map[step]stepFunc{stepNone: relaunch, stepStopping: relaunch, stepStarted: awaitSuccessor},
		firstPrompt:     restoreLog,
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
	warnings, err := s.planMove(ctx, v)
	if err != nil {
		return Plan{}, err
	}
	plan, err := planSuccessor(ctx, s, v, request)
	plan.Why = strings.Join(append([]string{plan.Why}, warnings...), "; ")
	plan.TakesOver, plan.MayStillRun = v.left.Host != "", v.left.State == event.StateUnknown
	return plan, err
}

// guardAgain has a reins stand by again for a session that Start began.
func guardAgain(ctx context.Context, s *Service, v *view, _ *progress) error {
	if started, err := s.WasStarted(ctx, v.session.Key); !started {
		return err
	}
	return s.standBy()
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

// restoreLog puts back what is deleted of the log, before it gives the request's prompt.
func restoreLog(ctx context.Context, j *job) (string, error) {
	if restore := j.options.Restore; restore != nil {
		if err := restore(ctx, j.entry.Session, j.Request.Dir); err != nil {
			return "", err
		}
	}
	if err := j.requireLog(ctx, j.entry.Session); err != nil {
		return "", err
	}
	return ownText(ctx, j)
}

// proofOfResume returns the proof that the session goes on, or "". Without a prompt an agent logs nothing,
// so the proof is a process that has the session and does not exit over it.
func proofOfResume(ctx context.Context, j *job) (string, error) {
	if j.Unsaid {
		return "", promptResumed(ctx, j)
	}
	if j.entry.Text != "" {
		seq, err := j.findMark(ctx, j.entry.Session, j.StepSeq)
		j.entry.ProofSeq = seq
		if seq == 0 {
			return "", err
		}
		return fmt.Sprintf("event %d of the log shows its prompt", seq), nil
	}
	switch {
	case !slices.Contains(launchedSessions(j), j.entry.Session) || !j.now.status.State.Live():
		return "", nil
	case j.UpAt.IsZero():
		j.UpAt = j.clock.Now()
		return "", j.save(ctx)
	case j.clock.Since(j.UpAt) > j.patience.logLag:
		return fmt.Sprintf("process %d has the session", j.now.status.Process.PID), nil
	}
	return "", nil
}

// promptResumed sends the prompt that the command line could not carry, once the agent can take it.
func promptResumed(ctx context.Context, j *job) error {
	if !slices.Contains(launchedSessions(j), j.entry.Session) {
		return nil
	}
	// Its API may open before it has loaded the session, which only its input box shows.
	if keyboard, err := j.now.keyboard(); err == nil && keyboard.CanType(ctx) != nil {
		return nil
	}
	route, _, _ := j.now.steerRoute(ctx, NextStep) // without one the action ends unconfirmed
	if route.Steer == nil {
		return nil
	}
	j.Unsaid = false
	return j.sendText(ctx, j.now, route, j.entry.Text)
}
