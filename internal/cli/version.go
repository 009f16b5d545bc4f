package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"reins/internal/wire"
	"reins/store"
)

// version is the one that the Go toolchain stamps from the repository.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

type versionResult struct {
	Version string `json:"version"`
	Schema  int    `json:"schema"`
	Go      string `json:"go"`
}

func (c *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		GroupID: groupSetUp,
		Short:   "Print the version of reins and of its archive's schema",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			result := versionResult{version(), store.SchemaVersion(), runtime.Version()}
			if c.json {
				return wire.WriteLine(c.stdout, result)
			}
			return c.printf("reins %s (schema %d, %s)\n", result.Version, result.Schema, result.Go)
		},
	}
}
