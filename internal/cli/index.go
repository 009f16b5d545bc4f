package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/human"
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
				return dropPaths(ctx, a.Store.Ingest.DropPath, paths)
			}
			defer collectAtFixedSize()()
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
			report, err := c.catchUp(ctx, withRoomForFiles(a.Tailer.ReadAll))
			if err == nil {
				err = c.deriveOutdated(ctx, a.Tailer)
			}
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

const (
	indexMemory = 80 << 20
	// fileMemory is an allowance for each log in the list of those to read.
	fileMemory = 1 << 10
)

// collectAtFixedSize lets garbage gather until Go's memory has one size. By default the heap may double,
// which is too much while a commit is at its largest, and needlessly little between two.
func collectAtFixedSize() (restore func()) {
	limit, percent := debug.SetMemoryLimit(indexMemory), debug.SetGCPercent(-1)
	return func() {
		debug.SetMemoryLimit(limit)
		debug.SetGCPercent(percent)
	}
}

// withRoomForFiles raises that size by the list of logs, which could otherwise fill it and keep the collector busy.
func withRoomForFiles(read logReader) logReader {
	return func(ctx context.Context, progress func(tail.Progress)) (tail.Report, error) {
		most := 0
		return read(ctx, func(p tail.Progress) {
			if p.Files > most {
				most = p.Files
				debug.SetMemoryLimit(indexMemory + int64(most)*fileMemory)
			}
			progress(p)
		})
	}
}

func (c *cli) deriveOutdated(ctx context.Context, logs *tail.Tailer) error {
	line := c.progressLine()
	defer line.clear()
	return logs.DeriveOutdated(ctx, func(p tail.Progress) { line.show("catching up after an upgrade", p.Done, p.Total) })
}

// logReader is a Tailer's CatchUp, ReadNew or ReadAll.
type logReader func(context.Context, func(tail.Progress)) (tail.Report, error)

func (c *cli) catchUp(ctx context.Context, read logReader) (tail.Report, error) {
	line := c.progressLine()
	defer line.clear()
	return read(ctx, func(p tail.Progress) { line.show("indexing "+human.Bytes(p.Total), p.Done, p.Total) })
}

// tryCatchUp only warns if the archive cannot be written, since what it holds can still be read.
func (c *cli) tryCatchUp(ctx context.Context, read logReader) (_ tail.Report, upToDate bool, _ error) {
	report, err := c.catchUp(ctx, read)
	if store.CannotWrite(err) {
		c.warn("could not catch up with the logs, so this may be out of date: %s", err)
		return report, false, nil
	}
	return report, err == nil, err
}

func (c *cli) warnOfOutdated(ctx context.Context, archive store.Ingest) error {
	outdated, err := archive.Outdated(ctx)
	if outdated > 0 {
		c.warn("catching up after an upgrade, with %s still as the earlier version read them; `reins index` finishes that",
			human.Plural(outdated, "session"))
	}
	return err
}

func (c *cli) printIndexed(report tail.Report, named []string) error {
	var outcome error
	for _, failure := range report.Failures {
		c.warn("%s", failure)
		if slices.ContainsFunc(named, func(path string) bool { return store.InFolder(failure.Path, path) }) {
			outcome = exitError{code: exitFailure}
		}
	}
	result := indexResult{report.Files, report.Changed, report.Bytes, len(report.Failures)}
	err := printResult(c, result, "%s, %s new\n", human.Plural(report.Files, "file"), human.Bytes(report.Bytes))
	return cmp.Or(err, outcome)
}

func dropPaths(ctx context.Context, drop func(context.Context, string) (bool, error), paths []string) error {
	if len(paths) == 0 {
		return wrongCall("--drop needs a path; `reins doctor` lists those that are read")
	}
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		if dropped, err := drop(ctx, absolute); err != nil {
			return err
		} else if !dropped {
			return fmt.Errorf("%s is not among the paths that were given; `reins doctor` lists them", path)
		}
	}
	return nil
}
