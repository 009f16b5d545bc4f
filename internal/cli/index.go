package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/human"
	"reins/internal/wire"
	"reins/store"
	"reins/tail"
)

type indexResult struct {
	Files      int   `json:"files"`
	Changed    int   `json:"changed"`
	Bytes      int64 `json:"bytes"`
	Unreadable int   `json:"unreadable"`
}

func (c *cli) indexCommand() *cobra.Command {
	var rebuild, drop bool
	command := &cobra.Command{
		Use:     "index [PATH...]",
		GroupID: groupKeep,
		Short:   "Catch up with the logs",
		Long: `Reads whatever is new in every agent's usual folders and in the paths given, which are
remembered. It fails if a path that was given cannot be read.`,
		RunE: c.withArchive(func(ctx context.Context, a *app.App, paths []string) error {
			if drop {
				return dropPaths(ctx, a, paths)
			}
			named, err := a.Tailer.Remember(ctx, paths...)
			if err == nil && rebuild {
				err = a.Store.Ingest.Rebuild(ctx)
			}
			if err == nil {
				err = a.Store.Privacy.Scrub(ctx) // finishes a forget that was cut short
			}
			if err != nil {
				return err
			}
			report, err := c.catchUp(ctx, a)
			if err != nil {
				return err
			}
			return c.printIndexed(report, named)
		}),
	}
	command.Flags().BoolVar(&rebuild, "rebuild", false, "derive events, usage and the search index again from the archived bytes")
	command.Flags().BoolVar(&drop, "drop", false, "stop reading the paths given; what was archived from them stays")
	command.MarkFlagsMutuallyExclusive("rebuild", "drop")
	return command
}

func (c *cli) catchUp(ctx context.Context, a *app.App) (tail.Report, error) {
	line := c.progressLine()
	defer line.clear()
	return a.Tailer.CatchUp(ctx, func(p tail.Progress) { line.show("indexing "+human.Bytes(p.Total), p.Done, p.Total) })
}

// tryCatchUp only warns if the archive cannot be written, since what it holds can still be read.
func (c *cli) tryCatchUp(ctx context.Context, a *app.App) (_ tail.Report, upToDate bool, _ error) {
	var report tail.Report
	err := a.Store.Unwritable()
	if err == nil {
		report, err = c.catchUp(ctx, a)
	}
	if store.CannotWrite(err) {
		c.warn("could not catch up with the logs, so this may be out of date: %s", err)
		return report, false, nil
	}
	return report, err == nil, err
}

func (c *cli) printIndexed(report tail.Report, named []string) error {
	var outcome error
	for _, failure := range report.Failures {
		c.warn("%s", failure)
		if slices.ContainsFunc(named, func(path string) bool { return store.InFolder(failure.Path, path) }) {
			outcome = exitError{code: exitFailure}
		}
	}
	var err error
	if c.json {
		err = wire.WriteLine(c.stdout, indexResult{report.Files, report.Changed, report.Bytes, len(report.Failures)})
	} else {
		err = c.printf("%s, %s new\n", human.Plural(report.Files, "file"), human.Bytes(report.Bytes))
	}
	if err != nil {
		return err
	}
	return outcome
}

func dropPaths(ctx context.Context, a *app.App, paths []string) error {
	if len(paths) == 0 {
		return wrongCall("--drop needs a path; `reins doctor` lists those that are read")
	}
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		if dropped, err := a.Store.Ingest.DropPath(ctx, absolute); err != nil {
			return err
		} else if !dropped {
			return fmt.Errorf("%s is not among the paths that were given; `reins doctor` lists them", path)
		}
	}
	return nil
}
