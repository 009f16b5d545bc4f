package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/poll"
	"reins/internal/wire"
)

// inboxLine is a line of `reins inbox`.
type inboxLine struct {
	wire.Action
	Timing actions.Timing `json:"timing,omitempty"`
}

func (c *cli) inboxCommand() *cobra.Command {
	var wait bool
	var timeout time.Duration
	command := &cobra.Command{
		Use:     "inbox SESSION",
		GroupID: groupKeep,
		Short:   "Hand your own harness its pending steers and interrupts",
		Long: `Prints the steers and interrupts that are queued for a native session, as JSON Lines, oldest first.
Each is handed over once, and then counts as delivered. An empty inbox prints nothing and is no failure.`,
		Example: "  reins inbox nightly\n  reins inbox nightly --wait --timeout 10m",
		Args:    cobra.ExactArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if timeout < 0 || timeout > 0 && !wait {
				return wrongCall("--timeout goes with --wait, and cannot be negative")
			}
			session, err := a.Resolve(ctx, args[0])
			if err != nil {
				return err
			}
			var channel event.Channel
			var verbs []event.Verb // a configured command may bring one of them instead
			for _, verb := range []event.Verb{event.VerbSteer, event.VerbInterrupt} {
				if pulled, err := a.Actions.Pulled(ctx, session.Key, verb); err != nil {
					return err
				} else if pulled != "" {
					channel, verbs = pulled, append(verbs, verb)
				}
			}
			if channel == "" {
				return fmt.Errorf("session %s is one of %s, which has no inbox to fetch; only a session that `reins emit` writes has one, unless commands in the config replace it", session.Key.ID, session.Key.Agent)
			}
			began := time.Now()
			return poll.Loop{Changes: a.Store.Changes(ctx)}.Run(ctx, func(time.Duration) (time.Duration, error) {
				left := cmp.Or(max(timeout, 0), poll.Never) - time.Since(began)
				handed, err := c.printInbox(ctx, a.Actions, session.Key, channel, verbs)
				if err == nil && (handed || !wait || left <= 0) {
					err = poll.ErrDone
				}
				return left, err
			})
		}),
	}
	command.Flags().BoolVar(&wait, "wait", false, "wait until there is something")
	command.Flags().DurationVar(&timeout, "timeout", 0, "with --wait, give up after so long; 0 never does")
	return command
}

type actionQueue interface {
	Take(context.Context, event.SessionKey, event.Channel, ...event.Verb) ([]event.Entry, error)
}

// printInbox reports whether there was anything in it.
func (c *cli) printInbox(ctx context.Context, queue actionQueue, key event.SessionKey, channel event.Channel, verbs []event.Verb) (bool, error) {
	if hasNoReader(c.stdout) {
		return false, errors.New("nothing reads the output any more, so the inbox is left for the next harness")
	}
	taken, err := queue.Take(ctx, key, channel, verbs...)
	for _, entry := range taken {
		err = errors.Join(err, wire.WriteLine(c.stdout, inboxLine{wire.NewAction(entry, c.here), actions.RequestOf(entry).Timing}))
	}
	return len(taken) > 0, err
}

// hasNoReader reports whether w is a pipe whose other end is closed, as when the harness was killed.
func hasNoReader(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	polled := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
