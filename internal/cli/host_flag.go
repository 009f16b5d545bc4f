package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
)

// hostFlag is --host, where it narrows a list to one machine.
type hostFlag struct {
	name string
	// own and other say which machine it names, as the store's filters do.
	own   bool
	other event.Host
}

func (f *hostFlag) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.name, "host", "", "only on the machine with this `NAME`; . is this one")
}

// resolve refuses a name that neither this machine nor any in the archive has.
func (f *hostFlag) resolve(ctx context.Context, a *app.App) (err error) {
	f.own = f.name == "." || f.name != "" && a.Fleet.Host.Is(event.Host(f.name))
	if f.own || f.name == "" {
		return nil
	}
	known, err := a.Store.Sessions.Hosts(ctx)
	if err != nil {
		return err
	}
	if a.Fleet.Joined() {
		members, err := a.Store.Fleet.Members(ctx)
		if err != nil {
			return err
		}
		for _, member := range members {
			if !member.Retired && !slices.Contains(known, member.Host) && member.Host != a.Fleet.Host {
				known = append(known, member.Host)
			}
		}
		known = append(known, a.Fleet.Host)
	} else if len(known) == 0 {
		return wrongCall("there is no host %q, since this machine has joined no fleet; see `reins join --help`", f.name)
	}
	if i := slices.IndexFunc(known, event.Host(f.name).Is); i >= 0 {
		f.other = known[i]
		return nil
	}
	return wrongCall("there is no host %q in the archive, which has %s", f.name, human.Join(known, ", "))
}

// hostToActOn returns the machine that a name means, which is "" for this one. It asks the hub about a name that is not known yet.
func hostToActOn(ctx context.Context, a *app.App, name event.Host) (event.Host, error) {
	f := hostFlag{name: string(name)}
	unknown := f.resolve(ctx, a)
	switch {
	case unknown == nil:
		return f.other, nil
	case name.Validate() != nil:
		return "", wrongCall("%w", name.Validate())
	case !a.Fleet.Joined() || a.Fleet.SendOnly: // it has no list of machines
		return name, nil
	}
	if err := a.Replica().ReadLists(ctx); err != nil {
		return "", fmt.Errorf("%w; %w", unknown, err)
	}
	err := f.resolve(ctx, a)
	return f.other, err
}

func (f *hostFlag) passes(host event.Host) bool { return f.name == "" || host == f.other }

// hostName reads the host of a line of JSON.
func hostName(host *event.Host) string {
	if host == nil {
		return ""
	}
	return string(*host)
}
