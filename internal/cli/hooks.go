package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/wire"
)

func (c *cli) hooksCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "hooks",
		GroupID: groupSetUp,
		Short:   "Show, install or remove the hooks that reach an agent outside tmux",
		Long: `With its hooks in Claude Code's settings, reins can interrupt, approve and deny an agent that is
not in a tmux pane. Other settings are left as they are. Running agents take the hooks up by themselves.`,
		Args: cobra.NoArgs,
		RunE: c.eachHooks(nil),
	}
	command.AddCommand(
		&cobra.Command{Use: "install", Short: "Add the hooks to the agent's settings", Args: cobra.NoArgs, RunE: c.eachHooks(agent.Hooks.Install)},
		&cobra.Command{Use: "remove", Short: "Take the hooks out of the agent's settings", Args: cobra.NoArgs, RunE: c.eachHooks(agent.Hooks.Remove)},
	)
	return command
}

type hooksLine struct {
	Agent     event.Agent `json:"agent"`
	Installed bool        `json:"installed"`
	Settings  string      `json:"settings"`
}

// eachHooks makes a change, if there is one, for every agent that has hooks, and says how they stand.
func (c *cli) eachHooks(change func(agent.Hooks) error) func(*cobra.Command, []string) error {
	return func(*cobra.Command, []string) error {
		switch {
		case change != nil && c.options.ReadOnly:
			return errors.New("reins is read-only, so it changes no settings; run it without --read-only")
		case c.options.Env.Home == "":
			return errors.New("HOME is not set, so the agents' settings cannot be found; set it")
		}
		for _, known := range all.Agents(c.options.Env) {
			hooks := known.Controller.Hooks
			if hooks == nil {
				continue
			}
			if change != nil {
				if err := change(hooks); err != nil {
					return err
				}
			}
			if err := c.printHooks(known, hooks); err != nil {
				return err
			}
		}
		return nil
	}
}

func (c *cli) printHooks(known agent.Agent, hooks agent.Hooks) error {
	installed, err := hooks.Installed()
	state := "not installed"
	switch {
	case err != nil:
		return err
	case c.json:
		return wire.WriteLine(c.stdout, hooksLine{known.Name, installed, hooks.Settings()})
	case installed:
		state = "installed"
	}
	return c.printf("%s: the hooks are %s in %s\n", known.Title, state, human.Path(hooks.Settings(), c.options.Env.Home))
}
