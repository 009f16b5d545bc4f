package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/export"
	"reins/internal/human"
)

func (c *cli) exportCommand() *cobra.Command {
	var options export.Options
	format := oneOf(export.Raw, export.JSONL, export.Markdown, export.HTML)
	command := &cobra.Command{
		Use:     "export SESSION",
		GroupID: groupKeep,
		Short:   "Print a session as its log, as JSON Lines, or as a page",
		Long: `raw is the log byte for byte, jsonl can be indexed again, and html is one self-contained file. The default is
markdown, or jsonl with --json. The same log gives the same bytes in any time zone and from any archive.`,
		Example: "  reins export . --format html --redact > session.html\n  reins export 3f2a --format jsonl --from 400 --to 460 > fixture.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			options.Format = cmp.Or(format.value, export.Markdown)
			if c.json {
				options.Format = cmp.Or(format.value, export.JSONL)
			}
			if err := options.Validate(); err != nil {
				return wrongCall("%w", err)
			}
			session, err := a.Resolve(ctx, args[0])
			if err != nil {
				return err
			}
			options.Terminal = terminalWidth(c.stdout) > 0
			archive := export.Archive{Relatives: a.Relatives, Sessions: a.Store.Sessions, Events: a.Store.Events, Logs: a.Store.Ingest}
			if err := export.Write(ctx, archive, session.Key, options, c.stdout); err != nil {
				return err
			}
			if options.Format == export.Raw && options.Log == 0 {
				return c.listVersions(ctx, archive, session.Key)
			}
			return nil
		}),
	}
	flags := command.Flags()
	flags.Var(format, "format", "what to print")
	flags.Var((*count)(&options.From), "from", "start at this event")
	flags.Var((*count)(&options.To), "to", "end at this event")
	flags.BoolVar(&options.Lineage, "lineage", false, "add the session's ancestors, successors, forks and subagents, each whole")
	flags.BoolVar(&options.Redact, "redact", false, "mask keys, tokens and passwords")
	flags.Var((*count)(&options.Log), "log", "with raw, this one of a session's several logs, copies or earlier versions")
	return command
}

// listVersions says so when the archive holds more than one log of the session.
func (c *cli) listVersions(ctx context.Context, archive export.Archive, key event.SessionKey) error {
	logs, err := export.Logs(ctx, archive, key)
	if len(logs) > 1 {
		var list strings.Builder
		for i, log := range logs {
			fmt.Fprintf(&list, "\n  --log %d  %s, version %d, %s", i+1, log.Path, log.Generation+1, human.Bytes(log.Size))
		}
		c.warn("the archive holds %d logs of this session, each of which can be exported alone:%s", len(logs), list.String())
	}
	return err
}
