package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"reins/actions"
	"reins/actions/loop"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/session"
)

// resolve finds the session that an action is for. In a steer, "." is the directory's run if the steer is
// pinned, or if that run is at work and the other sessions there are not.
func (x *actor) resolve(ctx context.Context, a *app.App, name string, request actions.Request) (event.Session, error) {
	found, err := a.ResolveLive(ctx, name)
	if name != session.Here || request.Verb != event.VerbSteer {
		return found, err
	}
	run, noRun := a.Runs.In(ctx, a.Cwd)
	if noRun != nil || run.Session().IsZero() || found.Key == run.Session() {
		return found, err
	}
	if request.PinToRun {
		return event.Session{Key: run.Session()}, nil
	}
	candidates := []event.Session{found}
	if several, ok := errors.AsType[*session.Ambiguous](err); ok {
		candidates = several.Candidates
	} else if err != nil {
		return found, err
	}
	otherAtWork := func(s event.Session) bool { return s.Turn.Unfinished() && !slices.Contains(run.Sessions(), s.Key) }
	if run.Standing() != loop.Running || !sameFolder(run.Spec.Dir, a.Cwd) || slices.ContainsFunc(candidates, otherAtWork) {
		return found, err
	}
	x.warn("the steer goes to run %d, whose session is %s; name any other session here by its id", run.ID, human.ShortID(run.Session().ID))
	return event.Session{Key: run.Session()}, nil
}

func sameFolder(a, b string) bool {
	a, errA := filepath.EvalSymlinks(a)
	b, errB := filepath.EvalSymlinks(b)
	return errA == nil && errB == nil && a == b
}
