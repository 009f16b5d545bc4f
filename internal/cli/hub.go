package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"reins/internal/fleet"
	"reins/internal/fleet/hub"
	"reins/internal/human"
	"reins/store/query"
)

// hubLine is the output of `reins hub`.
type hubLine struct {
	Address     string `json:"address"`
	KeepSeconds int64  `json:"keep_seconds"`
	KeepBytes   int64  `json:"keep_bytes"`
}

func (c *cli) hubCommand() *cobra.Command {
	var options hub.Options
	var age, size string
	command := &cobra.Command{
		Use:     "hub",
		GroupID: groupFleet,
		Short:   "Run the server through which machines share their sessions",
		Long: `Runs a NATS server with JetStream until it is stopped. Its first line on stdout is the address for "reins join".
That address is a secret: whoever has it can read every session, and act on the machines that accept actions.
It stays the same across restarts, as do the data and the retention.`,
		Example: "  reins hub --listen :4222",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options.Keep, err = parseRetention(age, size)
			if err != nil {
				return wrongCall("%w", err)
			}
			if options.Folder == "" {
				options.Folder = filepath.Join(c.options.Env.DataFolder(), "hub")
				if !filepath.IsAbs(options.Folder) {
					return errors.New("HOME is not set, so there is no place for the hub's data: name one with --dir")
				}
			}
			options.Warn = func(warning string) { c.warn("%s", warning) }
			return c.serveHub(cmd.Context(), options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:4222", "listen on `HOST:PORT`; :4222 is every interface")
	flags.StringVar(&options.Advertise, "advertise", "", "the `HOST` or HOST:PORT to put in the address, if the others know this machine by another")
	flags.StringVar(&options.Folder, "dir", "", "keep the data, the certificate and the credential in `DIR` (default reins/hub in $XDG_DATA_HOME)")
	flags.StringVar(&age, "keep", "", "keep logs for this `DURATION` (at first 30d)")
	flags.StringVar(&size, "keep-size", "", "keep at most this `SIZE` of compressed logs (at first 10GB)")
	flags.BoolVar(&options.NewCredential, "new-credential", false, "make a new address, and shut out everyone who has the old one")
	return command
}

func parseRetention(age, size string) (keep fleet.Retention, err error) {
	if age != "" {
		now := time.Now().UTC()
		oldest, _, err := query.ParseTime(age, now)
		keep.Age = now.Sub(oldest)
		if _, isAge := query.ParseAge(age); !isAge || err != nil || keep.Age < time.Second {
			return keep, fmt.Errorf("--keep %s: give a duration such as 12h or 30d", age)
		}
	}
	if size != "" {
		bytes, err := humanize.ParseBytes(size)
		if err != nil || bytes < 2e6 || bytes > 1e15 {
			return keep, fmt.Errorf("--keep-size %s: give a size of at least 2MB, such as 50GB", size)
		}
		keep.Bytes = int64(bytes)
	}
	return keep, nil
}

func (c *cli) serveHub(ctx context.Context, options hub.Options) error {
	running, err := hub.Start(ctx, options)
	if err != nil {
		return err
	}
	defer running.Stop()
	if err := printResult(c, hubLine{running.Address, int64(running.Keep.Age.Seconds()), running.Keep.Bytes}, "%s\n", running.Address); err != nil {
		return err
	}
	c.warn("the hub listens on %s, and keeps logs for %s or up to %s in %s", running.Listening,
		human.Age(running.Keep.Age), human.Bytes(running.Keep.Bytes), options.Folder)
	<-ctx.Done()
	return nil
}
