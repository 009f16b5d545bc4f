package actions

import (
	"fmt"
	"os"
	"path/filepath"

	"reins/actions/observe"
	"reins/internal/event"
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

// planMove refuses a resume that would leave two agents on one session. It returns what the plan should add.
func planMove(v *view) (remark string, _ error) {
	switch left := v.left; {
	case left.State.Live():
		return "", &Impossible{fmt.Sprintf("it still runs on %s", left.Host), "end it first, with `reins stop`"}
	case left.State == event.StateUnknown:
		return fmt.Sprintf("; %s, so it may still run there too", left.Why), nil
	}
	return "", nil
}
