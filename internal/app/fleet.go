package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/fleet"
	"reins/internal/fleet/replica"
	"reins/store"
)

// Membership reads this machine's place in a fleet as it is now.
func (a *App) Membership() (fleet.Membership, error) {
	return fleet.Load(a.Store.Path(), a.Env.Getenv)
}

// newLink takes a membership that cannot be read for none, so that local work goes on. Whatever syncs reports it.
func (a *App) newLink() *fleet.Link {
	member, _ := a.Membership()
	return &fleet.Link{Membership: member}
}

// Replica returns what syncs the archive.
func (a *App) Replica() *replica.Service {
	return &replica.Service{Store: a.Store, Membership: a.Membership}
}

// keepSynced does all of the fleet's work until ctx ends, whenever no other process does.
func (a *App) keepSynced(ctx context.Context, report func(error)) {
	syncer := a.Replica()
	syncer.Alongside = func(ctx context.Context, member fleet.Membership) { a.relay(ctx, member, report) }
	syncer.Recovered = a.OnHubBack
	syncer.Run(ctx, report)
}

// FetchOthers takes in what the other machines have sent, unless a running reins does. It takes no longer than a
// read can wait, and its error says why their sessions may be out of date.
func (a *App) FetchOthers(ctx context.Context) error {
	const longest = 2 * time.Second
	if !a.Fleet.Joined() || a.Fleet.SendOnly {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	err := a.Replica().Fetch(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the hub did not give all that is new within %s; `reins sync` waits for it", longest)
	}
	return err
}

// CheckFleetVariables fails if the environment names a fleet that this process can never be in. Unlike
// what `reins join` saved, that cannot be put right while it runs. A hub that is only away is no error.
func (a *App) CheckFleetVariables(ctx context.Context) error {
	if a.Env.Getenv(fleet.AddressVariable) == "" {
		return nil
	}
	member, err := a.Membership()
	if err != nil {
		return err
	}
	if conn, err := member.Connect(ctx); err == nil {
		conn.Close()
	} else if fleet.Hopeless(err) {
		return fmt.Errorf("%s: %w", fleet.AddressVariable, err)
	}
	return nil
}

// LastJoined returns how this machine has joined or, after it has left, how it last had. It is zero if it never has.
func (a *App) LastJoined(ctx context.Context) (store.OwnName, error) {
	if a.Fleet.Joined() {
		return store.OwnName{Host: a.Fleet.Host, AcceptsActions: a.Fleet.AcceptActions, SendOnly: a.Fleet.SendOnly}, nil
	}
	names, err := a.Store.Fleet.OwnNames(ctx)
	if len(names) == 0 {
		return store.OwnName{}, err
	}
	return names[0], err
}

// errByVariables keeps a file from being changed to no effect.
var errByVariables = fmt.Errorf("%s is set, and decides which fleet this machine is in: unset it first", fleet.AddressVariable)

// Join checks a membership with its hub, and remembers it. It reports whether another machine had the name before.
func (a *App) Join(ctx context.Context, member fleet.Membership) (nameWasUsed bool, err error) {
	if a.Env.Getenv(fleet.AddressVariable) != "" {
		return false, errByVariables
	}
	nameWasUsed, err = a.Replica().Admit(ctx, member)
	if err == nil {
		err = member.Save(a.Store.Path())
	}
	if err != nil {
		return false, err
	}
	return nameWasUsed, a.Store.Fleet.SetProblem(ctx, "") // the write also wakes a reins that is running
}

// Leave deletes the membership, and reports whether there was one. What was archived stays.
func (a *App) Leave(ctx context.Context) (wasMember bool, _ error) {
	if a.Env.Getenv(fleet.AddressVariable) != "" {
		return false, errByVariables
	}
	if err := os.Remove(fleet.File(a.Store.Path())); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, a.Store.Fleet.SetProblem(ctx, "")
}

// FleetStatus reads only the archive and this machine's processes, so it may be called often.
func (a *App) FleetStatus(ctx context.Context) (status fleet.Status, err error) {
	status.Membership, err = a.Membership()
	if err != nil {
		return status, err
	}
	hub, err := a.Store.Fleet.Hub(ctx)
	if err != nil {
		return status, err
	}
	status.Syncing = status.Joined() && a.Replica().Role().Held()
	if status.Syncing {
		status.Problem, status.Since = hub.Problem, hub.Since
	}
	status.Refusals, err = a.Store.Fleet.Refusals(ctx)
	if err != nil {
		return status, err
	}
	hosts, err := a.otherHosts(ctx)
	if err != nil {
		return status, err
	}
	delete(hosts, status.Host)
	if status.Joined() {
		unsent, err := a.Store.Fleet.UnsentBytes(ctx)
		if err != nil {
			return status, err
		}
		status.Hosts = []fleet.HostStatus{{Host: status.Host, Self: true, LastHeard: a.Store.Clock().Now(),
			AcceptsActions: status.AcceptActions, SendOnly: status.SendOnly, BehindBytes: unsent}}
	}
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		status.Hosts = append(status.Hosts, *hosts[name])
	}
	return status, a.countLive(ctx, status.Hosts)
}

func (a *App) otherHosts(ctx context.Context) (map[event.Host]*fleet.HostStatus, error) {
	hosts := map[event.Host]*fleet.HostStatus{}
	named := func(name event.Host) *fleet.HostStatus {
		hosts[name] = cmp.Or(hosts[name], &fleet.HostStatus{Host: name, Silent: true})
		return hosts[name]
	}
	members, noMembers := a.Store.Fleet.Members(ctx)
	for _, m := range members {
		h := named(m.Host)
		h.LastHeard, h.AcceptsActions, h.SendOnly, h.BehindBytes = m.HeardAt, m.AcceptsActions, m.SendOnly, m.UnsentBytes
	}
	machines, noMachines := a.Store.Live.Machines(ctx)
	for _, m := range machines {
		h := named(m.Host)
		h.Silent = m.Silent(a.Store.Clock().Now())
		if m.HeardAt.After(h.LastHeard) {
			h.LastHeard, h.AcceptsActions = m.HeardAt, m.AcceptsActions
		}
	}
	for _, m := range members {
		if m.Retired {
			delete(hosts, m.Host)
		}
	}
	gaps, noGaps := a.Store.Fleet.Gaps(ctx)
	for _, gap := range gaps {
		h := named(gap.Host)
		h.BehindBytes += gap.To - gap.From
		if gap.Missing {
			h.Missing = append(h.Missing, gap)
		}
	}
	return hosts, errors.Join(noMembers, noMachines, noGaps)
}

func (a *App) countLive(ctx context.Context, hosts []fleet.HostStatus) error {
	if len(hosts) == 0 {
		return nil
	}
	now, err := a.Actions.Recent(ctx)
	if err != nil {
		return err
	}
	elsewhere, err := a.Store.Live.Sessions(ctx)
	// A machine also reports its sessions that have crashed, or have since moved here.
	running := map[event.SessionKey]bool{}
	for _, key := range now.RunningAnywhere()[len(now.Running()):] {
		running[key] = true
	}
	elsewhere = slices.DeleteFunc(elsewhere, func(s store.LiveSession) bool { return !running[s.Session] })
	for i, h := range hosts {
		if h.Self {
			hosts[i].Live = len(now.Running())
		} else if !h.Silent {
			hosts[i].Live = len(slices.DeleteFunc(slices.Clone(elsewhere), func(s store.LiveSession) bool { return s.Host != h.Host }))
		}
	}
	return err
}
