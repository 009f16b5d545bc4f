package loop

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/actions/spawn"
	"reins/internal/event"
	"reins/internal/proc"
)

// process is what is recorded of the keeper of an agent or a check.
type process struct {
	proc.ID
	Token string `json:"token"`
}

func (r Run) keeper(p process) spawn.Keeper {
	return spawn.Keeper{ID: p.ID, Mark: r.Token + p.Token, StatusFile: filepath.Join(r.Folder(), p.Token+".status")}
}

// agent is the keeper of the latest step.
func (r Run) agent() spawn.Keeper { return r.keeper(r.last().Process) }

func (r Run) checker() spawn.Keeper { return r.keeper(r.Checker) }

// halt ends a keeper with all of its processes. For an agent, session finds the tools that have left it.
func (s *Service) halt(ctx context.Context, keeper spawn.Keeper, session event.SessionKey) error {
	const grace = 10 * time.Second
	if keeper.IsZero() {
		return nil
	}
	daemons := func() []proc.ID {
		snapshot, err := s.actions.Observe(ctx)
		if err != nil {
			return nil // a limit must hold all the same
		}
		return slices.DeleteFunc(snapshot.Daemons(), func(id proc.ID) bool {
			info, _ := id.Info()
			return info.Group == keeper.PID // it is this agent's own
		})
	}
	return spawn.Processes{Keeper: keeper, Launcher: s.launcher(session.Agent), Session: session.ID, Daemons: daemons}.End(ctx, grace)
}

func (s *Service) haltAgent(ctx context.Context, run Run) error {
	session := run.last().Session
	if run.agent().Running() && !session.IsZero() {
		_ = s.actions.Stopping(ctx, session) // it must end even if it then looks like a crash
	}
	return s.halt(ctx, run.agent(), session)
}

func (s *Service) haltCheck(ctx context.Context, run Run) error {
	return s.halt(ctx, run.checker(), event.SessionKey{})
}

// haltAll ends the check and the agent. The next driver records how the agent's step ended.
func (s *Service) haltAll(ctx context.Context, run *Run, cut Cut) error {
	var err error
	if last := run.last(); last.Number > 0 && last.EndedAt.IsZero() {
		if run.agent().Running() {
			run.Steps[last.Number-1].Cut = cmp.Or(last.Cut, cut)
			err = s.save(ctx, run, nil)
		}
		err = errors.Join(err, s.haltAgent(ctx, *run))
	}
	return errors.Join(err, s.haltCheck(ctx, *run))
}

// excerpt returns a file from an offset on, without the middle if it is longer than head and tail.
func excerpt(path string, offset, head, tail int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	text := io.Reader(io.NewSectionReader(file, offset, head+tail))
	if size-offset > head+tail {
		text = io.MultiReader(io.NewSectionReader(file, offset, head), strings.NewReader("\n[…]\n"), io.NewSectionReader(file, size-tail, tail))
	}
	data, readErr := io.ReadAll(text)
	return strings.TrimSpace(strings.ToValidUTF8(string(data), "\uFFFD")), errors.Join(err, readErr)
}
