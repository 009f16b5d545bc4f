// Package app wires the parts of reins together.
package app

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"reins/actions"
	"reins/actions/checkpoint"
	"reins/actions/guard"
	"reins/actions/loop"
	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/internal/config"
	"reins/internal/event"
	"reins/internal/fleet"
	"reins/internal/fleet/relay"
	"reins/internal/insight"
	"reins/internal/notify"
	"reins/internal/price"
	"reins/internal/session"
	"reins/store"
	"reins/tail"
)

// Options are what the operator and the environment decide.
type Options struct {
	Env agent.Env
	// Cwd is the directory that the session "." refers to.
	Cwd string
	// Archive overrides the archive's usual place.
	Archive string
	// ReadOnly turns all actions off. Logs are still archived.
	ReadOnly bool
	// DetachStandBy, if set, starts a process that calls StandBy on the archive.
	DetachStandBy func(archive string) error
	// OnlyAgents, if set, takes the place of all the agents that reins knows.
	OnlyAgents []agent.Agent
}

// ArchivePath returns the archive that the options mean.
func (o Options) ArchivePath() string { return cmp.Or(o.Archive, config.ArchivePath(o.Env)) }

// Formats returns the agents' decoders, for the store.
func Formats(agents []agent.Agent) store.Formats {
	formats := store.Formats{}
	for _, known := range agents {
		formats[known.Name] = known.Format
	}
	return formats
}

// App is an open archive with everything that works on it.
type App struct {
	Options
	session.Resolver
	Relatives session.Relatives
	Config    config.Config
	Agents    []agent.Agent
	Prices    *price.Table
	Store     *store.Store
	Insights  *insight.Reader
	Tailer    *tail.Tailer
	Actions   *actions.Service
	Runs      *loop.Service
	// Notifier works while Run does.
	Notifier    *notify.Notifier
	Guards      *guard.Service
	Checkpoints *checkpoint.Service
	// Fleet is the membership as it was at Open, with a connection that is made when it is first needed.
	Fleet *fleet.Link
	// Relay reaches the sessions of other machines, through sending.
	Relay   *relay.Relay
	sending *fleet.Link
	heard   sync.Once
	fetched sync.Once
	// OnHubBack, if set, is called when Run can use the hub again after it reported that it could not.
	OnHubBack func()
}

// Open reads the config and opens the archive. It reads no log yet.
func Open(ctx context.Context, options Options) (*App, error) {
	settings, err := config.Load(config.Path(options.Env))
	if err != nil {
		return nil, err
	}
	options.Env.Remote = settings.Remote
	a := &App{Options: options, Config: settings, Agents: options.OnlyAgents, Prices: price.New(settings.Models)}
	if a.Agents == nil {
		a.Agents = all.Agents(options.Env)
	}
	if err := a.checkRemote(); err != nil {
		return nil, err
	}
	if err := a.addCommands(); err != nil {
		return nil, err
	}
	a.Store, err = store.Open(ctx, options.ArchivePath(), Formats(a.Agents))
	if err != nil {
		return nil, err
	}
	a.Fleet = a.newLink()
	a.Store.Privacy.Exclude(settings.Exclude.Folders(options.Env.Home))
	a.Checkpoints = checkpoint.New(a.Store, checkpoint.Options{
		On: func(ctx context.Context, key event.SessionKey) bool { return a.Guards.TakesCheckpoints(ctx, key) },
		OfRun: func(ctx context.Context, key event.SessionKey) (string, string) {
			return a.Runs.CheckpointsOf(ctx, key)
		},
	})
	a.Relatives = session.RelativesIn(a.Store.Sessions)
	a.Insights = insight.New(insight.Archive{Relatives: a.Relatives, Sessions: a.Store.Sessions, Events: a.Store.Events, Journal: a.Store.Journal,
		Notes: a.Store.Notes, Spending: a.Store.Spending}, a.Prices).On(a.Fleet.Host).WithTestCommands(settings.Tests.Commands).WithCheckpoints(a.Checkpoints)
	a.Tailer = tail.New(a.Store, a.Agents)
	a.Actions = actions.New(actions.Options{Store: a.Store, Agents: a.Agents, ReadOnly: options.ReadOnly, CatchUp: a.catchUp,
		Restore: a.restoreForResume, Checkpoints: a.Checkpoints, StandBy: options.DetachStandBy})
	a.Guards = guard.New(a.Store, a.Actions, a.Prices, settings.Guard.Settings())
	a.Relay = a.newRelay(a.currentLink())
	a.Actions.SetFleet(a.Relay)
	a.Notifier = notify.New(a.Store, a.Actions, settings.Notify)
	a.Notifier.Here, a.Notifier.Env = a.Fleet.Host, a.Env
	a.Runs = loop.New(loop.Options{Store: a.Store, Actions: a.Actions, Agents: a.Agents, Tailer: a.Tailer, Prices: a.Prices})
	a.Resolver = a.newResolver()
	return a, nil
}

func (a *App) catchUp(ctx context.Context) error {
	_, err := a.Tailer.Poll(ctx)
	return err
}

// Close closes the archive.
func (a *App) Close() error {
	a.Fleet.Close()
	if a.sending != nil {
		a.sending.Close()
	}
	return a.Store.Close()
}

// Roots lists the folders and files in which an agent's logs are looked for.
func Roots(known agent.Agent) []string {
	var roots []string
	for _, source := range known.Sources {
		roots = append(roots, source.Roots()...)
		if remote, ok := source.(agent.RemoteSource); ok && remote.Origin() != "" {
			roots = append(roots, remote.Origin())
		}
	}
	return slices.Compact(roots)
}

// Run does the background work of a long-lived reins until ctx ends. What goes wrong outside the
// tail goes to onError.
func (a *App) Run(ctx context.Context, onStatus func(tail.Status), onError func(error)) {
	var running sync.WaitGroup
	// Guards wait for the logs, so as not to judge by an archive that is hours behind.
	enforce := sync.OnceFunc(func() { running.Go(func() { a.Guards.Enforce(ctx, onError) }) })
	running.Go(func() {
		a.Tailer.Watch(ctx, func(status tail.Status) {
			if status.CaughtUp {
				enforce()
			}
			onStatus(status)
		})
	})
	running.Go(func() { a.Actions.Work(ctx, onError) })
	running.Go(func() { a.Notifier.Run(ctx, onError) })
	running.Go(func() { a.keepSynced(ctx, onError) })
	running.Go(func() { a.followConfig(ctx, onError) })
	running.Wait()
}
