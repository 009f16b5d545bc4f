package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"reins/internal/agent/all"
	"reins/internal/app"
	"reins/internal/human"
	"reins/internal/wire"
	"reins/store"
)

// withMaintenance gives `reins doctor` the flags that work on the archive's file.
func (c *cli) withMaintenance(doctor *cobra.Command) *cobra.Command {
	var backup string
	var repair bool
	examine := doctor.RunE
	doctor.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case (repair || backup != "") && len(args) > 0:
			return wrongCall("--repair and --backup work on the whole archive, and take no session")
		case repair:
			return c.repair(cmd.Context())
		case backup != "":
			return c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
				if err := a.Store.Health.Backup(ctx, backup); err != nil {
					return err
				}
				return printResult(c, backupResult{backup}, "wrote %s\n", backup)
			})(cmd, args)
		}
		return examine(cmd, args)
	}
	doctor.Flags().StringVar(&backup, "backup", "", "write a consistent copy of the archive to a new `FILE`")
	doctor.Flags().BoolVar(&repair, "repair", false, "salvage a corrupt archive into a new file beside it")
	doctor.MarkFlagsMutuallyExclusive("backup", "repair")
	return doctor
}

type backupResult struct {
	Backup string `json:"backup"`
}

type repairResult struct {
	Repaired      string   `json:"repaired"`
	Sessions      int      `json:"sessions"`
	Bytes         int64    `json:"bytes"`
	LostBytes     int64    `json:"lost_bytes"`
	DamagedTables []string `json:"damaged_tables"`
	Orphans       []string `json:"orphans"`
}

func (c *cli) repair(ctx context.Context) error {
	damaged := c.options.ArchivePath()
	repaired := damaged + ".repaired"
	salvage, err := store.Repair(ctx, damaged, repaired, app.Formats(all.Agents(c.options.Env)))
	if err != nil {
		return err
	}
	if c.json {
		return wire.WriteLine(c.stdout, repairResult{repaired, salvage.Rows["sessions"], salvage.Bytes, salvage.LostBytes,
			append([]string{}, salvage.Damaged...), append([]string{}, salvage.Orphans...)})
	}
	var text strings.Builder
	fmt.Fprintf(&text, "wrote %s: %s, %s of logs\n", repaired, human.Plural(salvage.Rows["sessions"], "session"), human.Bytes(salvage.Bytes))
	if salvage.LostBytes > 0 {
		fmt.Fprintf(&text, "%s could not be saved; the logs that still exist will be read again\n", human.Bytes(salvage.LostBytes))
	}
	if len(salvage.Damaged) > 0 {
		fmt.Fprintf(&text, "rows may be missing from: %s\n", strings.Join(salvage.Damaged, ", "))
	}
	if len(salvage.Orphans) > 0 {
		fmt.Fprintf(&text, "%s lost their session and are in %s.orphans, which `reins index` can read\n",
			human.Plural(len(salvage.Orphans), "log"), repaired)
	}
	return c.printf("%sTo use it, stop every reins, move %s away with its -wal and -shm files, and give the new file that name.\n",
		text.String(), damaged)
}
