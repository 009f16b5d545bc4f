package cli

import (
	"context"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/mcp"
)

func (c *cli) mcpCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     "mcp",
		GroupID: groupRead,
		Short:   "Let an agent search and read its own history, as an MCP server",
		Long: `Serves session_search, get_events, get_session and list_sessions on stdin and stdout, so that an
agent can read back what a compaction dropped. It is read-only, and shows only the sessions of the
project that it is started in.`,
		Example: "  claude mcp add --scope user reins -- reins mcp\n  codex mcp add reins -- reins mcp",
		Args:    cobra.NoArgs,
		RunE: c.withArchive(func(ctx context.Context, a *app.App, _ []string) error {
			sources := mcp.Sources{Cwd: a.Cwd, Home: a.Env.Home, Agents: a.Agents, Prices: a.Prices, Insights: a.Insights,
				Events: a.Store.Events, Sessions: a.Store.Sessions, Relatives: a.Relatives, Index: a.Store.Index, Logs: a.Tailer, Processes: a.Actions}
			return mcp.Serve(ctx, sources, mcp.Options{All: all, Cached: c.cached, Version: version()}, c.stdin, c.stdout)
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "show the sessions of every project")
	return command
}
