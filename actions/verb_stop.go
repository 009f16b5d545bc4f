package actions

import (
	"context"
	"errors"
	"fmt"
	"time"

	"reins/actions/spawn"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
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

func stop(ctx context.Context, j *job) error {
	if j.Step == stepNone {
		if err := j.now.stoppable(); err != nil {
			return failed(err)
		}
		if err := j.begin(ctx, stepStopping, j.now.stopChannel(), "the process is being stopped"); err != nil {
			return err
		}
	}
	if err := stopProcess(ctx, j, j.now.seen.Pane); err != nil {
		return failed(err)
	}
	if j.Process.IsZero() {
		return j.finish(ctx, event.StatusDelivered, "its daemon will not start it again")
	}
	return j.finish(ctx, event.StatusDelivered, fmt.Sprintf("process %d has ended", j.Process.PID))
}

// stopProcess ends the action's process and the session's tools, and keeps the pane open.
func stopProcess(ctx context.Context, j *job, pane tmux.Pane) error {
	j.now.lookAtSettings(ctx)
	r := &j.now.record
	daemon, revivable := j.now.route(canStop)
	r.Stopped = r.Stopped || revivable || j.Process.Alive()
	if !pane.IsZero() && r.RemainOnExit == nil {
		own, err := pane.RemainOnExit(ctx)
		if err != nil {
			return err
		}
		r.RemainOnExit = &own
	}
	if err := j.SaveRecord(ctx, j.entry.Session, *r); err != nil {
		return err
	}
	if !pane.IsZero() {
		if err := pane.SetRemainOnExit(ctx, "on"); err != nil {
			return err
		}
	}
	if len(j.now.seen.Shared) > 0 && j.now.seen.Busy() {
		route, err := j.now.interruptRoute()
		if err == nil {
			err = route.Interrupt(ctx)
		}
		if err != nil {
			return fmt.Errorf("its turn runs in a shared daemon, and could not be interrupted: %w", err)
		}
	}
	var untold error
	if revivable {
		if err := daemon.Stop(ctx); err != nil {
			untold = fmt.Errorf("its daemon may start it again: %w", err)
		}
	}
	processes := spawn.Processes{Agent: j.Process, Launcher: j.now.agent.Controller.Launcher, Session: j.entry.Session.ID,
		Daemons: func() []proc.ID { return j.now.seen.Shared }}
	return errors.Join(untold, processes.End(ctx, j.patience.stop))
}

func canStop(r agent.Route) bool { return r.Stop != nil }

func (v *view) stopChannel() event.Channel {
	if route, ok := v.route(canStop); ok {
		return route.Channel
	}
	return ChannelSignal
}
