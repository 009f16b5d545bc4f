package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/human"
	"reins/internal/tmux"
	"reins/internal/wire"
)

type attachLine struct {
	Session string `json:"session"`
	Attach  string `json:"attach"`
}

func (c *cli) attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "attach SESSION",
		GroupID: groupAct,
		Short:   "Go to an agent's own screen",
		Long: `Inside the agent's tmux server it switches to its pane. Anywhere else it shows the pane, or a background
session, in this terminal until you detach. With --json it only prints the command that would.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var way actions.Attachment
			var line attachLine
			err := c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
				session, err := a.ResolveLive(ctx, args[0])
				if err != nil {
					return err
				}
				way, err = a.Actions.Attach(ctx, session.Key, c.options.Env.Getenv("TMUX"))
				if err != nil {
					return fmt.Errorf("cannot attach to %s: %w", human.ShortID(session.Key.ID), err)
				}
				line = attachLine{session.Key.ID, tmux.Quote(way.Command)}
				return nil
			})(cmd, args)
			switch {
			case err != nil:
				return err
			case c.json:
				return wire.WriteLine(c.stdout, line)
			case !way.Pane.IsZero():
				return way.Pane.Focus(cmd.Context())
			case !isTerminal(c.stdin):
				return fmt.Errorf("there is no terminal to show it in; from one, run: %s", line.Attach)
			}
			program, err := exec.LookPath(way.Command[0])
			if err != nil {
				return err
			}
			return syscall.Exec(program, way.Command, os.Environ())
		},
	}
}
