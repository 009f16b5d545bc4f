package actions

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/tmux"
	"reins/store"
)

// A resume with Request.Dir goes on with a session on this machine, wherever it ran before.

// resolveDir gives a request's directory the name that agents log.
func (s *Service) resolveDir(request *Request) error {
	if request.Dir == "" {
		return nil
	}
	dir, err := filepath.Abs(request.Dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return fmt.Errorf("%w: %s is not a directory", ErrInvalid, request.Dir)
	}
	if s.store.Privacy.Excludes(dir) {
		return &Impossible{"the config excludes " + dir + ", so reins could not follow an agent there", "name another directory"}
	}
	request.Dir = dir
	return nil
}

// movedTo returns the session as one of this machine's that is to go on in dir. Without a dir it is unchanged.
func (v *view) movedTo(dir string) *view {
	if dir == "" {
		return v
	}
	moved := *v
	moved.newDir = dir
	if v.elsewhere() {
		moved.left, moved.record = v.status, v.snapshot.Record(v.session.Key)
		moved.status = observe.Status{State: event.StateExited, Why: fmt.Sprintf("it ran on %s", v.status.Host)}
	}
	return &moved
}

// CheckMove returns an *Impossible if a session still runs on another machine, and so cannot go on in dir.
// Otherwise it returns what the operator should know of that move.
func (s *Service) CheckMove(ctx context.Context, key event.SessionKey, dir string) (warnings []string, _ error) {
	v, err := s.view(ctx, key)
	if err != nil {
		return nil, err
	}
	return s.planMove(ctx, v.movedTo(dir))
}

// planMove refuses a move that would leave two agents on one session. It has warnings only for one from another machine.
func (s *Service) planMove(ctx context.Context, v *view) (warnings []string, _ error) {
	switch left := v.left; {
	case left.Host == "":
		return nil, nil
	case left.State.Live():
		return nil, &Impossible{fmt.Sprintf("it still runs on %s", left.Host), "end it first, with `reins stop`"}
	case left.State == event.StateUnknown:
		warnings = append(warnings, left.Why+", so it may still run there too")
	}
	guard, err := s.guardLeftBehind(ctx, v)
	return append(warnings, guard), err
}

// guardLeftBehind says how to guard the session here. Only the guard that it was started with is known to
// other machines, and that is not carried over, since it may have been changed.
func (s *Service) guardLeftBehind(ctx context.Context, v *view) (string, error) {
	entries, err := s.store.Journal.List(ctx, store.EntryFilter{Session: v.session.Key})
	command, effect := "reins guard "+human.ShortID(v.session.Key.ID), "shows and sets its guard here"
	for _, entry := range entries {
		settings := StartOf(entry).Guard
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			command += " --" + tmux.Quote([]string{name}) + "=" + tmux.Quote([]string{settings[name]})
			effect = "sets the one that it was started with"
		}
	}
	return fmt.Sprintf("any guard that it had on %s stays behind: `%s` %s", v.left.Host, command, effect), err
}
