package spawn

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"time"

	"reins/internal/agent"
	"reins/internal/lease"
	"reins/internal/proc"
)

// Processes says which processes belong to one agent or check. Any part may be zero.
type Processes struct {
	// Agent is one that runs in a terminal, and Keeper is around one that does not.
	Agent  proc.ID
	Keeper Keeper
	// Launcher knows the tools of Session that have outlived their agent.
	Launcher agent.Launcher
	Session  string
	// Daemons returns those that serve other sessions too. They and their children are spared.
	Daemons func() []proc.ID
}

// End ends the agent, then all that it left running, and last the keeper. Each gets SIGTERM, and SIGKILL
// after the grace period.
func (p Processes) End(ctx context.Context, grace time.Duration) error {
	const mostRounds = 10
	// Each round finds what the last one's processes started as they ended.
	for round := range mostRounds {
		all, err := proc.All()
		if err := errors.Join(err, lease.Check(ctx)); err != nil {
			return err
		}
		left := p.among(all)
		var spare []proc.ID
		if len(left) > 0 && p.Daemons != nil {
			spare = p.Daemons()
		}
		roots := outermost(left, spare)
		slog.Debug("ending processes", "round", round, "roots", len(roots), "spared", len(spare))
		if len(roots) == 0 {
			return proc.Stop(ctx, grace, []proc.ID{p.Keeper.ID}, spare)
		}
		if slices.Contains(roots, p.Agent) {
			roots = []proc.ID{p.Agent} // it would carry on after a tool that ended first
		}
		if err := proc.Stop(ctx, grace, roots, spare); err != nil {
			return err
		}
	}
	return errors.New("its processes start new ones as fast as they are ended")
}

func (p Processes) among(all []proc.Info) []proc.Info {
	kept := p.Keeper.keeps(all)
	return slices.DeleteFunc(all, func(i proc.Info) bool {
		own := i.ID == p.Agent || kept(i) || p.Launcher != nil && p.Session != "" && p.Launcher.IsTool(p.Session, i)
		return !own || i.ID == p.Keeper.ID || i.PID == os.Getpid()
	})
}

// outermost leaves out the spared processes, and those whose parent is listed: proc.Stop ends them
// after it, so that an agent can log its exit.
func outermost(processes []proc.Info, spare []proc.ID) (roots []proc.ID) {
	for _, info := range processes {
		if !slices.Contains(spare, info.ID) && !slices.ContainsFunc(processes, func(i proc.Info) bool { return i.PID == info.Parent }) {
			roots = append(roots, info.ID)
		}
	}
	return roots
}
