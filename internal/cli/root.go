package cli

import "github.com/spf13/cobra"

func (c *cli) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reins [PATH...]",
		Short: "Watch, search and steer long-running AI agents",
		Long: `reins archives the logs of AI agents, and lets you browse them live, search all history,
and steer, reset or restart an agent. With no command it opens the terminal UI on every
agent's usual folders and on the paths given.

SESSION is an agent's own session id, the start of one, or "." for the newest in this directory.`,
		Version:           version(),
		Args:              commandOrPaths,
		PersistentPreRunE: c.prepare,
		RunE:              c.openScreen,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&c.options.Archive, "db", "", "the archive `FILE` (default $REINS_DB, or reins/reins.db in $XDG_DATA_HOME)")
	flags.BoolVar(&c.options.ReadOnly, "read-only", false, "turn all actions off; logs are still archived")
	flags.BoolVar(&c.json, "json", false, "print JSON Lines")
	flags.BoolVar(&c.cached, "cached", false, "do not catch up with the logs first")
	flags.StringVar(&c.debug, "debug", "", "append why reins decides as it does to `FILE` (default $REINS_DEBUG)")
	root.AddGroup(
		&cobra.Group{ID: groupRead, Title: "Read:"},
		&cobra.Group{ID: groupAct, Title: "Act:"},
		&cobra.Group{ID: groupKeep, Title: "Keep:"},
		&cobra.Group{ID: groupFleet, Title: "Several machines:"},
		&cobra.Group{ID: groupSetUp, Title: "Set up:"},
	)
	root.SetHelpCommandGroupID(groupSetUp)
	root.SetCompletionCommandGroupID(groupSetUp)
	root.AddCommand(
		c.sessionsCommand(),
		c.statusCommand(),
		c.eventsCommand(),
		c.searchCommand(),
		c.findCommand(),
		c.blameCommand(),
		c.usageCommand(),
		c.correctionsCommand(),
		c.reportCommand(),
		c.diffCommand(),
		c.mcpCommand(),
	)
	root.AddCommand(c.startCommand(), c.attachCommand(), c.standByCommand())
	root.AddCommand(c.verbCommands()...)
	root.AddCommand(
		c.waitCommand(),
		c.actionsCommand(),
		c.guardCommand(),
		launchCommand(),
		keepCommand(),
		c.runCommand(),
		c.runsCommand(),

		c.indexCommand(),
		c.watchCommand(),
		c.noteCommand(),
		c.emitCommand(),
		c.inboxCommand(),
		c.exportCommand(),
		c.restoreCommand(),
		c.forgetCommand(),
		c.worktreesCommand(),

		c.hubCommand(),
		c.joinCommand(),
		c.syncCommand(),
		c.hostsCommand(),
		c.leaveCommand(),

		c.withMaintenance(c.doctorCommand()),
		c.hooksCommand(),
		c.demoCommand(),
		c.versionCommand(),
	)
	c.completeSessions(root)
	explainMistakes(root)
	fitHelp(root)
	return root
}

// prepare runs before every command.
func (c *cli) prepare(command *cobra.Command, args []string) error {
	if err := c.startDebugLog(command, args); err != nil {
		return err
	}
	return c.joinDemo(command.Context())
}
