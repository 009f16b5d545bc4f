package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/safetext"
	"reins/store"
)

// completeSessions has the shell complete the first argument of every command that takes a SESSION.
func (c *cli) completeSessions(command *cobra.Command) {
	if words := strings.Fields(command.Use); len(words) > 1 && strings.Contains(words[1], "SESSION") && command.ValidArgsFunction == nil {
		command.ValidArgsFunction = c.sessionCompletions
	}
	for _, child := range command.Commands() {
		c.completeSessions(child)
	}
}

// sessionCompletions does not catch up with the logs: a key press must not start an index.
func (c *cli) sessionCompletions(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	const most = 50
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var completions []cobra.Completion
	err := c.withArchive(func(ctx context.Context, a *app.App, _ []string) error {
		sessions, err := a.Store.Sessions.List(ctx, store.SessionFilter{IDPrefix: typed, Limit: most})
		for _, s := range sessions {
			completions = append(completions, cobra.CompletionWithDesc(safetext.Line(s.Key.ID), safetext.Line(s.Title)))
		}
		return err
	})(cmd, nil)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return completions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
