package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/google/uuid"

	"reins/actions/spawn"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/proc"
	"reins/internal/tmux"
)

func (v *view) dir() string { return cmp.Or(v.newDir, v.seen.Cwd, v.record.Cwd, v.session.Cwd) }

// prepareLaunch works out the successor's command, and fails unless that can start.
func prepareLaunch(ctx context.Context, j *job, prompt string) (spawn.Agent, error) {
	if err := replaceable(j.now); err != nil {
		return spawn.Agent{}, err
	}
	control := j.now.agent.Controller
	request := spawn.Request{Launch: agent.Launch{Invocation: j.now.record.Invocation, Prompt: prompt, NewID: uuid.NewString()},
		Dir: j.now.dir(), LastExecutable: j.now.record.Executable}
	if j.entry.Verb == event.VerbResume {
		request.Resume, request.NewID = j.entry.Session.ID, ""
	}
	if origin, err := (agent.Instance{Process: j.Process, FindOrigin: j.now.seen.FindOrigin}).Origin(); err == nil {
		request.Invocation, request.Env = control.Launcher.Replayable(origin.Args), origin.Env
	}
	if launched, err := j.launchedAs(ctx, j.now); err != nil {
		return spawn.Agent{}, err
	} else if launched != nil {
		request.Invocation = *launched
	}
	request.Flags = j.now.confine(ctx, request.Flags, request.Resume != "")
	request.Background = j.now.inBackground()
	next, err := spawn.Prepare(control.Launcher, request)
	switch {
	case errors.Is(err, spawn.ErrNotFound):
		return next, &Impossible{Why: err.Error(), Remedy: "install it, or put it on the PATH"}
	case errors.Is(err, spawn.ErrDirGone):
		return next, fmt.Errorf("%w, or say where the work is now with `reins resume %s --dir DIR`", err, human.ShortID(j.entry.Session.ID))
	case err != nil:
		return next, err
	}
	if request.Env == nil {
		j.now.record.Environment.Restore(control.Inheritance, &next.Program)
	}
	return next, next.Try(ctx, j.patience.startUp)
}

// place is where a successor starts: in this pane, or else as its Plan says.
type place struct {
	Plan
	pane tmux.Pane
}

func findPlace(ctx context.Context, v *view, hasTerminal bool) place {
	if v.inBackground() {
		return place{Plan: Plan{Channel: ChannelBackground, Why: "it carries on in the background"}}
	}
	pane, free := v.seen.Pane, true
	if !v.seen.Running() {
		pane = tmux.Pane{}
		if !v.record.Pane.IsZero() {
			if screen, err := v.record.Pane.Read(ctx); err == nil && screen.RootPID == v.record.PaneRoot {
				pane, free = v.record.Pane, v.record.Pane.Free(ctx) == nil
			}
		}
	}
	switch {
	case !pane.IsZero() && free:
		return place{Plan{Channel: ChannelTmux, Why: "it carries on in its pane, " + pane.ID}, pane}
	case !pane.IsZero() && hasTerminal && ownPane(ctx) == pane:
		return place{Plan: Plan{Channel: ChannelTerminal, NeedsTerminal: true, Why: "it carries on in this pane, where it ran"}}
	case tmux.Installed():
		return place{Plan: Plan{Channel: ChannelTmux, Moves: true, Why: "it has no tmux pane to go back to, so it starts in a new tmux session"}}
	}
	return place{Plan: Plan{Channel: ChannelTerminal, Moves: true, NeedsTerminal: true, Why: "there is no tmux, so it starts in your terminal"}}
}

func ownPane(ctx context.Context) tmux.Pane {
	self, _ := proc.Find(os.Getpid())
	pane, _ := tmux.PaneOf(ctx, self.ID)
	return pane
}

// wouldLack returns the providers' variables that a successor in this place is not known to get. What
// a shell has exported since it started cannot be seen.
func (v *view) wouldLack(ctx context.Context, where place) []string {
	e := v.record.Environment
	if v.status.Process.Alive() || len(e.Lacking(nil)) == 0 {
		return nil
	}
	var terminal proc.Environ
	if where.Channel == ChannelTmux {
		pane := where.pane
		if pane.IsZero() {
			pane = tmux.Pane{Server: v.record.Pane.Server}
		}
		terminal = pane.Environ(ctx)
	}
	return e.Lacking(terminal)
}

// inBackground reports whether the session runs under the agent's own daemon, or last did.
func (v *view) inBackground() bool {
	return v.seen.Job != "" || !v.seen.Running() && v.record.Invocation.Background
}

// replaceable returns an error unless reins can start the agent, and leave no second one running.
func replaceable(v *view) error {
	if v.agent.Controller.Launcher == nil {
		return &Impossible{"reins does not know how to start this agent", "give it a restart command in the config"}
	}
	if v.ended() || v.seen.Process.IsZero() && len(v.seen.Shared) > 0 {
		return nil
	}
	return v.stoppable()
}

// planSuccessor says where a new process would start, and what it would lack.
func planSuccessor(ctx context.Context, s *Service, v *view, request Request) (_ Plan, err error) {
	place := findPlace(ctx, v, request.Terminal != nil)
	if request.InPlace && place.Moves {
		return Plan{}, &Impossible{"that would move the agent out of its terminal", "start it inside tmux"}
	}
	if v.record.Process.IsZero() && !v.seen.Running() {
		place.Why += ", with no flags, because reins never saw it run"
	}
	place.LostFlags, err = s.lostFlags(ctx, v)
	if err != nil {
		return Plan{}, err
	} else if place.LostFlags != "" {
		place.Why += "; " + place.LostFlags
	}
	place.Lacks = v.wouldLack(ctx, place)
	if len(place.Lacks) > 0 {
		place.Why += fmt.Sprintf("; it may lack %s, which its predecessor had, and so use another provider or account "+
			"(reins keeps no values: set them where you run it)", strings.Join(place.Lacks, ", "))
	}
	return place.Plan, nil
}
