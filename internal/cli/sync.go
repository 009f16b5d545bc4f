package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/tail"
)

func (c *cli) syncCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "sync",
		GroupID: groupFleet,
		Short:   "Send and receive what is outstanding, and exit",
		Long: `Exits with 0 once the hub has all of this machine's logs, and this archive all that the hub had. It then prints what
"reins hosts" would. "reins" and "reins watch" do the same all the time.`,
		Args: cobra.NoArgs,
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			if err := a.Store.Unwritable(); err != nil {
				return err
			}
			if err := a.Replica().Sync(ctx); err != nil {
				return err
			}
			return c.printHosts(ctx, a)
		}),
	}
}

// catchUpWithFleet lets a read cover all machines, or say that it may not.
func (c *cli) catchUpWithFleet(ctx context.Context, a *app.App) {
	var hearing sync.WaitGroup // side by side, so that a hub that is silent is waited for only once
	defer hearing.Wait()
	if c.showsStates && a.Fleet.Joined() {
		hearing.Go(func() { a.HearOthers(ctx) })
	}
	if !c.reading {
		return
	}
	if err := a.FetchOthers(ctx); err != nil {
		c.warn("the other machines' sessions may be out of date: %s", err)
	}
}

// logsOfFleet is a tailer that also fetches the other machines' logs.
type logsOfFleet struct{ *app.App }

func (a logsOfFleet) CatchUp(ctx context.Context, progress func(tail.Progress)) (tail.Report, error) {
	report, err := a.Tailer.CatchUp(ctx, progress)
	if err != nil {
		return report, err
	}
	if err := a.FetchOthers(ctx); err != nil {
		return report, fmt.Errorf("for those of the other machines, %w", err)
	}
	return report, nil
}

// tellFleetOfForgetting does not leave it to the next sync, which may be long in coming.
func (c *cli) tellFleetOfForgetting(ctx context.Context, a *app.App) error {
	if last, err := a.LastJoined(ctx); err != nil || last.Host == "" {
		return err
	}
	if due, err := a.Store.Fleet.UnsentWithdrawals(ctx); err != nil || len(due) == 0 {
		return err
	}
	if !a.Fleet.Joined() {
		c.warn("this machine has left its fleet, so the hub and the other machines keep what they got of it until this one joins again and syncs")
	} else if err := a.Replica().Flush(ctx); err != nil {
		c.warn("the hub and the other machines keep their copies until this machine next syncs: %s", err)
	}
	return nil
}

// lastChance is how long a sandbox, whose logs go with it, waits for a hub that is away. Kubernetes allows 30 seconds.
const lastChance = 20 * time.Second

// sendWhatIsLeft follows a signal, so it goes on although ctx has ended. A second signal ends the process.
func (c *cli) sendWhatIsLeft(ctx context.Context, a *app.App) error {
	member, err := a.Membership()
	if err != nil || !member.Joined() {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	_, unread := a.Tailer.ReadNew(ctx, nil)
	err = a.Replica().Flush(ctx)
	for began := time.Now(); err != nil && member.FromVariables && time.Since(began) < lastChance; {
		time.Sleep(time.Second)
		err = a.Replica().Flush(ctx)
	}
	if err := errors.Join(unread, err); err != nil {
		return fmt.Errorf("the hub may lack the end of this machine's logs until `reins sync` succeeds: %w", err)
	}
	_ = a.Relay.SignOff(ctx) // or else its agents would count as running for a while, and could not be resumed elsewhere
	c.warn("the hub has all of this machine's logs")
	return nil
}
