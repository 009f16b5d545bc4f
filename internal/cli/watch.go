package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/human"
	"reins/store"
	"reins/tail"
)

func (c *cli) watchCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "watch [PATH...]",
		GroupID: groupKeep,
		Short:   "Keep the archive up to date, without a screen",
		Long: "Follows the logs, enforces guards and delivers queued actions until it is stopped, and says on stderr when anything goes wrong or comes right. " +
			"In a fleet it also syncs, and sends what is left before it exits.",
		RunE: c.withArchive(func(ctx context.Context, a *app.App, paths []string) error {
			if err := a.Store.Unwritable(); err != nil {
				return err
			}
			if _, err := a.Tailer.Remember(ctx, paths...); err != nil {
				return err
			}
			if err := a.CheckFleetVariables(ctx); err != nil {
				return err
			}
			a.OnHubBack = func() { c.warn("syncing with the hub again") }
			var last tail.Status
			var deleted error
			ctx, stop := context.WithCancel(ctx)
			defer stop()
			a.Run(ctx, func(status tail.Status) {
				if errors.Is(status.Err, store.ErrDeleted) { // a service manager then starts one with a new archive
					deleted = status.Err
					stop()
					return
				}
				c.reportWatching(last, status)
				last = status
			}, func(err error) { c.warn("%s", err) })
			if deleted != nil {
				return deleted
			}
			return c.sendWhatIsLeft(ctx, a)
		}),
	}
}

func (c *cli) reportWatching(last, now tail.Status) {
	switch {
	case now.CaughtUp && now.Watching && (!last.CaughtUp || !last.Watching):
		c.warn("watching")
	case now.CaughtUp && !last.CaughtUp:
		c.warn("another reins is watching; standing by to take over")
	}
	if now.Outdated > 0 && last.Outdated == 0 {
		c.warn("catching up after an upgrade: deriving %s again", human.Plural(now.Outdated, "session"))
	} else if now.Outdated == 0 && last.Outdated > 0 {
		c.warn("caught up with the upgrade")
	}
	if now.Polling && !last.Polling {
		c.warn("the system has no file watches left, so logs are polled")
	}
	switch {
	case now.Err != nil && (last.Err == nil || last.Err.Error() != now.Err.Error()):
		c.warn("%s; trying again", now.Err)
	case now.Err == nil && last.Err != nil:
		c.warn("the archive can be written again")
	}
	for _, failure := range now.Failures {
		if !slices.ContainsFunc(last.Failures, func(f tail.Failure) bool { return f.Path == failure.Path }) {
			c.warn("%s", failure)
		}
	}
}
