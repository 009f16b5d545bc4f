package cli

import (
	"context"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/corrections"
	"reins/internal/find"
	"reins/internal/mcp"
	"reins/internal/spending"
)

func (c *cli) mcpCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     "mcp",
		GroupID: groupRead,
		Short:   "Let an agent search and read its own history, as an MCP server",
		Long: `Serves tools on stdin and stdout with which an agent finds earlier sessions, and reads back what a
compaction dropped. It is read-only, and shows only the sessions of the project that it is started in.`,
		Example: "  claude mcp add --scope user reins -- reins mcp --redact\n  codex mcp add reins -- reins mcp --redact",
		Args:    cobra.NoArgs,
		RunE: c.withArchive(func(ctx context.Context, a *app.App, _ []string) error {
			sources := mcp.Sources{Cwd: a.Cwd, Home: a.Env.Home, Here: c.here, Agents: a.Agents, Prices: a.Prices, Insights: a.Insights,
				Events: a.Store.Events, Sessions: a.Store.Sessions, Relatives: a.Relatives, Index: a.Store.Index, Logs: logsOfFleet{a}, Processes: a.Actions,
				Finder: find.In(a.Store), Spending: spending.In(a.Store, a.Prices).On(c.here), Corrections: corrections.In(a.Store), Blame: a.Blame()}
			return mcp.Serve(ctx, sources, mcp.Options{All: all, Cached: c.cached, Redact: c.redact, Version: version()}, c.stdin, c.stdout)
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "show the sessions of every project")
	c.redactFlag(command)
	return command
}
