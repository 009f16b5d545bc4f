package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/human"
)

// resumesAll lets resume take --all in place of a SESSION.
func (x *actor) resumesAll(command *cobra.Command, request *actions.Request) {
	all := command.Flags().Bool("all", false, "every session that crashed, or was running when the machine went down")
	command.MarkFlagsMutuallyExclusive("all", "pane")
	command.MarkFlagsMutuallyExclusive("all", "dir")
	command.Use = "resume SESSION | --all"
	command.Args = func(cmd *cobra.Command, args []string) error {
		if !*all {
			return cobra.ExactArgs(1)(cmd, args)
		} else if len(args) > 0 {
			return errors.New("give a SESSION or --all, not both")
		}
		return nil
	}
	one := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if !*all || x.timeout < 0 {
			return one(cmd, args)
		}
		request.Text, err = x.textOrStdin(request.Text)
		if err != nil {
			return err
		}
		return x.withApp(func(ctx context.Context, a *app.App, _ []string) error { return x.resumeLost(ctx, a, *request) })(cmd, args)
	}
}

// resumeLost takes one session after the other, and carries on past one that fails.
func (x *actor) resumeLost(ctx context.Context, a *app.App, request actions.Request) (failure error) {
	lost, err := a.Actions.Lost(ctx)
	if err != nil {
		return err
	}
	if len(lost) == 0 {
		x.warn("no session has crashed, or was running when the machine went down")
	}
	for _, l := range lost {
		request.Session = l.Key
		entry, err := x.submit(ctx, a, l.Session, request)
		if err == nil {
			err = x.report(a, entry)
		}
		if err == nil {
			continue
		}
		failure = exitError{code: exitFailure}
		if ctx.Err() != nil {
			break
		} else if !errors.Is(err, failure) { // which report has explained
			x.warn("cannot resume %s: %s\n`reins dismiss %[1]s` lets it go.", human.ShortID(l.Key.ID), err)
		}
	}
	return failure
}
