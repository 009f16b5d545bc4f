package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
)

func (c *cli) waitCommand() *cobra.Command {
	var timeout time.Duration
	states := someOf(event.StateWorking, event.StateBlocked, event.StateIdle, event.StateLimited, event.StateExited, event.StateCrashed, event.StateUnknown)
	command := &cobra.Command{
		Use:     "wait SESSION",
		GroupID: groupAct,
		Short:   "Wait until an agent is no longer working",
		Long: `Waits until a session is not working, or is in one of the states of --for, and prints its line of "reins sessions".
It follows the session through a reset, a restart or a move to the background, and waits for the turn that a steer begins.
The exit code is 1 on the time-out, and when the session ends without reaching a state of --for.`,
		Example: "  reins steer . 'Run the tests' && reins wait . --for idle --timeout 30m",
		Args:    cobra.ExactArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if timeout < 0 {
				return wrongCall("--timeout cannot be negative")
			}
			s, err := a.ResolveLive(ctx, args[0])
			if err != nil {
				return err
			}
			return c.waitFor(ctx, a, s, states.values, timeout)
		}),
	}
	command.Flags().Var(states, "for", "wait for any of these states, with commas between them")
	command.Flags().DurationVar(&timeout, "timeout", 0, "give up after so long; 0 never does")
	return command
}

func (c *cli) waitFor(ctx context.Context, a *app.App, s event.Session, states []event.State, timeout time.Duration) error {
	waited, err := a.WaitFor(ctx, s, states, timeout, func(err error) { c.warn("%s", err) })
	if err != nil {
		return err
	}
	// What the caller edits next is then not taken for the turn's work.
	if err := a.Checkpoints.CatchUp(ctx, waited.Session); err != nil {
		c.warn("no checkpoint: %s", err)
	}
	if err := c.printSessions(a.Prices, []event.Session{waited.Session}, func(event.Session) event.State { return waited.State }); err != nil {
		return err
	}
	switch id := human.ShortID(waited.Session.Key.ID); {
	case waited.Reached:
		return nil
	case waited.Ended:
		return fmt.Errorf("session %s has %s, so it will not become %s; `reins resume` brings it back", id, waited.State, join(states, " or "))
	case waited.Open.Status.Open():
		open := waited.Open
		return fmt.Errorf("gave up after %s; session %s is %s, but its %s (action %d) is still %s: %s",
			timeout, id, waited.State, open.Verb, open.ID, open.Status, open.Reason)
	default:
		return fmt.Errorf("gave up after %s; session %s is %s", timeout, id, waited.State)
	}
}
