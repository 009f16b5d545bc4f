package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/fleet"
	"reins/store"
)

// joinedLine is the output of `reins join`.
type joinedLine struct {
	Host           event.Host `json:"host"`
	Hub            string     `json:"hub"`
	AcceptsActions bool       `json:"accepts_actions"`
	SendOnly       bool       `json:"send_only"`
}

func (c *cli) joinCommand() *cobra.Command {
	var member fleet.Membership
	cluster := pflag.NewFlagSet("cluster", pflag.ContinueOnError)
	command := &cobra.Command{
		Use:     "join ADDRESS",
		GroupID: groupFleet,
		Short:   "Share this machine's sessions through a hub, and see those of the others",
		Long: `ADDRESS is the line that "reins hub" printed, or the nats:// or tls:// URLs of a NATS cluster with commas between them.
With "-" it is read from stdin, which keeps it out of the shell's history. From then on "reins" and "reins watch" send all
of this archive that the config does not exclude, and receive the other machines' sessions.`,
		Example: "  reins join - --name laptop\n  reins join tls://nats.example.com --creds reins.creds --name build-1 --accept-actions",
		Args:    cobra.ExactArgs(1),
		RunE: c.withArchive(func(ctx context.Context, a *app.App, args []string) error {
			before, err := a.LastJoined(ctx)
			if err != nil {
				return err
			}
			member.Host = cmp.Or(member.Host, before.Host, event.Host(a.Env.Getenv(fleet.HostVariable)), fleet.DefaultHost())
			if err := member.Host.Validate(); err != nil {
				return wrongCall("--name: %w", err)
			}
			member.Address, err = c.readAddress(args[0], cluster)
			if err != nil {
				return wrongCall("%w", err)
			}
			return c.join(ctx, a, member, before)
		}),
	}
	flags := command.Flags()
	flags.StringVar((*string)(&member.Host), "name", "", "call this machine `NAME` (default the name that it last had in a fleet, or its host name)")
	flags.BoolVar(&member.AcceptActions, "accept-actions", false, "let the other machines steer, answer and start agents here, which can run any code")
	flags.BoolVar(&member.SendOnly, "send-only", false, "keep the other machines' sessions out of this archive")
	cluster.String("creds", "", "a cluster's credentials `FILE`")
	cluster.String("nkey", "", "the `FILE` with a cluster user's seed")
	cluster.String("tlsca", "", "trust the authority in `FILE` for a cluster's certificates")
	cluster.String("tlscert", "", "show a cluster the certificate in `FILE`")
	cluster.String("tlskey", "", "the `FILE` with that certificate's key")
	cluster.Bool("tlsfirst", false, "for a cluster that shakes hands before it greets")
	cluster.Int("replicas", 0, "have `N` servers hold the data, if this is the first machine to join (default 3 in a cluster)")
	flags.AddFlagSet(cluster)
	return command
}

func (c *cli) readAddress(text string, cluster *pflag.FlagSet) (fleet.Address, error) {
	if text == "-" {
		if terminalWidth(c.stderr) > 0 {
			c.warn("paste the address, and press Enter")
		}
		text, _ = bufio.NewReader(io.LimitReader(c.stdin, 64<<10)).ReadString('\n') // it need not end in a newline
	}
	address, err := fleet.ParseAddress(text)
	cluster.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && err == nil {
			err = address.Set(flag.Name, flag.Value.String())
		}
	})
	return address, err
}

func (c *cli) join(ctx context.Context, a *app.App, member fleet.Membership, before store.OwnName) error {
	if a.ReadOnly {
		return actions.ErrReadOnly
	}
	nameWasUsed, err := a.Join(ctx, member)
	if err != nil {
		return err
	}
	if nameWasUsed {
		c.warn("another archive has used the name %s; if that machine comes back, only one of the two can be connected", member.Host)
	}
	if err := a.Replica().Announce(ctx, member); err != nil {
		c.warn("the other machines will not list this one until it syncs: %s", err)
	}
	c.warnEach(changesOfJoin(before, member))
	actionsAre := "refuses actions from other machines, since it did not join with --accept-actions"
	if member.AcceptActions {
		actionsAre = "accepts actions: the other machines can steer, answer and start agents here"
	}
	line := joinedLine{member.Host, member.Address.String(), member.AcceptActions, member.SendOnly}
	return printResult(c, line, "joined %s as %s; `reins` and `reins watch` keep it in step, and `reins sync` does so once\nthis machine %s\n",
		line.Hub, line.Host, actionsAre)
}

// changesOfJoin has a sentence for each thing that is not as it was, since a flag that is left out does not carry over.
func changesOfJoin(before store.OwnName, now fleet.Membership) (changes []string) {
	if before.Host == "" {
		return nil
	}
	if before.Host != now.Host {
		changes = append(changes, fmt.Sprintf("this machine was called %s; its sessions take the new name everywhere when it next syncs", before.Host))
	}
	switch {
	case before.AcceptsActions && !now.AcceptActions:
		changes = append(changes, "this machine accepted actions before, and no longer does; to keep that, join again with --accept-actions")
	case !before.AcceptsActions && now.AcceptActions:
		changes = append(changes, "this machine refused actions before, and now accepts them")
	}
	switch {
	case before.SendOnly && !now.SendOnly:
		changes = append(changes, "this machine only sent before, and now receives too; to keep the others' sessions out, join again with --send-only")
	case !before.SendOnly && now.SendOnly:
		changes = append(changes, "this machine received the others' sessions before, and now only sends")
	}
	return changes
}

func (c *cli) leaveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "leave",
		GroupID: groupFleet,
		Short:   "Stop sharing sessions with other machines",
		Long: `Deletes this machine's copy of the address. What was archived stays, here and on the other machines. "reins forget"
cannot reach their copies or the hub's until this machine joins again, so forget first.`,
		Args: cobra.NoArgs,
		RunE: c.withArchive(func(ctx context.Context, a *app.App, _ []string) error {
			if a.ReadOnly {
				return actions.ErrReadOnly
			}
			allSent, err := a.Store.Fleet.AllSent(ctx)
			if err != nil {
				return err
			}
			wasMember, err := a.Leave(ctx)
			if err != nil {
				return err
			}
			said := "this machine is in no fleet"
			if wasMember {
				said = "left the fleet; what was archived stays, here, on the hub and on the other machines\n" +
					"`reins forget` cannot erase their copies until this machine joins again"
			}
			if wasMember && !allSent {
				c.warn("the hub had not heard all that was logged or forgotten here; it will if this machine joins again")
			}
			return printResult(c, struct {
				Left bool `json:"left"`
			}{wasMember}, "%s\n", said)
		}),
	}
}
